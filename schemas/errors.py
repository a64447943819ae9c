"""Failures that are the user's to read, and the exit status of each."""

from collections.abc import Iterable

NO_DAEMON = 3
_CLOSE = 0.74
_MOST_LISTED = 10


class Refusal(Exception):
    """The request made sense but was not carried out."""

    status = 1


class UsageError(Refusal):
    """The words themselves are wrong."""

    status = 2


def nearest(word: str, valid: Iterable[str]) -> str:
    """A sentence that suggests up to three valid words, or nothing if none is close."""
    from difflib import SequenceMatcher

    typed = word[:80].lower().strip("-")

    def closeness(choice: str) -> float:
        plain = choice.lower().strip("-")
        if sorted(plain) == sorted(typed):
            return 0.9
        matcher = SequenceMatcher(None, typed, plain)
        ratio = matcher.ratio() if matcher.quick_ratio() >= _CLOSE else 0
        is_part = (len(typed) >= 3 and typed in plain) or typed.startswith(f"{plain}-")
        return max(ratio, _CLOSE * is_part)

    scores = {choice: closeness(choice) for choice in valid}
    least = max(_CLOSE, max(scores.values(), default=0) - 0.1)
    close = sorted((each for each in scores if scores[each] >= least), key=lambda c: -scores[c])[:3]
    listed = " or ".join(filter(None, (", ".join(close[:-1]), *close[-1:])))
    return f" Did you mean {listed}?" if close else ""


def unknown(what: str, word: str, valid: Iterable[str]) -> UsageError:
    choices = list(valid)
    guess = nearest(word, choices)
    if len(choices) <= _MOST_LISTED:
        guess += f" Valid: {', '.join(choices) or 'none'}."
    return UsageError(f"{word[:80]!r} is not {what}.{guess or ' `help` lists them.'}")
