"""Putting the plugin into DeepSeek Harness, taking it out, and proving that it loads."""
