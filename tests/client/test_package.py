"""The package as it is shipped: its files, its generated parts, and upgrading it in place."""

import runpy
import sys
import zipfile
from pathlib import Path

from rig import READ, agent, until
from rig.packages import ROOT, copy_of_source, install, run


def test_generated_files_have_not_drifted():
    for path, text in runpy.run_path(ROOT / "tools/generate.py")["generated"]().items():
        assert path.read_text() == text, "run tools/generate.py"


def test_the_wheel_holds_the_whole_product_and_governs(home, api, tmp_path):
    source = copy_of_source(tmp_path / "source")
    folders = ("client", "daemon", "hooks", "machine", "schemas", "systemd")
    files = (path for folder in folders for path in (source / folder).rglob("*") if path.is_file())
    expected = {f"subagent_models/{path.relative_to(source)}" for path in files}
    run(sys.executable, "-m", "build", "--wheel", "--outdir", tmp_path, source)
    (wheel,) = tmp_path.glob("*.whl")
    with zipfile.ZipFile(wheel) as archive:
        assert {name for name in archive.namelist() if ".dist-info" not in name} == expected
    home.executable = install(wheel, tmp_path / "a venv")
    home.play(main=[agent("w", model="fable")])
    assert api.ran("w") == ["opus/medium"]


def test_installed_from_git_and_upgraded_under_a_live_session(home, api, tmp_path):
    source = copy_of_source(tmp_path / "source")
    git = "git", "-C", source, "-c", "user.name=test", "-c", "user.email=test@example.invalid"

    def release():
        run(*git, "add", "."), run(*git, "commit", "-m", "release")
        return install(f"git+file://{source}", tmp_path / "venv")

    def upgrade(_):
        old = home.daemon_pid()
        version = source / "schemas/__init__.py"
        version.write_text(version.read_text() + 'VERSION = "9.0.0"\n')
        version.write_text(version.read_text().replace('VERSION = "0', '_ = "0'))
        release()
        home.set("effort low")
        daemon = home.status()["daemon"]
        assert daemon["pid"] != old and daemon["version"] == "9.0.0"
        until(lambda: old not in home.processes())
        return agent("after", model="fable")

    run(*git, "init")
    home.executable = release()
    home.cli("install")
    home.play(mod=False, main=[agent("w", model="fable")], w=[READ, upgrade])
    assert api.ran("w") == ["opus/medium", "opus/medium", "opus/low"]
    assert api.ran("after") == ["opus/low"]
    manifest = Path(home.path, ".local/share/subagent-models/plugin/.claude-plugin/plugin.json")
    assert "9.0.0" in manifest.read_text()
    assert "Subagents are governed" in home.cli("doctor")
