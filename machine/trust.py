"""Keeps other users out: both ends check the socket's folder and who is at the other end."""

import os
import socket
import stat
import sys

from ..schemas.errors import Refusal


class Untrusted(Refusal):
    pass


def check_private(folder: str) -> None:
    found = os.lstat(folder)
    if not stat.S_ISDIR(found.st_mode) or found.st_uid != os.geteuid():
        raise Untrusted(f"{folder} is not a folder of your own. Remove it.")
    if found.st_mode & 0o077:
        raise Untrusted(f"{folder} is open to other users. Run chmod 700 on it.")


def make_private(folder: str) -> None:
    os.makedirs(folder, mode=0o700, exist_ok=True)
    check_private(folder)


def check_peer(connection: socket.socket) -> int | None:
    """Returns its pid as this process sees it, where the system says."""
    # Linux's ucred and the BSDs' xucred both hold the uid in their second word.
    if sys.platform == "linux":
        credentials = connection.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, 12)
    else:
        credentials = connection.getsockopt(0, socket.LOCAL_PEERCRED, 76)
    uid = int.from_bytes(credentials[4:8], sys.byteorder)
    if uid != os.geteuid():
        raise Untrusted(f"The other end of the socket belongs to user {uid}, not to you.")
    return (sys.platform == "linux" and int.from_bytes(credentials[:4], sys.byteorder)) or None
