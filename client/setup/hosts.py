"""Which hosts `install`, `uninstall` and `doctor` are about."""

from ...hooks import registry
from ...schemas.errors import Refusal
from ...schemas.grammar import Invocation
from ...schemas.hosts import HOSTS, MAIN, Host


def named(invocation: Invocation) -> Host | None:
    """A folder that is given means the host whose it is, or else the main one."""
    folder = invocation.option("config-dir")
    owners = (h for h in HOSTS.values() if folder and registry.setup(h).is_its_folder(folder))
    is_for_one = folder or "settings-hooks" in invocation.options
    return invocation.host or next(owners, MAIN if is_for_one else None)


def present() -> list[Host]:
    if found := [host for host in HOSTS.values() if registry.setup(host).is_present()]:
        return found
    programs = " nor ".join(f"`{host.word}`" for host in HOSTS.values())
    titles = " or ".join(host.title for host in HOSTS.values())
    raise Refusal(f"Neither {programs} is on the PATH. Install {titles}, or add it there.")


def installed() -> list[Host]:
    return [host for host in HOSTS.values() if registry.setup(host).is_installed()]
