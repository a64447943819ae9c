"""Where Claude Code keeps an account, and where we keep its plugin."""

import os

from ...machine import paths


def claude_dir() -> str:
    return os.environ.get("CLAUDE_CONFIG_DIR") or os.path.expanduser("~/.claude")


def plugin_dir() -> str:
    return f"{paths.data_dir()}/plugin"
