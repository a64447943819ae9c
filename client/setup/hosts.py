"""Which hosts `install`, `uninstall` and `doctor` are about."""

from ...hooks import registry
from ...schemas.errors import Refusal
from ...schemas.grammar import Invocation
from ...schemas.hosts import HOSTS, MAIN, Host


def named(invocation: Invocation) -> Host | None:
    """The options for one host's accounts mean the main host, unless another is given."""
    has_own_option = not {"config-dir", "settings-hooks"}.isdisjoint(invocation.options)
    return invocation.host or (MAIN if has_own_option else None)


def present() -> list[Host]:
    if found := [host for host in HOSTS.values() if registry.setup(host).is_present()]:
        return found
    programs = " nor ".join(f"`{host.word}`" for host in HOSTS.values())
    titles = " or ".join(host.title for host in HOSTS.values())
    raise Refusal(f"Neither {programs} is on the PATH. Install {titles}, or add it there.")


def installed() -> list[Host]:
    return [host for host in HOSTS.values() if registry.setup(host).is_installed()]
