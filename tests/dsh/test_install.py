"""`install`, `doctor` and `uninstall` for DeepSeek Harness, alone and beside Claude Code."""

import pytest

from rig.dsh import PRO, Dsh, subagent
from subagent_models.hooks.deepseek.install.patch_file import PatchFile
from subagent_models.schemas.errors import Refusal

THEIRS = """\
# mine
- id: subagent   # keep
  config:
    maxDepth: !!js >-
      1 + 1
- insert:
    - {id: noisy, name: ./noisy.mjs}
# the end
"""


@pytest.fixture
def dsh(home):
    return Dsh(home)


def fake_dsh(home, says):
    (home.path / "bin/dsh").unlink()
    home.write("../bin/dsh", f"#!/bin/sh\necho '{says}'").chmod(0o755)


def test_where_it_is_the_only_host_plain_install_governs_it(dsh, home, api):
    (home.path / "bin/claude").unlink()
    home.write(dsh.patches, THEIRS)
    noisy = "import fs from 'node:fs'\n"
    noisy += f"export const apply = () => fs.writeFileSync('{home.path}/ran', '')"
    home.write(dsh.folder / "noisy.mjs", noisy)
    said = home.cli("install")
    assert "Subagents are governed" in said and "Claude" not in said
    assert "loaded and answered" in home.cli("doctor") and not api.requests
    assert [each.name for each in dsh.folder.iterdir() if each.is_dir()] == []
    assert not (home.path / "ran").exists() and not home.status()["sessions"]
    assert PRO in home.cli("pin", "pro", "--host", "dsh")
    assert f"Runs on {PRO} at low" in home.set("effort medium", "explain --host dsh")
    dsh.play(main=[subagent("w")])
    assert api.ran("w") == ["pro/low"] and (home.path / "ran").exists()
    home.cli("uninstall")
    assert (
        dsh.patches.read_text() == THEIRS
        and not (home.path / ".local/share/subagent-models").exists()
    )


def test_plain_install_covers_both_and_one_can_be_taken_out(dsh, home, api):
    home.cli("install")
    assert home.cli("doctor").count("loaded and answered") == 2
    assert "stays, for Claude Code" in home.cli("uninstall", "--host", "dsh")
    assert not dsh.patches.exists()
    assert "DeepSeek Harness are not governed" in home.cli("doctor")
    assert "not installed" in home.cli("doctor", "--host", "dsh", status=1)
    home.cli("install", "--config-dir", str(dsh.folder))
    assert "stays, for DeepSeek Harness" in home.cli("uninstall", "--host", "claude")
    assert home.cli("doctor").count("loaded and answered") == 1


def test_doctor_finds_each_way_in_which_it_would_run_ungoverned(dsh, home):
    home.cli("install", "--host", "dsh")
    ours, doctor = dsh.patches.read_text(), ("doctor", "--host", "dsh")
    dsh.patches.write_text(ours + "- {id: subagent-models, disabled: true}\n")
    assert "did not load the plugin" in home.cli(*doctor, status=1)
    dsh.patches.write_text(ours + "- just a word\n")
    assert "does not start" in home.cli(*doctor, status=1)
    dsh.patches.write_text(ours + "- [\n")
    assert "cordis.patch.yml cannot be read" in home.cli(*doctor, status=1)
    dsh.patches.write_text(ours)
    (home.path / ".local/share/subagent-models/dsh/relay.js").write_text("throw 1")
    assert "install --host dsh" in home.cli(*doctor, status=1)
    home.cli("install", "--host", "dsh")
    assert dsh.patches.read_text() == ours


def test_an_old_build_is_refused_by_name_and_does_not_hold_up_the_other_host(dsh, home):
    fake_dsh(home, "0.1.5-rc.1")
    assert "0.1.5-rc.1 is too old" in home.cli("install", "--host", "dsh", status=1)
    assert not (home.path / ".local/share").exists()
    assert "0.1.5-rc.1 is too old" in home.cli("install") and not dsh.patches.exists()


def test_another_program_of_that_name_is_not_taken_for_it(dsh, home):
    fake_dsh(home, "Distributed Shell version 0.25.10")
    (home.path / "bin/claude").unlink()
    assert "Neither `claude` nor `dsh`" in home.cli("install", status=1)


@pytest.mark.parametrize(
    "text",
    [
        THEIRS,
        THEIRS.replace("\n", "\r\n"),
        "\ufeff" + THEIRS,
        "# nothing yet\n[] # none\n",
        "[{id: a, disabled: true}]  # one line\n",
        "---\n  - id: a\n    config: |\n      text\n...\n",
    ],
)
def test_the_users_file_comes_back_byte_for_byte(tmp_path, text):
    import yaml

    path, entry = tmp_path / "cordis.patch.yml", '/odd: "pa#th"/é, ]/index.js'
    path.write_bytes(text.encode())
    for _ in range(2):
        PatchFile(str(tmp_path)).set("/old/index.js")
        PatchFile(str(tmp_path)).set(entry)
    theirs, now = (yaml.load(each, yaml.BaseLoader) for each in (text, path.read_bytes()))
    now.remove({"insert": [{"id": "subagent-models", "name": entry}]})
    assert now == theirs
    PatchFile(str(tmp_path)).set(None)
    assert path.read_bytes() == text.encode()


def test_our_row_is_found_where_the_user_has_moved_it(tmp_path):
    path = tmp_path / "cordis.patch.yml"
    ours = "    - id: subagent-models\n      name: /x/index.js\n"
    path.write_text(THEIRS.replace("# the end", f"{ours}# the end"))
    PatchFile(str(tmp_path)).set(None)
    assert path.read_text() == THEIRS
    path.write_text("id: not a list\n")
    with pytest.raises(Refusal, match="has to be a list"):
        PatchFile(str(tmp_path))
