"""The real Claude Code, in a throw-away home, against a loopback stand-in for the API."""

from .api import READ, Api, Cut, Fail, Request, Torn, agent, resume, skill, workflow
from .home import CLAUDE, Home, until
from .terminal import Terminal

__all__ = [
    "CLAUDE",
    "READ",
    "Api",
    "Cut",
    "Fail",
    "Home",
    "Request",
    "Terminal",
    "Torn",
    "agent",
    "resume",
    "skill",
    "until",
    "workflow",
]
