"""The command line, and the blocking connection that every client uses. No trio or structlog."""
