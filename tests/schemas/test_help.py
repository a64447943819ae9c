"""The help, and what a typo is told."""

import re
import shlex

import pytest

from subagent_models.schemas import settings
from subagent_models.schemas.errors import UsageError
from subagent_models.schemas.grammar import SET, VERBS, parse
from subagent_models.schemas.help import EXAMPLES, help_text
from subagent_models.schemas.hosts import MAIN
from subagent_models.schemas.text import Page

WORDS = sorted({*(verb.name for verb in VERBS), *(row.name for row in settings.every())})


def test_the_overview_names_every_word_on_two_screens():
    lines = help_text().splitlines()
    assert len(lines) <= 48 and max(map(len, lines)) < 80
    assert not set(WORDS) - set(re.findall(r"[\w-]+", help_text()))


@pytest.mark.parametrize("word", [*WORDS, "--for", "--type", "--host"])
def test_each_word_has_its_own_short_help_whose_examples_are_valid(word):
    assert parse(["help", word]).arguments == [word]
    assert word.startswith(("-", "help")) or parse([word, "on", "--help"]) == parse(["help", word])
    lines = help_text(word.upper()).splitlines()
    assert lines[0].startswith(word) and len(lines) < 16 and max(map(len, lines)) < 80
    for example in map(parse, map(shlex.split, EXAMPLES[word])):
        if example.verb is SET and word != "profile":
            name, *value = example.arguments
            settings.named(name, example.host or MAIN).read(" ".join(value))


@pytest.mark.parametrize(
    ("typed", "guess"),
    [
        ("efort", "effort?"),
        ("stauts", "status?"),
        ("cost", " or "),
        ("banana", None),
        ("list", "Listing"),
    ],
)
def test_a_typo_gets_a_few_near_words_or_none(typed, guess):
    with pytest.raises(UsageError) as refusal:
        parse([typed])
    said = str(refusal.value)
    assert len(said) < 130 and (guess in said if guess else "Did you mean" not in said)


def test_a_table_fits_without_breaking_a_word():
    remark = " ".join(f"word{number}" for number in range(40))
    page = Page()
    page.table([("short", "on", remark), remark, ("n" * 30, "off", "x")], ("name", "", "why"))
    assert max(map(len, str(page).splitlines())) <= 80
    assert re.findall(r"word\d*", str(page)) == remark.split() * 2
