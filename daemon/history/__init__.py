"""What has run: the log, usage and the names seen, written behind the verdicts."""
