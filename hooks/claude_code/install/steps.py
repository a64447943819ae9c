"""The steps that put us into Claude Code's accounts, take us out, and check them."""

import os
import shutil
from collections.abc import Callable, Iterator
from functools import partial

from ....client.setup.findings import Finding
from ....client.setup.places import distinct
from ....machine import paths
from ....schemas.errors import Refusal
from ...registry import Options, Step
from ..folders import claude_dir, plugin_dir
from ..plugin import PLUGIN_ID, write_plugin
from . import accounts
from . import checks as checking
from .account import OLDEST_FOR_HOOK, OLDEST_FOR_MOD, UPDATE, Account
from .checks import install_fix


def is_present() -> bool:
    return bool(shutil.which("claude"))


def is_installed() -> bool:
    return os.path.isdir(plugin_dir())


def is_its_folder(folder: str) -> bool:
    return os.path.isdir(os.path.expanduser(f"{folder}/projects"))


def own_folders() -> list[str]:
    return [plugin_dir(), f"{paths.data_dir()}/.claude-plugin", accounts.INSTALLED.path]


def _refuse_if_unfit(account: Account, *, hook: bool) -> None:
    account.settings()  # refuses a broken file
    if too_old := account.too_old(OLDEST_FOR_HOOK if hook else OLDEST_FOR_MOD):
        raise Refusal(f"{too_old}{' for --settings-hooks' * hook}. {UPDATE} Nothing changed.")


def _noting(account: Account, action: Callable[[], object]) -> None:
    accounts.INSTALLED.write(accounts.INSTALLED.read() | {account.folder})
    action()


def _install_plugin(account: Account) -> None:
    try:
        account.claude("plugin", "marketplace", "add", paths.data_dir())
        account.claude("plugin", "install", PLUGIN_ID, "--scope", "user")
        if not account.settings().get("enabledPlugins", {}).get(PLUGIN_ID):
            account.claude("plugin", "enable", PLUGIN_ID, "--scope", "user")
    except Refusal as error:
        instead = install_fix(account.folder, hook=True)
        raise Refusal(
            f"{error} Where plugins are barred, a settings hook can serve. {instead}"
        ) from None


def _into(account: Account, *, hook: bool) -> Iterator[Step]:
    if hook or account.has_settings_hook():
        what = f"put the settings hook in {account.settings_file}"
        yield what, partial(account.set_settings_hook, True)
    if not hook:
        yield f"install {PLUGIN_ID} for {account.folder}", partial(_install_plugin, account)


def _out_of(account: Account) -> Iterator[Step]:
    if account.has_settings_hook():
        what = f"take the settings hook out of {account.settings_file}"
        yield what, partial(account.set_settings_hook, False)
    if account.has_plugin():
        uninstall = partial(account.claude, "plugin", "uninstall", PLUGIN_ID, "--scope", "user")
        yield f"uninstall {PLUGIN_ID} from {account.folder}", uninstall
    if account.has_marketplace():
        forget = partial(account.claude, "plugin", "marketplace", "remove", paths.NAME)
        yield f"remove our marketplace from {account.folder}", forget


def _chosen(options: Options) -> list[Account]:
    return list(map(Account, accounts.choose(options.get("config-dir", []))[0]))


def install_steps(options: Options) -> list[Step]:
    hook = "settings-hooks" in options
    steps: list[Step] = [(f"write the plugin to {plugin_dir()}", write_plugin)]
    for account in _chosen(options):
        _refuse_if_unfit(account, hook=hook)
        steps += ((what, partial(_noting, account, do)) for what, do in _into(account, hook=hook))
    return steps


def uninstall_steps(options: Options) -> tuple[list[Step], list[str]]:
    registered = sorted(accounts.INSTALLED.read())
    folders = distinct(options.get("config-dir") or [claude_dir(), *registered])
    steps = [step for folder in folders for step in _out_of(Account(folder))]
    if left := distinct(registered, besides=folders):
        steps.append(
            ("note the accounts that remain", partial(accounts.INSTALLED.write, set(left)))
        )
    return steps, left


def checks(options: Options, verb: str) -> list[Iterator[Finding]]:
    others = accounts.choose(options.get("config-dir", []))[1]
    return [*map(checking.check, _chosen(options)), checking.left_out(others, verb)]


def reinstall_fix(options: Options) -> str:
    return checking.reinstall_fix(_chosen(options)[0])


def what_the_defaults_do() -> list[str]:
    return [
        "Subagents now run at medium effort, and one that would run on Fable runs on Opus.",
        "One that asks for Sonnet or for low effort is raised to Opus or medium; "
        "one that only inherits Sonnet stays on it.",
    ]
