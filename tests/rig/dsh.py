"""The real DeepSeek Harness in a temporary home, and the calls that its scripts make."""

import json
import re
import sys
from pathlib import Path

DSH = str(Path(sys.executable).parent / "dsh")
FLASH, PRO = "deepseek-official/deepseek-flash", "deepseek-official/deepseek-v4-pro"
READ = ("read", {"file_path": "note.txt"})

# The wheel's web profile lacks one optional download, and files one package out of its own reach.
_MENDS = """\
- {id: office-to-pdf, disabled: true}
- id: workspace-controller
  disabled: !!js >-
    !process.getBuiltinModule('module').registerHooks({ resolve: (wanted, context, next) =>
    wanted.endsWith('/dsh-host-directory-picker') ? { shortCircuit: true, format: 'module', url:
    ['file:///snapshot/node', '@deepseek-ai/dsh', wanted + '-browse', wanted + '/lib/index.js']
    .join('/node_modules/') } : next(wanted, context) })
"""


def subagent(tag, **fields):
    return "subagent", {"description": f"task {tag}", "prompt": f"[[{tag}]]", **fields}


def fork(tag):
    return "subagent_fork", {"description": f"fork {tag}", "prompt": f"[[{tag}]]"}


def workflow(script):
    return "workflow", {"script": script, "meta": {"name": "flow", "description": "a flow"}}


def skill(name):
    return "skill", {"name": name}


def resume(tag):
    """Sends the subagent that this conversation started last a new script."""

    def reply(request):
        to = re.findall(r"started subagent ([\w-]+)", request.text)[-1]
        return "send_message", {"agent_id": to, "message": f"[[{tag}]]"}

    return reply


class Dsh:
    def __init__(self, home):
        self.home, self.api = home, home.api
        self.folder = home.path / ".dsh"
        self.patches = self.folder / "cordis.patch.yml"
        self.address = address = f"http://127.0.0.1:{home.api.server_port}"
        (home.path / "bin/dsh").symlink_to(DSH)
        home.env |= {
            "DSH_HOME": str(self.folder),
            "DSH_TELEMETRY_DISABLED": "1",
            "DSH_PERMISSION_MODE": "danger-full-access",  # its sandbox would hide /tmp
            "DEEPSEEK_API_KEY": "dummy-key",
            "DEEPSEEK_BASE_URL": address,
            "DEEPSEEK_SEARCH_BASE_URL": address,
        }
        no_retries = {"mode": "normal", "maxRetries": 0}
        self._no_retries = no_retries
        self.rows = {
            "deepseek-account": {"platformOrigin": "https://127.0.0.1:9"},
            "web-deepseek-api": {"baseURL": address},
            "llm-deepseek": {"retryPolicy": no_retries},
            "subagent": {"maxDepth": 3, "maxActiveSubagents": 100},
            "workflow-ptc": {"provider": "spawn", "maxConcurrentAgents": 8},
        }
        self.more_patches = []

    def install(self):
        """As `install` leaves it, without the second that its proof takes."""
        code = "from subagent_models.hooks.deepseek.install import steps as s\n"
        code += "s.write_plugin(); s._put(s._chosen({})[0])"
        done = self.home.run(self.home.python, "-c", code)
        assert done.returncode == 0, done
        return self

    def add_provider(self, name, *models, **fields):
        """A third party's, which speaks the Messages format to the same stand-in."""
        provider = {"api": "anthropic-messages", "baseURL": self.address, "models": list(models)}
        provider |= {"apiKeyEnv": "DEEPSEEK_API_KEY", "retryPolicy": self._no_retries, **fields}
        provider = {key: value for key, value in provider.items() if value}
        self.rows.setdefault("llm-pi-ai", {"providers": {}})["providers"][name] = provider

    def argv(self, profile, *words):
        rows = [*({"id": id, "config": v} for id, v in self.rows.items()), *self.more_patches]
        text = "".join(f"- {json.dumps(row)}\n" for row in rows) + _MENDS * (profile == "web")
        overlay = self.home.write(f"../overlay-{len(self.home.children)}.yml", text)
        return DSH, "--profile", profile, "--patch", str(overlay), *words

    def start(self, *words, **scripts):
        self.api.scripts |= scripts
        return self.home.start(*self.argv("headless", *words))

    def play(self, *flags, status=0, tag="main", **scripts):
        """Runs the script `main` as the main conversation."""
        self.api.scripts |= scripts
        done = self.home.run(*self.argv("headless", *flags, f"[[{tag}]]"))
        assert done.returncode == status and "Traceback" not in done.stderr, done
        assert not self.api.errors, self.api.errors
        return done.stdout

    def heard(self, tag="main"):
        """All that this conversation had been told by its last request."""
        return self.api.of(tag)[-1].text

    @property
    def root(self):
        return self.api.of("main")[0].dsh_agent

    def define_skill(self, name):
        self.home.define_skill(name, f"The secret of {name}.", root=".dsh")
