"""Sockets: listening, and the life of one connection."""
