"""The steps that put us into DeepSeek Harness's homes, take us out, and check them."""

import os
from collections.abc import Iterator
from functools import partial

from ....client.setup.findings import Finding, our_command
from ....client.setup.places import Register, distinct
from ....schemas.errors import Refusal
from ....schemas.hosts import DEEPSEEK
from ...registry import Options, Step
from ..plugin import outdated_files, plugin_dir, write_plugin
from . import program
from .patch_file import NAME, PatchFile

_HOMES = Register("dsh-homes")
_MISSING = f"`dsh` is not on the PATH. Install {DEEPSEEK.title}, or add it there."
_UPDATE = f"Update {DEEPSEEK.title}."


def _usual_home() -> str:
    return os.environ.get("DSH_HOME", "").strip() or "~/.dsh"


def _entry() -> str:
    return f"{plugin_dir()}/index.js"


def is_present() -> bool:
    return program.version() is not None


def is_installed() -> bool:
    return os.path.isdir(plugin_dir())


def is_its_folder(folder: str) -> bool:
    marks = (os.path.expanduser(f"{folder}/{name}") for name in (NAME, "profiles/web"))
    return not distinct([folder], besides=[_usual_home()]) or any(map(os.path.exists, marks))


def own_folders() -> list[str]:
    return [plugin_dir(), _HOMES.path]


def _chosen(options: Options) -> list[str]:
    """The one that the variable names, or else those that it named at an install."""
    known = list(filter(os.path.isdir, sorted(_HOMES.read())))
    usual = [_usual_home()] if os.getenv("DSH_HOME") or not known else []
    return distinct(options.get("config-dir") or [*usual, *known])


def _put(home: str) -> None:
    _HOMES.write(_HOMES.read() | {home})
    PatchFile(home).set(_entry())


def install_steps(options: Options) -> list[Step]:
    homes = _chosen(options)
    if "settings-hooks" in options:
        raise Refusal(f"{DEEPSEEK.title} has no settings hook. Nothing changed.")
    if not (is_present() or any(map(os.path.isdir, homes))):  # `npx` leaves a home and no program
        raise Refusal(_MISSING)
    if too_old := program.too_old():
        raise Refusal(f"{too_old}. {_UPDATE} Nothing changed.")
    rows = ((f"add the plugin to {PatchFile(home).path}", partial(_put, home)) for home in homes)
    return [(f"write the plugin to {plugin_dir()}", write_plugin), *rows]


def uninstall_steps(options: Options) -> tuple[list[Step], list[str]]:
    known = sorted(_HOMES.read())
    homes = distinct(options.get("config-dir") or [_usual_home(), *known])
    ours = [
        each for each in map(PatchFile, homes if is_installed() or known else ()) if each.entries
    ]
    steps: list[Step] = [(f"take the plugin out of {f.path}", partial(f.set, None)) for f in ours]
    if left := distinct(known, besides=homes):
        steps.append(("note the homes that remain", partial(_HOMES.write, set(left))))
    return steps, left


def _fix(home: str) -> str:
    named = [] if distinct([_usual_home()]) == [home] else ["--config-dir", home]
    return f"Run {our_command('install', '--host', DEEPSEEK.word, *named)}."


def _check(home: str) -> Iterator[Finding]:
    patches, version = PatchFile(home), program.version()
    if too_old := program.too_old():
        yield Finding("FAIL", too_old, _UPDATE)
    elif patches.entries != [_entry()]:
        yield Finding("FAIL", f"the plugin is not installed in {patches.path}", _fix(home))
    elif outdated_files():
        yield Finding("FAIL", f"{plugin_dir()} is damaged or not this release's", _fix(home))
    elif version is None:
        fix = "Put it there. Until then, look for Sub: beside the model in its web page."
        yield Finding(
            "FAIL", "without `dsh` on the PATH, nothing proves that the plugin loads", fix
        )
    else:
        yield Finding("ok", f"{DEEPSEEK.title} {version}")
        yield _proved(program.prove(patches), patches.path)


def _proved(proof: program.Proof, path: str) -> Finding:
    if not proof.has_started:
        return Finding("FAIL", f"`dsh` does not start with {path}: {proof.fault}", "Correct that.")
    if not proof.is_loaded:
        fix = f"Remove any entry in {path} that disables subagent-models."
        return Finding("FAIL", f"{DEEPSEEK.title} did not load the plugin: {proof.fault}", fix)
    if proof.fault:
        text = f"the plugin loaded from {path}, but the answer was: {proof.fault}"
        return Finding("FAIL", text, "Mend any failure above.")
    return Finding("ok", f"the plugin loaded and answered for {os.path.dirname(path)}")


def checks(options: Options, verb: str) -> list[Iterator[Finding]]:
    return list(map(_check, _chosen(options)))


def reinstall_fix(options: Options) -> str:
    return _fix(_chosen(options)[0])


def what_the_defaults_do() -> list[str]:
    return [f"In {DEEPSEEK.title}, subagents inherit their model and effort until you pick one."]
