"""`install`, `uninstall` and `doctor`, for each host."""
