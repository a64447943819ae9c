"""What the daemon and its clients both need from the machine: paths, trust, the lock, files."""
