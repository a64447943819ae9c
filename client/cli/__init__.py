"""The `subagent-models` command."""

from .main import main

__all__ = ["main"]
