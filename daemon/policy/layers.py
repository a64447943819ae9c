"""Stacks the layers of settings: built-in, defaults, profile, session, then the project's."""

from collections import deque
from collections.abc import Sequence
from functools import partial
from weakref import WeakValueDictionary

from ...schemas.environment import PROFILE_VARIABLE, Environment
from ...schemas.errors import Refusal, nearest
from ...schemas.hosts import Host
from ...schemas.scopes import for_host, key_of, of_session, profiles_in
from ...schemas.settings import ADD, built_in, named
from ...schemas.values import OBSERVE, PROFILE, THRIFTY, Values
from . import profiles
from .catalogue import Catalogue
from .in_force import InForce, is_overlaid
from .restrictions import Restricted, default_family

_IN_USE = WeakValueDictionary[str, InForce]()
"""Most processes are under the same settings, and share one copy."""
_LATEST = deque[InForce](maxlen=8)
"""A command looks at the same few again and again."""


def stack(
    host: Host,
    defaults: Values,
    session: Values,
    project: Values,
    run: str | None = None,
    problems: Sequence[str] = (),
) -> InForce:
    """`defaults` and `project` are as their files have them, and `problems` are the former's.

    `run` is the run's own profile.
    """
    given = defaults, session, project, run, problems
    key = repr((host.name, given))
    if (in_force := _IN_USE.get(key)) is None:
        in_force = _IN_USE[key] = _stacked(host, *given)
        _LATEST.append(in_force)
    return in_force


def _stacked(
    host: Host,
    defaults: Values,
    session: Values,
    project: Values,
    run: str | None,
    problems: Sequence[str],
) -> InForce:
    usual, own = for_host(host, defaults), of_session(host, session)
    picked: Values = {"profile": run.strip().lower()} if run and run.strip() else {}
    name = str((usual | picked | own).get("profile", "off"))
    known = *PROFILE.words, *profiles_in(defaults)
    chosen = profiles.thrifty(host, usual) if name == THRIFTY else for_host(host, defaults, name)
    if usual.get("paused"):  # `pause` has to hold, whatever profile was saved
        chosen.pop("paused", None)
    stacked = {"defaults": usual, f"profile {name}": chosen, "environment": picked, "session": own}

    values: Values = {}
    layers: dict[str, str] = {}
    spellings: dict[object, str] = {}
    for layer, given in stacked.items():
        for key, value in given.items():
            key = spellings.setdefault(key_of(key).place, key)
            values[key], layers[key] = value, layer

    values, restrictions = built_in(host) | values, for_host(host, project)
    in_force = _narrowed(host, values, layers, restrictions, ())
    if profiles_in(project):
        in_force.ignored.append("[profiles] is ignored: a project can only tighten.")
    if name not in known:
        missing = f"There is no profile {name[:80]}.{nearest(name, known)}"
        in_force.problems.append(missing)
        if layers["profile"] == "environment":  # nobody may be watching, and it may hold a budget
            in_force.refusal = f"{PROFILE_VARIABLE} is wrong. {missing}"
    if problems and layers.get("profile") == "environment":
        in_force.refusal = f"The profile {name[:80]} may be incomplete. {problems[0]}"
    return profiles.observing(in_force) if name == OBSERVE else in_force


def _narrowed(
    host: Host, values: Values, layers: dict[str, str], project: Values, patterns: tuple[str, ...]
) -> InForce:
    """For a type that matches these patterns, the most specific last."""
    narrow = None if patterns else partial(_narrowed, host, values, layers, project)
    values, layers, set_for = dict(values), dict(layers), dict[str, str]()
    for pattern in patterns:
        for name, key in _of_type(values, pattern).items():
            general, own = values[name], values[key]
            if (
                isinstance(general, list)
                and isinstance(own, list)
                and named(name, host).project == ADD
            ):
                own = general + own
            values[name] = own
            layers[name], set_for[name] = layers[key], pattern

    family = default_family(host, values)
    is_own = family in set_for or layers.get(family) == "session" != layers.get("defaultModel")
    if values.get(family) is False and is_own and "defaultModel" not in set_for:
        # The default has come to be a model that this session or type had turned off.
        on = (alias for alias in Catalogue(host, Environment()).nearest_to(family) if values[alias])
        values["defaultModel"] = next(on, values["defaultModel"])
        layers["defaultModel"] = layers[family]

    for family in profiles.cheaper_families(host, str(values["defaultModel"])):
        if (
            values["profile"] == THRIFTY
            and family not in set_for
            and layers.get(family) != "session"
        ):
            values[family], layers[family] = True, f"profile {THRIFTY}"

    restricted = Restricted(host, values, layers)
    restricted.by(project)
    for pattern in patterns:
        restricted.by({name: project[key] for name, key in _of_type(project, pattern).items()})
    in_force = InForce(host, restricted.values, restricted.layers, narrow)
    in_force.ignored, in_force.wishes = restricted.ignored, restricted.wishes
    in_force.set_for = {k: v for k, v in set_for.items() if restricted.layers[k] != "project"}
    return in_force


def _of_type(values: Values, pattern: str) -> dict[str, str]:
    """By a setting's name, its key for this pattern."""
    keys = ((key_of(text), text) for text in values if ":" in text)
    own = ((key.name, text) for key, text in keys if key.type.lower() == pattern.lower())
    return {name: text for name, text in own if is_overlaid(name)}


def check_change(host: Host, current: Values, changes: Values, *, for_a_type: bool = False) -> None:
    """Refuses a change that would leave the default model turned off."""
    after = built_in(host) | current | changes
    default = default_family(host, after)
    if after.get(default, True):
        return
    if "defaultModel" in changes:
        model = "it" if default == after["defaultModel"] else after["defaultModel"]
        raise Refusal(f"{default} is off, so {model} cannot be the default. First: {default} on")
    if default in changes and not (for_a_type and any(after[alias] for alias in host.aliases)):
        raise Refusal(f"{default} is the default model. First choose another defaultModel.")
