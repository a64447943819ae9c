"""All wording and layout, for the terminal and for the hosts, as pure functions."""
