"""What runs inside Claude Code: the mod, its relay, and the settings hook."""
