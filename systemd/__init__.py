"""The unit files, shipped with the package."""
