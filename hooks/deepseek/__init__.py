"""DeepSeek Harness: its plugin with the web half, and its install and checks."""
