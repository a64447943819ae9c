"""An account's settings file, and doing what `doctor` says."""

import json
import re

THEIRS = {
    "theme": "light",
    "hooks": {
        "PreToolUse": [{"matcher": "Edit", "hooks": [{"type": "command", "command": "true"}]}]
    },
}


def settings(home, text=None, folder=".claude"):
    path = home.path / folder / "settings.json"
    if text is not None:
        path.parent.mkdir(exist_ok=True)
        path.write_text(json.dumps(text))
    return {key: value for key, value in json.loads(path.read_text()).items() if value != {}}


def follow_fixes(home, said):
    """Pastes each command that it offers into a shell, and makes each edit that it asks for."""
    fixes = re.findall(r"^FAIL .*\n +fix: (.*)", said, re.MULTILINE)
    assert len(fixes) == said.count("FAIL ") > 0, said
    for fix in fixes:
        if command := re.fullmatch(r"Run `([^`]*)`\.", fix):
            done = home.run("sh", "-c", command[1])
            assert done.returncode == 0, done
        elif removal := re.fullmatch(r"Remove (\S+) from (/.*)\.", fix):
            text = json.loads((home.project / removal[2]).read_text())
            for block in (text, text.get("env", {}), text.get("enabledPlugins", {})):
                block.pop(removal[1], None)
            home.write(removal[2], json.dumps(text))
        else:
            model, key, path = re.fullmatch(r"Add (\S+) to (\S+) in (/.*)\.", fix).groups()
            text = json.loads((home.project / path).read_text())
            home.write(path, json.dumps(text | {key: [*text[key], model]}))
