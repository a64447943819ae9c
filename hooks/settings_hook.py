"""The address that `install --settings-hooks` writes into users' settings, so it cannot move."""

from .claude_code.settings_hook import main

__all__ = ["main"]
