"""A plugin's long-lived child: JSON lines on its pipes, msgpack on the daemon's socket."""

from .loop import main

__all__ = ["main"]
