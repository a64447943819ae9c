"""Type-checks the mod against the API of the Claude Code that the tests use.

Usage: check_mod.py TSC...   (the command that runs the TypeScript compiler)
"""

import subprocess
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent.parent / "tests"))

from rig import CLAUDE, Home, Terminal, until

home = Home()
try:
    plugin = Path(home.plugin)
    validated = home.run(CLAUDE, "plugin", "validate", plugin)
    if validated.returncode:
        sys.exit(validated.stdout + validated.stderr)
    Terminal(home)  # only an interactive start writes the API's declarations
    until((plugin / "tsconfig.json").exists)
    sys.exit(subprocess.run([*sys.argv[1:], "--noUnusedLocals", "-p", plugin]).returncode)
finally:
    home.close()
