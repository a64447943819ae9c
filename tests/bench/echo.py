"""The baselines: `server PATH` echoes frames with trio, and `child PATH` passes lines to it."""

import os
import socket
import sys


def server(path):
    import trio

    from subagent_models.schemas.framing import MAX_REQUEST, FrameReader

    async def echo(stream):
        frames = FrameReader(MAX_REQUEST)
        async for data in stream:
            for body in frames.feed(data):
                await stream.send_all(len(body).to_bytes(4) + body)

    async def serve():
        listener = trio.socket.socket(socket.AF_UNIX)
        await listener.bind(path)
        listener.listen(1024)
        print("ready", flush=True)
        await trio.serve_listeners(echo, [trio.SocketListener(listener)])

    trio.run(serve)


def child(path):
    with socket.socket(socket.AF_UNIX) as connection:
        connection.connect(path)
        while line := os.read(0, 1 << 16):
            connection.sendall(len(line).to_bytes(4) + line)
            os.write(1, connection.recv(1 << 16)[4:])


{"server": server, "child": child}[sys.argv[1]](sys.argv[2])
