"""A home as full of agent types and skills as a collector's."""

import pydoc_data.topics
import random
import re

_WORDS = re.findall(r"\b[a-z]{3,}\b", " ".join(pydoc_data.topics.topics.values()))


def crowd(home, types=200, skills=100):
    """Half are the user's and half are in two plugins. Returns the flags, and the types' names."""
    rng, names = random.Random(types), []
    roots = [(str(home.path / ".claude"), "")] * 2 + [("kit", "kit:"), ("tools", "tools:")]

    def words(least, most):
        at = rng.randrange(len(_WORDS) - most)
        return " ".join(_WORDS[at : at + rng.randint(least, most)])

    for number in range(types + skills):
        name, (root, prefix) = f"{words(2, 2).replace(' ', '-')}-{number}", rng.choice(roots)
        if number < types:
            home.define_agent(name, root, description=words(10, 45))
            names.append(prefix + name)
        else:
            home.define_skill(name, words(100, 400), root, description=words(10, 45))
    return (*home.define_plugin("kit"), *home.define_plugin("tools")), names
