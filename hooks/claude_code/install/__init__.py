"""Putting us into Claude Code's accounts, taking us out, and proving which is so."""
