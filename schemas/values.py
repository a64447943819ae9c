"""The kinds of value that settings take. Each reads a typed word and a TOML value alike."""

import re
from collections.abc import Callable, Iterable
from functools import partial
from typing import NamedTuple, TypeVar, cast

from .base import MAX_AMOUNT, MAX_NUMBER
from .errors import UsageError, unknown
from .hosts import HOSTS, Host

Value = bool | int | str | list[str] | dict[str, str]
Values = dict[str, Value]
T = TypeVar("T")

THRIFTY, OBSERVE = "thrifty", "observe"
PARENT = "parent"
MAX_NAME = 256
MAX_ITEMS = 2000
MAX_PATTERNS = 200
MAX_SETS = 50
_PRICED = ("input", "output", "cacheRead", "cacheWrite")
_EMPTY = ("none", "off")
_NO_MODELS = (*_EMPTY, "inherit", "on", "true", "false", "yes", "no", "deny", "default", "parent")


class Kind(NamedTuple):
    syntax: str
    read: Callable[[object], Value]
    words: tuple[str, ...] = ()
    """What completion and menus offer."""
    closed: bool = False
    """Whether `words` is all that it takes."""
    is_model: bool = False
    """It names a model, or can."""


def fold(word: str) -> str:
    """The spelling under which `offAction`, `off-action` and `OFF_ACTION` are one word."""
    return word.strip().lower().replace("-", "").replace("_", "")


def is_pattern(entry: str) -> bool:
    return "*" in entry or "?" in entry or "[" in entry


def show(value: Value) -> str:
    """A value as the user would type it."""
    if isinstance(value, bool):
        return "on" if value else "off"
    if isinstance(value, dict):
        rules = (_escape(pattern, ",=") + "=" + _escape(rule) for pattern, rule in value.items())
        return ", ".join(rules) or "none"
    if isinstance(value, list):
        text = ", ".join(map(_escape, value))
        return f"{text}," if text.lower() in _EMPTY else text or "none"
    return str(value)


def _escape(text: str, separators: str = ",") -> str:
    return re.sub(rf"[{separators}]|\\(?=[\\,=]|$)", r"\\\g<0>", text)


def _unescape(text: str) -> str:
    return re.sub(r"\\([\\,=])", r"\1", text)


def _split(text: str, separator: str) -> list[str]:
    """At each separator that has no backslash before it. The pieces are still escaped."""
    return re.findall(rf"(?:\\[\\,=]|[^{separator}])+", text)


def _text(raw: object) -> str:
    if not isinstance(raw, str | int | float):
        raise UsageError("Expected a single value.")
    if isinstance(raw, int) and abs(raw) > MAX_NUMBER:
        raise UsageError(f"A number is at most {MAX_NUMBER:,}.")
    return show(raw) if isinstance(raw, bool) else str(raw).strip()


def pick(raw: object, options: Iterable[str], what: str = "an option") -> str:
    word = _text(raw)
    for option in options:
        if fold(option) == fold(word):
            return option
    raise unknown(what, word, options)


def host_named(word: str) -> Host | None:
    spelled = fold(word).replace(" ", "")
    names = ((host, (host.word, host.name, host.title.replace(" ", ""))) for host in HOSTS.values())
    return next((host for host, each in names if spelled in map(fold, each)), None)


def read_host(word: str) -> Host:
    if host := host_named(word):
        return host
    raise unknown("a host", word, (host.word for host in HOSTS.values()))


def efforts_of(host: Host) -> tuple[str, ...]:
    return "inherit", *host.levels


def read_level(raw: object, host: Host, other: str = "") -> str:
    word, valid = fold(_text(raw)), (*filter(None, [other]), *host.levels)
    if word not in map(fold, valid):
        if ours := dict(host.level_spellings).get(word):
            raise UsageError(f"{word} could mean two things. Say {ours}, or inherit.")
        for its in (each for each in HOSTS.values() if word in map(fold, each.levels)):
            raise UsageError(f"Only {its.title} has that effort: add --host {its.word}.")
    return pick(raw, valid, "an effort")


def read_switch(raw: object) -> bool:
    word = _text(raw)
    return pick({"true": "on", "false": "off"}.get(word.lower(), word), ("on", "off")) == "on"


def read_name(raw: object) -> str:
    name = _text(raw)
    if not 0 < len(name) <= MAX_NAME:
        raise UsageError(f"A name takes 1 to {MAX_NAME} characters.")
    return name


def _is_typo(word: str, meant: Iterable[str]) -> bool:
    from difflib import get_close_matches

    is_shuffled = any(sorted(word) == sorted(each) for each in meant)
    return is_shuffled or bool(get_close_matches(word, list(meant), cutoff=0.75))


