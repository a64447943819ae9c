"""Adds to the mod's messages about skills what only the skills' files tell."""

import os

from ..machine import skill_files
from ..schemas import messages as m
from . import host


def complete(message: m.Catalog | m.Skill | m.Inline, cwd: str) -> None:
    if isinstance(message, m.Skill) and not message.folder:
        return
    found = skill_files.find(cwd, host.flags())
    match message:
        case m.Catalog():
            known = set(message.skills)
            renamed = (each for each in found if each.title in known and each.name not in known)
            message.aliases = {each.name: each.title for each in renamed}
        case m.Skill():
            folder = os.path.realpath(message.folder or "")
            there = (each.name for each in found if os.path.realpath(each.folder) == folder)
            message.name = next(there, message.name)
        case m.Inline():
            message.skills = [each.title for each in found if each.holds(message.command)]
            message.command = ""  # the daemon has no need of it
