"""The SQLite store: its formats and every statement. Only `database` needs trio."""
