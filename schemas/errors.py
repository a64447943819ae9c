"""Failures that are the user's to read, and the exit status of each."""

from collections.abc import Iterable

NO_DAEMON = 3


class Refusal(Exception):
    """The request made sense but was not carried out."""

    status = 1


class UsageError(Refusal):
    """The words themselves are wrong."""

    status = 2


def nearest(word: str, valid: Iterable[str]) -> str:
    """A sentence that suggests the closest valid word, or nothing."""
    from difflib import get_close_matches

    spellings = {choice.lower(): choice for choice in valid}
    close = get_close_matches(word[:80].lower(), spellings, n=1, cutoff=0.55)
    return f" Did you mean {spellings[close[0]]}?" if close else ""


def unknown(what: str, word: str, valid: Iterable[str]) -> UsageError:
    choices = list(valid)
    listed = ", ".join(choices) or "none"
    return UsageError(f"{word[:80]!r} is not {what}.{nearest(word, choices)} Valid: {listed}.")
