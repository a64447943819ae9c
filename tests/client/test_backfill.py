"""Which folders `backfill` scans, what it passes over, and the round trip through `seed`."""

import json
import os
import pty
import termios

from subagent_models.hooks.claude_code import transcripts


def run_of(name, day):
    block = {"type": "tool_use", "name": "Skill", "input": {"skill": name}}
    row = {
        "type": "assistant",
        "timestamp": f"{day}T12:00:00.000Z",
        "message": {"content": [block]},
    }
    return json.dumps(row) + "\n"


def transcript(home, folder, text):
    return home.write(home.path / folder / "projects/slug/s/subagents/a.jsonl", text)


def dates(home, *words, **options):
    said = home.cli("backfill", "--out", "out.json", *words, **options)
    found = json.loads((home.project / "out.json").read_text())
    return said, {name: date[:10] for name, date in found.items()}


def test_every_account_is_scanned_once(home):
    torn = run_of("torn", "2026-01-01")[:-9]
    transcript(home, ".claude", run_of("a", "2026-03-01") + torn + "\n" + run_of("a", "2026-02-01"))
    transcript(home, ".claude-work", "\ufeff" + run_of("b", "2026-01-02").replace("\n", "\r\n"))
    transcript(home, ".claude-profiles/p", run_of("c", "2026-01-03").strip())
    gone = transcript(home, "elsewhere", run_of("d", "2026-01-04")).with_name("gone.jsonl")
    gone.symlink_to("nowhere")
    (home.path / ".claude-alias").symlink_to(home.path / ".claude-work")

    said, found = dates(home, env={"CLAUDE_CONFIG_DIR": str(home.path / "elsewhere")})
    assert found == {"a": "2026-03-01", "b": "2026-01-02", "c": "2026-01-03", "d": "2026-01-04"}
    assert ".claude: 1 transcript, 2 skill runs, 1 torn line" in said
    assert "1 unreadable file" in said and ".claude-alias: skipped" in said
    assert list(dates(home, "--exclude", "-work", "--exclude", "profiles")[1]) == ["a"]
    assert list(dates(home, "--root", "../elsewhere", "--root", "~/.claude")[1]) == ["a", "d"]
    assert not home.processes()


def test_a_run_that_straddles_two_reads_is_found(tmp_path):
    padding = json.dumps({"type": "user", "pad": "x" * (transcripts.BLOCK - 90)}) + "\n"
    (file := tmp_path / "t.jsonl").write_text(padding + run_of("a", "2026-01-01") * 2)
    assert transcripts.scan(str(file)).runs == 2


def test_seed_loads_what_backfill_wrote_and_a_bad_file_changes_nothing(home):
    transcript(home, ".claude", run_of("a", "2026-03-01"))
    dates(home)
    home.write("bad.json", '{"b": "2026-01-01", "c": "01/02/2026"}')
    assert "c: '01/02/2026' is not a date" in home.cli("seed", "bad.json", status=1)
    assert "1 newer" in home.cli("seed", "out.json")
    home.set("stop")
    assert "0 newer" in home.cli("seed", "out.json")
    assert [line.split()[0] for line in home.cli("skills").splitlines()[1:]] == ["a"]


def test_a_progress_bar_on_a_terminal_only(home):
    transcript(home, ".claude", run_of("a", "2026-03-01"))
    ours, theirs = pty.openpty()
    termios.tcsetwinsize(theirs, (24, 120))
    assert home.start(home.executable, "backfill", stderr=theirs).wait(60) == 0
    assert b"0/1" in os.read(ours, 4096)
    os.close(ours), os.close(theirs)
    assert "0/1" not in home.cli("backfill")
