"""Ways to see which model a subagent was started on, and which one `explain` foretold."""

import json
import re

SEARCH = "WebSearch"


def searching(tag):
    """A script whose web search is a request with this tag."""
    return [("ToolSearch", {"query": f"select:{SEARCH}"}), (SEARCH, {"query": f"[[{tag}]]"})]


def told(api, tag):
    """The family that a subagent is told it is, which a move after its spawn does not change."""
    said = re.search(
        r"powered by the model (?:named |claude-)?(\w+)", json.dumps(api.of(tag)[0].body)
    )
    return said[1].lower()


def explain(home, *words, **options):
    said = home.cli("explain", "--parent", "fable", *words, **options)
    return re.match(r"Runs on (.*) at ", said)[1]


def debug_log(home):
    return "".join(log.read_text(errors="replace") for log in home.path.glob("debug-*.log"))
