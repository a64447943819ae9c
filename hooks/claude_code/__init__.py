"""What Claude Code has been told about models and agent types, read where and as it reads."""