def read_model(raw: object, host: Host, others: Iterable[str] = ()) -> str:
    """An alias, one of `others`, or any id but a word of ours or a near miss of one."""
    word, known = read_name(raw), (*host.aliases, *others)
    if word in known:
        return word
    plain = fold(word)
    if any(letter.isspace() or not letter.isprintable() for letter in word):
        raise UsageError(f"{word[:80]!r} is not one model: an id holds no spaces.")
    bare = plain.rstrip(".,;!")
    is_list = all(part in known for part in plain.split(",") if part)
    is_ours = plain in _NO_MODELS or plain in map(fold, host.levels)
    if is_list or is_ours or (bare.isalpha() and _is_typo(bare, known)):
        return pick(word, known, "a model alias or a full model id")
    is_makers = word.lower().startswith((host.id_prefix, *(f"{name}[" for name in host.aliases)))
    return word.lower() if is_makers else word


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


def _read_minutes(raw: object) -> Value:
    """Here `m` is no million."""
    match = re.fullmatch(r"(.*\d) ?(?:(h|hours?)|m|mins?|minutes?)", _text(raw)[:40].lower())
    return (
        min(read_number(match[1]) * (60 if match[2] else 1), MAX_NUMBER)
        if match
        else _read_limit(raw)
    )


def _read_percent(raw: object) -> Value:
    percent = _read_limit(_text(raw).removesuffix("%"))
    if isinstance(percent, int) and percent > 100:
        raise UsageError(f"{percent} is over 100 percent.")
    return percent


def _read_dollars(raw: object) -> float:
    word = f"{raw:.6f}" if isinstance(raw, float) else _text(raw)[:40]
    digits = r"(?:\d+|[1-9]\d{0,2}(?:,\d{3})+)(?:\.\d{0,6})?|\.\d{1,6}"
    match = re.fullmatch(rf"(?:\$|usd)? ?({digits}) ?(?:\$|usd)?", word.lower(), re.ASCII)
    if match and (dollars := float(match[1].replace(",", ""))) <= MAX_AMOUNT:
        return dollars
    raise UsageError(f"{word[:40]!r} is not an amount of dollars, such as 5, 0.50 or '$5'.")


def _plain(number: float) -> str:
    return f"{number:.6f}".rstrip("0").removesuffix(".")


def _read_cost(raw: object) -> Value:
    """Kept as text, as no value of the first release is a fraction."""
    if fold(_text(raw)) in ("off", "none"):
        return "off"
    if not (dollars := _read_dollars(raw)):
        raise UsageError("A limit has to be above zero. `off` lifts it, and `pause` stops spawns.")
    return "$" + re.sub(r"\.\d$", r"\g<0>0", _plain(dollars))


def amount_of(value: Value) -> float | None:
    """The number in a limit."""
    if isinstance(value, str) and value.startswith("$"):
        return float(value[1:])
    return value if isinstance(value, int) else None


def read_price(raw: object) -> list[float]:
    """Dollars for a million tokens of each kind. Cached ones cost as input unless given."""
    if isinstance(raw, dict):
        given = {pick(k, _PRICED, "a price"): v for k, v in cast("dict[str, object]", raw).items()}
    else:
        parts = _text(raw).split("/", maxsplit=len(_PRICED) - 1)
        given = dict(zip(_PRICED, parts, strict=False))
    if not {"input", "output"} <= given.keys():
        raise UsageError("A price needs input and output, in dollars a million tokens, as in 3/15.")
    return [_read_dollars(given.get(kind, given["input"])) for kind in _PRICED]


def _bounded(items: list[T]) -> list[T]:
    if len(items) > MAX_ITEMS:
        raise UsageError(f"A list takes at most {MAX_ITEMS} entries.")
    return items


def _typed_items(raw: object) -> list[str]:
    text = _text(raw)
    return [] if text.lower() in _EMPTY else [item for item in _split(text, ",") if item.strip()]


def _items(raw: object) -> list[str]:
    if isinstance(raw, list):
        return list(filter(None, map(_text, _bounded(cast("list[object]", raw)))))
    return [_unescape(item).strip() for item in _bounded(_typed_items(raw))]


def read_names(raw: object) -> list[str]:
    names = list({name.lower(): name for name in map(read_name, _items(raw))}.values())
    if sum(map(is_pattern, names)) > MAX_PATTERNS:  # each is tried on every name
        raise UsageError(f"A list takes at most {MAX_PATTERNS} patterns.")
    if sum(name.count("[") for name in names) > MAX_SETS:  # a wide one is slow to compile
        raise UsageError(f"A list's patterns take at most {MAX_SETS} [sets] in all.")
    return names


