"""The steps that put us into one Claude Code account, and those that take us out."""

from collections.abc import Callable, Iterator
from functools import partial

from ..machine import paths
from ..schemas.errors import Refusal
from .claude import OLDEST_FOR_HOOK, OLDEST_FOR_MOD, UPDATE, Account
from .claude_checks import install_fix
from .plugin import PLUGIN_ID

Step = tuple[str, Callable[[], object]]


def refuse_if_unfit(account: Account, *, hook: bool) -> None:
    account.settings()  # refuses a broken file
    if too_old := account.too_old(OLDEST_FOR_HOOK if hook else OLDEST_FOR_MOD):
        raise Refusal(f"{too_old}{' for --settings-hooks' * hook}. {UPDATE} Nothing changed.")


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


def install_steps(account: Account, *, hook: bool) -> Iterator[Step]:
    if hook or account.has_settings_hook():
        what = f"put the settings hook in {account.settings_file}"
        yield what, partial(account.set_settings_hook, True)
    if not hook:
        yield f"install {PLUGIN_ID} for {account.folder}", partial(_install_plugin, account)


def uninstall_steps(account: Account) -> Iterator[Step]:
    if account.has_settings_hook():
        what = f"take the settings hook out of {account.settings_file}"
        yield what, partial(account.set_settings_hook, False)
    if account.has_plugin():
        uninstall = partial(account.claude, "plugin", "uninstall", PLUGIN_ID, "--scope", "user")
        yield f"uninstall {PLUGIN_ID} from {account.folder}", uninstall
    if account.has_marketplace():
        forget = partial(account.claude, "plugin", "marketplace", "remove", paths.NAME)
        yield f"remove our marketplace from {account.folder}", forget
