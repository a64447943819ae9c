"""A client of the socket for trio tests and benchmarks, which can pose as a relay."""

from collections import deque

import msgspec
import trio

from subagent_models.schemas import messages as m
from subagent_models.schemas.framing import MAX_REPLY, FrameReader, frame
from subagent_models.schemas.wire import Command, Reply

_decode = msgspec.msgpack.Decoder(m.Down).decode


class Peer:
    def __init__(self, stream):
        self.stream, self.updates = stream, deque(maxlen=20)
        self._frames, self._inbox = FrameReader(MAX_REPLY), deque()

    @classmethod
    async def open(cls, path, session=None, **joined):
        peer = cls(await trio.open_unix_socket(path))
        if session:
            await peer.ask(m.Join(session, **{"cwd": "/", **joined}), m.Sync())
        return peer

    async def send(self, *messages):
        await self.stream.send_all(b"".join(map(frame, messages)))

    async def receive(self):
        """The next message, or None once the daemon has hung up. Updates are acknowledged."""
        while not self._inbox:
            try:
                data = await self.stream.receive_some()
            except trio.BrokenResourceError:
                return None
            if not data:
                return None
            self._inbox += map(_decode, self._frames.feed(data))
        message = self._inbox.popleft()
        if isinstance(message, m.Update):
            self.updates.append(message)
            if message.serial:
                await self.send(m.Ack(message.serial))
        return message

    async def listen(self):
        while await self.receive():
            pass

    async def ask(self, *messages):
        await self.send(*messages)
        while isinstance(answer := await self.receive(), m.Update):
            pass
        return answer

    async def command(self, line, status=0):
        reply = await self.ask(Command(line=line))
        texts = [reply.text]
        while reply.more:
            texts.append((reply := await self.receive()).text)
        assert isinstance(reply, Reply) and reply.status == status, reply
        return "\n".join(filter(None, texts))

    async def start(self, id, type="general-purpose", model="claude-opus-5-6", **fields):
        """Takes a subagent through its spawn and first step, as the mod would."""
        verdict = await self.ask(m.Spawn(id, type, model, definition=m.Definition(), **fields))
        if verdict.deny or verdict.wait:
            return verdict
        model = verdict.model or model
        return await self.ask(m.Started(id, id, model), m.Step(id, model, "high", True, id))
