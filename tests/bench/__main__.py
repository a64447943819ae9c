import sys
import tempfile
from pathlib import Path

from rig import Api, Home
from rig.packages import copy_of_source, install

from . import in_claude, in_dsh, in_shell, load

BENCHMARKS = (
    *(in_claude.whole_run, in_claude.crowded_run, in_claude.overcrowded_run, in_claude.start),
    *(in_claude.verdict, in_claude.round_trips, in_claude.click, in_dsh.dsh_run),
    *(in_shell.commands, in_shell.top, in_shell.backfill),
    *(load.effort_change, load.budget, load.throughput, load.idle, load.frozen, load.soak),
)
by_name = {benchmark.__name__: benchmark for benchmark in BENCHMARKS}
if unknown := set(sys.argv[1:]) - set(by_name):
    sys.exit(f"No benchmark {unknown.pop()}. There are: {', '.join(by_name)}")

with tempfile.TemporaryDirectory() as folder:
    # A real install: an editable one starts more slowly.
    executable = install(copy_of_source(Path(folder, "source")), Path(folder, "venv"))
    print("| What | Figure | Against | Target | |\n| --- | --- | --- | --- | --- |")
    for name in sys.argv[1:] or by_name:
        with Api() as api:
            home = Home(api)
            home.executable, home.python = executable, f"{folder}/venv/bin/python"
            home.debugs = False
            try:
                by_name[name](home)
            finally:
                home.close()
                api.shutdown()
