"""What the daemon and its clients agree on: settings, grammar, messages and views. No I/O."""

VERSION = "0.3.0"
