"""What runs inside a host: the relay that any can use, and a folder for each."""
