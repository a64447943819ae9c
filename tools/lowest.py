"""Prints each dependency in pyproject.toml, pinned to the lowest version that it allows."""

import tomllib
from pathlib import Path

from packaging.requirements import Requirement

project = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text())["project"]
for requirement in map(Requirement, project["dependencies"]):
    (lowest,) = (each.version for each in requirement.specifier if each.operator == ">=")
    print(f"{requirement.name}=={lowest}")
