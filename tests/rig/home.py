"""A temporary HOME with an environment built from nothing, and the programs run in it."""

import contextlib
import json
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from . import builds

CLAUDE = builds.chosen()
TOOLS = "Agent,Skill,Workflow,Read,SendMessage,WebSearch"


def until(condition, seconds=20):
    """For states of other processes that raise no event here. Returns the first true result."""
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "the condition never held"
        time.sleep(0.02)
    return result


class Home:
    def __init__(self, api=None):
        self.path = Path(tempfile.mkdtemp(prefix="sm-"))
        self.project = self.path / "project"
        self.config = self.path / ".config/subagent-models/config.toml"
        self.state = self.path / ".local/state/subagent-models"
        self.executable = str(Path(sys.executable).parent / "subagent-models")
        self.python, self.tolerates_tracebacks = sys.executable, False
        self.api, self.children, self._plugin = api, [], None
        self.prefix = ()
        self.debugs, self.tolerates_hook_failures = True, False
        self.write("note.txt", "a note")
        for folder in ("bin", "tmp"):
            (self.path / folder).mkdir()
        self.use(CLAUDE)
        self.env = {
            "HOME": str(self.path),
            "PATH": f"{self.path}/bin:/usr/bin:/bin",
            "TMPDIR": f"{self.path}/tmp",
            "CLAUDE_CODE_TMPDIR": f"{self.path}/tmp",
            "ANTHROPIC_BASE_URL": f"http://127.0.0.1:{api.server_port if api else 9}",
            "ANTHROPIC_API_KEY": "dummy-key",
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "CLAUDE_CODE_DISABLE_OFFICIAL_MARKETPLACE_AUTOINSTALL": "1",
            "CLAUDE_CODE_MAX_RETRIES": "0",
            "DISABLE_AUTOUPDATER": "1",
        }

    def use(self, binary):
        """Makes this the Claude Code that tests start, and the `claude` on the PATH."""
        self.binary, link = binary, self.path / "bin/claude"
        link.unlink(missing_ok=True)
        link.symlink_to(binary)

    def write(self, name, text):
        path = self.project / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return path

    def _markdown(self, path, name, body, fields):
        fields = {"name": name, "description": f"about {name}", **fields}
        lines = "".join(f"{key}: {value}\n" for key, value in fields.items())
        self.write(path, f"---\n{lines}---\n{body}\n")

    def define_agent(self, name, root=".claude", **fields):
        self._markdown(f"{root}/agents/{name}.md", name, "You help.", fields)

    def define_skill(self, name, body="", root=".claude", **fields):
        self._markdown(f"{root}/skills/{name}/SKILL.md", name, body, fields)

    def define_plugin(self, name):
        """Returns the flags that load it. Define its agents and skills with `root=name`."""
        self.write(f"{name}/.claude-plugin/plugin.json", json.dumps({"name": name}))
        return "--plugin-dir", str(self.project / name)

    def start(self, *argv, env=None, **options):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        options = {"cwd": self.project, "text": True, **pipes, **options}
        child = subprocess.Popen((*self.prefix, *argv), env=self.env | (env or {}), **options)
        self.children.append(child)
        return child

    def run(self, *argv, input="", **options):
        child = self.start(*argv, **options)
        out, err = child.communicate(input, timeout=120)
        return subprocess.CompletedProcess(argv, child.returncode, out, err)

    def cli(self, *words, status=0, **options):
        done = self.run(self.executable, *words, **options)
        assert done.returncode == status, done
        return done.stdout + done.stderr

    def set(self, *commands):
        return "".join(self.cli(*command.split()) for command in commands)

    def then(self, reply, *commands):
        """A scripted reply that first runs these commands in a shell."""
        return lambda _: (self.set(*commands), reply)[1]

    def status(self):
        return json.loads(self.cli("status", "--json"))

    def agents(self):
        return [agent for session in self.status()["sessions"] for agent in session["agents"]]

    def log(self, event=None):
        entries = map(json.loads, self.cli("log", "--json").splitlines())
        return [entry for entry in entries if event in (None, entry["event"])]

    @property
    def plugin(self):
        self._plugin = self._plugin or self.cli("plugin-dir").strip()
        return self._plugin

    def wrap_relay(self, script):
        """Has the mod start this shell script instead, with the relay's command as "$@"."""
        launch = Path(self.plugin, "hooks/launch.ts")
        wrapper = f"RELAY = ['/bin/sh', '-c', '{script}', 'sh', "
        launch.write_text(launch.read_text().replace("RELAY = [", wrapper))

    def claude_argv(self, *flags, mod=True):
        debug = (
            ("--debug-file", f"{self.path}/debug-{len(self.children)}.log") if self.debugs else ()
        )
        loads = ("--plugin-dir", self.plugin) if mod else ()
        permissions = ("--permission-mode", "manual", "--allowedTools", TOOLS)
        return self.binary, *flags, *loads, *permissions, *debug

    def claude(self, prompt, *flags, mod=True, env=None, status=0):
        done = self.run(*self.claude_argv("-p", prompt, *flags, mod=mod), env=env)
        assert done.returncode == status, done
        assert not self.api.errors, self.api.errors
        return done.stdout

    def play(self, *flags, env=None, mod=True, **scripts):
        """Runs the script `main` as the main conversation."""
        self.api.scripts |= scripts
        return self.claude("[[main]]", *flags, env=env, mod=mod)

    def processes(self, containing=""):
        """Ids of the live processes that have this HOME, all of which this object started."""
        found = []
        for entry in Path("/proc").glob("[0-9]*"):
            with contextlib.suppress(OSError):
                ours = f"HOME={self.path}".encode() in (entry / "environ").read_bytes().split(b"\0")
                if ours and containing.encode() in (entry / "cmdline").read_bytes():
                    found.append(int(entry.name))
        return found

    def signal(self, pid, number):
        assert pid in self.processes()
        os.kill(pid, number)

    def daemon_pid(self):
        return self.status()["daemon"]["pid"]

    def complaints(self):
        """Hook failures that Claude Code logged, and exceptions that the daemon or a relay did."""
        logs = [
            *self.path.glob("debug-*.log"),
            *self.path.glob("relay.log"),
            *self.state.glob("daemon.log"),
        ]
        lines = [line for log in logs for line in log.read_text(errors="replace").splitlines()]
        failed = ("hook failed", "failed to load", "did not load", "refused:", "skipped:")
        failed += (" failed: ",)  # a call to the host, whose error the mod may have caught
        # With managed settings, no user's mod hears the calls of the host's own guard.
        lines = [line for line in lines if "the organization's plugin raised it" not in line]
        lines = [line for line in lines if "skipped: re-entry" not in line]  # of our own notes
        ours = [
            line for line in lines if "subagent-models" in line and any(w in line for w in failed)
        ]
        return [line for line in lines if "Traceback" in line and not self.tolerates_tracebacks] + (
            [] if self.tolerates_hook_failures else ours
        )

    def close(self):
        for child in self.children:
            child.kill()
            with child:
                pass

        def all_ended():
            for pid in (left := self.processes()):
                with contextlib.suppress(ProcessLookupError):
                    os.kill(pid, signal.SIGKILL)
            return not left

        if Path("/proc").is_dir():
            until(all_ended)
        else:
            self.cli("stop")
        complaints = self.complaints()
        shutil.rmtree(self.path)
        assert not complaints, complaints
