"""Every decision, with no clock, file or socket, and no name of a host's."""
