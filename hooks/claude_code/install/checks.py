"""Whether one Claude Code account is governed: the proof first, and failing that the cause."""

import subprocess
from collections.abc import Iterator

import msgspec

from ....client.setup.findings import Finding, our_command
from ....machine import paths
from .. import plugin
from ..folders import plugin_dir
from . import accounts
from .account import (
    HOOK_MATCHER,
    OLDEST_FOR_HOOK,
    OLDEST_FOR_MOD,
    PATIENCE_SECONDS,
    UPDATE,
    Account,
    Json,
    is_our_hook,
)
from .native import Native, NativeSettings
from .overrides import large_listings, overrides
from .probe import Proof, probe

_LOST_WHEN_MANAGED = (
    "this machine or login is managed. With managed settings, hideOffSkills removes a turned-off "
    "skill's description from listings but not its name. An agent type that preloads a turned-off "
    "skill with inline shell does not start; if that skill's file is not in a standard skills "
    "folder, or a forked skill starts the agent, the shell runs and only the text is withheld. "
    "skillListing and agentListing do nothing, and a type turned off in mid-session may stay "
    "listed."
)
_LOST_WITHOUT_MOD = (
    "the settings hook governs only Agent and Skill calls: not running subagents, workflows, "
    "resumes, typed or preloaded skills, budgets or fallback"
)


def install_fix(folder: str, *, hook: bool) -> str:
    account = [] if accounts.every() == [folder] else ["--config-dir", folder]
    return f"Run {our_command('install', *['--settings-hooks'] * hook, *account)}."


def reinstall_fix(account: Account) -> str:
    """Repeats the kind of install that the account has."""
    return install_fix(
        account.folder, hook=account.has_settings_hook() and not account.has_plugin()
    )


def left_out(folders: list[str], verb: str) -> Iterator[Finding]:
    for folder in folders:
        fix = f"Run {our_command(verb, '--config-dir', folder)}."
        yield Finding("note", f"the account in {folder} was left out", fix)


def _stops_everything(native: NativeSettings) -> Iterator[Native]:
    switches = map(native.on, ("disableAllHooks", "CLAUDE_CODE_SIMPLE", "CLAUDE_CODE_SAFE_MODE"))
    return filter(None, (*switches, native.imposed("allowManagedHooksOnly")))


def _bars_mod(native: NativeSettings) -> Native | None:
    switch = native.last(plugin.PLUGIN_ID)
    if switch and switch.is_managed and switch.value is False:
        return switch
    markets = native.last("strictKnownMarketplaces")
    if markets and markets.is_managed and not any(map(_may_allow_folder, markets.value)):
        return markets
    return native.imposed("allowManagedModsOnly")


def _may_allow_folder(marketplace: dict[str, str]) -> bool:
    return marketplace.get("source") == "pathPattern" or marketplace.get("path") == paths.data_dir()


def _bars_hook(native: NativeSettings) -> Native | None:
    found = native.imposed("strictPluginOnlyCustomization")
    return found if found and (found.value is True or "hooks" in found.value) else None


def _mod_fault(account: Account, proof: Proof, native: NativeSettings) -> Finding | None:
    where, install = f"for {account.folder}", install_fix(account.folder, hook=False)
    use_hook = install_fix(account.folder, hook=True)
    if account.too_old(OLDEST_FOR_HOOK):
        use_hook = f"{UPDATE} {use_hook}"
    if (bar := _bars_mod(native)) and (bar.is_served or not proof.is_joined):
        fix = bar.fix() if _bars_hook(native) else use_hook
        return Finding("FAIL", f"{bar} stops the mod {where}", fix)
    switch = native.last(plugin.PLUGIN_ID)
    if not switch and proof.answer is None:
        return Finding("FAIL", f"the plugin is not installed {where}", install)
    if switch and switch.value is False and proof.answer is None:
        fix = install if switch.place == account.settings_file else switch.fix()
        return Finding("FAIL", f"{switch} turns the plugin off", fix)
    if plugin.outdated_files():
        return Finding("FAIL", f"{plugin_dir()} is damaged or not this release's", install)
    if proof.why_not_loaded:
        return Finding("FAIL", f"the mod did not load {where}: {proof.why_not_loaded}", use_hook)
    if proof.answer is None:
        return Finding("FAIL", f"Claude Code did not load the plugin {where}", install)
    if not proof.is_joined:
        fix = "Mend any failure above. If there is none, turn off your other mods one at a time."
        return Finding("FAIL", f"the mod loaded {where}, but the answer was: {proof.answer}", fix)
    return None