def _read_listing(raw: object) -> Value:
    words = "on", "off", "true", "false", "none"
    if not isinstance(raw, list | dict) and fold(_text(raw)) in words:
        return "on" if fold(_text(raw)) in ("on", "true") else "off"
    names = read_names(cast("object", raw))
    if isinstance(raw, str) and fold(raw) in ("of", "no", "yes", "all"):
        raise unknown("on, off or a list of names", raw, ("on", "off"))
    return (
        _read_listing(names[0]) if len(names) == 1 and fold(names[0]) in words else names or "off"
    )


def read_profile(raw: object) -> str:
    name = _text(raw).lower()
    if name in ("save", "delete", "on") or not re.fullmatch(r"[a-z0-9][a-z0-9_-]{0,63}", name):
        raise UsageError(
            f"{name[:80]!r} cannot name a profile. Use letters, digits, - and _, "
            "and not save, delete or on."
        )
    return "off" if name == "none" else name


def _read_models(raw: object, host: Host) -> list[str]:
    words = (word for item in _items(raw) for word in item.split())
    return list(dict.fromkeys(read_model(word, host) for word in _bounded(list(words))))


class Rule(NamedTuple):
    """What it leaves out is settled as if it did not match."""

    model: str | None
    effort: str | None

    def __str__(self) -> str:
        return " ".join(filter(None, self))


def read_rule(raw: object, host: Host) -> Rule:
    """`MODEL`, `EFFORT` or `MODEL EFFORT`, given in either order."""

    def read(word: str) -> str:
        if fold(word) in dict(host.level_spellings):
            return read_level(word, host)
        return read_model(word, host, efforts_of(host))

    words = list(map(read, _text(raw).split(maxsplit=2)))
    efforts = [word for word in words if word in efforts_of(host)]
    models = [word for word in words if word not in efforts]
    if not words or len(efforts) > 1 or len(models) > 1:
        raise UsageError("A rule takes a model, an effort, or one of each.")
    return Rule(next(iter(models), None), next(iter(efforts), None))


def _pairs(raw: object) -> list[tuple[str, object]]:
    if isinstance(raw, dict):
        return _bounded(list(cast("dict[str, object]", raw).items()))
    keyed = [(item, (_split(item, "=") or [""])[0]) for item in _bounded(_typed_items(raw))]
    return [(_unescape(key), _unescape(item[len(key) + 1 :])) for item, key in keyed]


def _read_rules(raw: object, host: Host) -> dict[str, str]:
    return {read_name(pattern): str(read_rule(rule, host)) for pattern, rule in _pairs(raw)}


def _read_prices(raw: object) -> dict[str, str]:
    pairs = _pairs(raw)
    return {read_name(id).lower(): "/".join(map(_plain, read_price(each))) for id, each in pairs}


def choice(*options: str) -> Kind:
    return Kind(", ".join(options), partial(pick, options=options), options, closed=True)


def level_or(word: str, host: Host) -> Kind:
    words = word, *host.levels
    return Kind(", ".join(words), partial(read_level, host=host, other=word), words, closed=True)


def model(host: Host, *words: str) -> Kind:
    read = partial(read_model, host=host, others=words)
    return Kind(", ".join((*words, "MODEL")), read, (*words, *host.aliases), is_model=True)


def models(host: Host) -> Kind:
    read = partial(_read_models, host=host)
    return Kind("none, MODEL[,MODEL]", read, ("none", *host.aliases), is_model=True)


def rules(host: Host) -> Kind:
    return Kind("none, TYPE=RULE[,TYPE=RULE]", partial(_read_rules, host=host), ("none",))


SWITCH = Kind("on, off", read_switch, ("on", "off"), closed=True)
DAYS = Kind("N", read_days)
LIMIT = Kind("off, N", _read_limit, ("off",))
MINUTES = Kind("off, N", _read_minutes, ("off",))
PERCENT = Kind("off, 1-100", _read_percent, ("off",))
NAMES = Kind("none, NAME[,NAME]", read_names, ("none",))
MODEL_NAMES = Kind("none, MODEL[,MODEL]", read_names, ("none",), is_model=True)
COST = Kind("off, DOLLARS", _read_cost, ("off",))
PRICES = Kind("none, MODEL=IN/OUT[,MODEL=IN/OUT]", _read_prices, ("none",), is_model=True)
LISTING = Kind("on, off, NAME[,NAME]", _read_listing, ("on", "off"))
PROFILE = Kind("off, NAME", read_profile, ("off", THRIFTY, OBSERVE))
