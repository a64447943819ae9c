"""Messages as bytes: a four-byte big-endian length, then that much msgpack."""

from collections.abc import Iterator

import msgspec

HEADER = 4
MAX_REQUEST = 1 << 20
MAX_REPLY = 16 << 20

_encode = msgspec.msgpack.Encoder().encode


class FrameTooLarge(ValueError):
    pass


def frame(message: object) -> bytes:
    body = _encode(message)
    return len(body).to_bytes(HEADER) + body


class FrameReader:
    """Cuts a byte stream into frames, however it was chunked."""

    def __init__(self, limit: int) -> None:
        self._limit = limit
        self._buffer = bytearray()

    @property
    def mid_frame(self) -> bool:
        return bool(self._buffer)

    def feed(self, data: bytes) -> Iterator[bytearray]:
        buffer = self._buffer
        buffer += data
        while len(buffer) >= HEADER:
            size = int.from_bytes(buffer[:HEADER])
            if size > self._limit:
                raise FrameTooLarge(f"a frame of {size} bytes is over the limit of {self._limit}")
            if len(buffer) < HEADER + size:
                return
            body = buffer[HEADER : HEADER + size]
            del buffer[: HEADER + size]
            yield body
