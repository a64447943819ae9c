"""The kinds of value that settings take. Each reads a typed word and a TOML value alike."""

import re
from collections.abc import Callable, Iterable
from functools import partial
from typing import NamedTuple, cast

from .errors import UsageError, unknown

Value = bool | int | str | list[str] | dict[str, str]
Values = dict[str, Value]

FAMILIES = ("opus", "sonnet", "haiku", "fable")
LEVELS = ("low", "medium", "high", "xhigh", "max")
EFFORTS = ("inherit", *LEVELS)
MAX_NAME = 256
MAX_ITEMS = 2000
MAX_NUMBER = 10**15


class Kind(NamedTuple):
    syntax: str
    read: Callable[[object], Value]
    words: tuple[str, ...] = ()
    """What completion and menus offer."""
    closed: bool = False
    """Whether `words` is all that it takes."""


def fold(word: str) -> str:
    """The spelling under which `offAction`, `off-action` and `OFF_ACTION` are one word."""
    return word.strip().lower().replace("-", "").replace("_", "")


def show(value: Value) -> str:
    """A value as the user would type it."""
    if isinstance(value, bool):
        return "on" if value else "off"
    if isinstance(value, dict):
        value = [f"{pattern}={rule}" for pattern, rule in value.items()]
    if isinstance(value, list):
        return ", ".join(value) or "none"
    return str(value)


def _text(raw: object) -> str:
    if not isinstance(raw, str | int | float):
        raise UsageError("Expected a single value.")
    return show(raw) if isinstance(raw, bool) else str(raw).strip()


def pick(raw: object, options: Iterable[str], what: str = "an option") -> str:
    word = _text(raw)
    for option in options:
        if fold(option) == fold(word):
            return option
    raise unknown(what, word, options)


def read_switch(raw: object) -> bool:
    word = _text(raw)
    return pick({"true": "on", "false": "off"}.get(word.lower(), word), ("on", "off")) == "on"


def read_name(raw: object) -> str:
    name = _text(raw)
    if not 0 < len(name) <= MAX_NAME:
        raise UsageError(f"A name takes 1 to {MAX_NAME} characters.")
    return name


def read_model(raw: object, others: Iterable[str] = ()) -> str:
    """An alias, one of `others`, or a full id. A plain word is never an id, so typos are caught."""
    word = read_name(raw)
    if word.isalpha() or not re.fullmatch(r"[\w.:/@\[\]-]+", word):
        return pick(word, (*FAMILIES, *others), "a model alias or a full model id")
    is_anthropic = word.lower().startswith(("claude-", *(f"{name}[" for name in FAMILIES)))
    return word.lower() if is_anthropic else word


def read_number(raw: object, least: int = 1) -> int:
    word = _text(raw)[:40]
    digits = r"\d+|[1-9]\d{0,2}(?:[,_ ]\d{3})+"
    match = re.fullmatch(rf"({digits})(?:\.(\d{{1,2}}))? ?([kmb]?)", word.lower(), re.ASCII)
    if match:
        scale = 1000 ** ("", "k", "m", "b").index(match[3])
        cents = (int(re.sub(r"\D", "", match[1])) * 100 + int(f"{match[2] or '':0<2}")) * scale
        if cents % 100 == 0 and least <= cents // 100 <= MAX_NUMBER:
            return cents // 100
    raise UsageError(f"{word!r} is not a whole number from {least} up, such as 14, 200k or 5M.")


def read_days(raw: object) -> int:
    return read_number(_text(raw).lower().removesuffix("d"), least=0)


def _read_limit(raw: object) -> Value:
    return "off" if fold(_text(raw)) in ("off", "none") else read_number(raw)


def _read_percent(raw: object) -> Value:
    percent = _read_limit(_text(raw).removesuffix("%"))
    if isinstance(percent, int) and percent > 100:
        raise UsageError(f"{percent} is over 100 percent.")
    return percent


def _items(raw: object) -> list[str]:
    if isinstance(raw, list):
        items = [_text(item) for item in cast("list[object]", raw)]
    else:
        text = _text(raw)
        items = [] if text.lower() in ("none", "off") else text.split(",")
    if len(items) > MAX_ITEMS:
        raise UsageError(f"A list takes at most {MAX_ITEMS} entries.")
    return [item.strip() for item in items if item.strip()]


def _read_names(raw: object) -> list[str]:
    return list({name.lower(): name for name in map(read_name, _items(raw))}.values())


def _read_models(raw: object) -> list[str]:
    words = (word for item in _items(raw) for word in item.split())
    return list(dict.fromkeys(map(read_model, words)))


def read_rule(raw: object) -> str:
    """`MODEL`, `EFFORT` or `MODEL EFFORT`, given in either order."""
    words = [read_model(word, EFFORTS) for word in _text(raw).split()]
    efforts = [word for word in words if word in EFFORTS]
    models = [word for word in words if word not in EFFORTS]
    if not words or len(efforts) > 1 or len(models) > 1:
        raise UsageError("A rule takes a model, an effort, or one of each.")
    return " ".join(models + efforts)


def _read_rules(raw: object) -> dict[str, str]:
    if isinstance(raw, dict):
        pairs = list(cast("dict[str, object]", raw).items())
    else:
        pairs = [item.partition("=")[::2] for item in _items(raw)]
    if len(pairs) > MAX_ITEMS:
        raise UsageError(f"There can be at most {MAX_ITEMS} rules.")
    return {read_name(pattern): read_rule(rule) for pattern, rule in pairs}


def choice(*options: str) -> Kind:
    return Kind(", ".join(options), partial(pick, options=options), options, closed=True)


def model_or(word: str) -> Kind:
    return Kind(f"{word}, MODEL", partial(read_model, others=(word,)), (word, *FAMILIES))


SWITCH = Kind("on, off", read_switch, ("on", "off"), closed=True)
DAYS = Kind("N", read_days)
LIMIT = Kind("off, N", _read_limit, ("off",))
PERCENT = Kind("off, 1-100", _read_percent, ("off",))
NAMES = Kind("none, NAME[,NAME]", _read_names, ("none",))
MODELS = Kind("none, MODEL[,MODEL]", _read_models, ("none", *FAMILIES))
RULES = Kind("none, TYPE=RULE[,TYPE=RULE]", _read_rules, ("none",))
