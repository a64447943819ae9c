"""The two profiles that are built in."""

from ...schemas.environment import Environment
from ...schemas.hosts import Host
from ...schemas.scopes import key_of
from ...schemas.settings import built_in, table
from ...schemas.values import OBSERVE, Values
from .catalogue import Catalogue
from .in_force import InForce


def thrifty(host: Host, defaults: Values) -> Values:
    """It raises nobody above what was asked, nor above what the user's own values would give."""
    usual = built_in(host) | defaults
    ceilings = host.thrifty_effort, usual["effort"], usual["maxEffort"]
    ceiling = next(level for level in host.levels if level in ceilings)
    values: Values = {"effort": "inherit", "maxEffort": ceiling}
    for key, value in defaults.items():  # a type's own ceiling would lift ours
        if (
            key_of(key).name == "maxEffort"
            and value not in host.levels[: host.levels.index(ceiling)]
        ):
            values[key] = ceiling
    return values


def cheaper_families(host: Host, default_model: str) -> list[str]:
    """Off as built in, so that asking for one would get a subagent the dearer default."""
    default = Catalogue(host, Environment()).price(default_model) or 0
    return [each.name for each in host.families if not each.is_on and each.price < default]


def observing(real: InForce) -> InForce:
    """Everything is on and inherited. Only what measures is kept."""
    switches = (row.name for row in table(real.host) if row.kind.is_model)
    usual = built_in(real.host)
    values: Values = {name: True for name in switches if isinstance(usual[name], bool)}
    values["effort"] = "inherit"
    layers = dict.fromkeys(values, f"profile {OBSERVE}") | {"profile": real.layers["profile"]}
    values |= {name: real.values[name] for name in ("profile", "prices", "staleDays")}
    in_force = InForce(real.host, usual | values, layers)
    in_force.observed, in_force.ignored = real, real.ignored
    return in_force