def _runs(command: str) -> bool:
    event = {"session_id": "", "cwd": "/", "tool_name": "", "tool_input": dict[str, str]()}
    try:
        given, patience = msgspec.json.encode(event), PATIENCE_SECONDS
        done = subprocess.run(
            command, shell=True, input=given, capture_output=True, timeout=patience
        )
    except subprocess.TimeoutExpired:
        return False
    return done.returncode == 0 and b"hookSpecificOutput" in done.stdout


def _our_hooks(proof: Proof) -> Iterator[Json]:
    """A project's hook may look like ours, and is not for us to run."""
    for hook in proof.hooks:
        is_users = hook["source"] == "userSettings" and hook["event"] == "PreToolUse"
        if is_users and is_our_hook(hook.get("commandText")):
            yield hook


def _hook(account: Account, proof: Proof, native: NativeSettings) -> Finding | None:
    """None where there is no settings hook. One that cannot start refuses every call."""
    name, fix = (
        f"the settings hook in {account.settings_file}",
        install_fix(account.folder, hook=True),
    )
    if not (hook := next(_our_hooks(proof), None)):
        return None
    if (bar := _bars_hook(native)) or hook.get("disabled"):
        return Finding("note", f"{bar or 'Claude Code'} stops {name}")
    if hook["matcher"] != HOOK_MATCHER or not _runs(hook["commandText"]):
        return Finding("FAIL", f"{name} is damaged, or its Python is gone", fix)
    if too_old := account.too_old(OLDEST_FOR_HOOK):
        return Finding("note", f"{too_old} for the settings hook", UPDATE)
    return Finding("ok", f"{name} is in force")


def check(account: Account) -> Iterator[Finding]:
    if too_old := account.too_old(OLDEST_FOR_MOD):
        yield Finding("FAIL", too_old, UPDATE)
        return
    yield Finding("ok", f"Claude Code {account.version}")
    proof = probe(account)
    native = NativeSettings(account, proof.settings["sources"])
    runs_hooks = proof.is_joined or any(not hook.get("disabled") for hook in _our_hooks(proof))
    if stops := [stop for stop in _stops_everything(native) if stop.is_served or not runs_hooks]:
        for stop in stops:
            yield Finding("FAIL", f"{stop} stops both the mod and the settings hook", stop.fix())
        return
    applied = [source["source"] for source in proof.settings["sources"]]
    errors = [e for e in proof.settings.get("errors", []) if e.get("file") == account.settings_file]
    if errors and "userSettings" not in applied and not proof.is_joined:
        for error in errors:
            text = f"Claude Code ignores {error['file']}: {error['path']}: {error['message']}"
            yield Finding("FAIL", text, "Correct that there.")
        return

    fault, hook = _mod_fault(account, proof, native), _hook(account, proof, native)
    if hook:
        yield hook
    if not fault:
        yield Finding("ok", f"the plugin loaded and answered for {account.folder}")
        if proof.is_guarded:
            yield Finding("note", _LOST_WHEN_MANAGED)
        else:
            yield from large_listings(account, proof.listed)
    elif hook and hook.level != "note" and proof.answer is None:  # a loaded mod can still refuse
        yield Finding("note", f"{fault.text}, and {_LOST_WITHOUT_MOD}")
    else:
        yield fault
    yield from overrides(native, account, has_mod=not (fault and hook))
