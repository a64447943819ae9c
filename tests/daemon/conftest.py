import contextlib
import os
import shutil
import socket
import tempfile
from pathlib import Path
from types import SimpleNamespace

import pytest
import trio

from rig.peer import Peer
from subagent_models.daemon.server.listener import Listener
from subagent_models.daemon.state import State
from subagent_models.daemon.store.database import Store


@pytest.fixture
async def daemon(monkeypatch):
    """A daemon in this process. A test that calls `jump` also takes the `mock_clock` fixture."""
    root = Path(tempfile.mkdtemp(prefix="sm-"))
    monkeypatch.setattr(os, "environ", {"HOME": str(root)})
    store = Store(str(root / "state.db"))
    state, peers = State(store), []

    async def connect(session=None, **joined):
        peers.append(await Peer.open(str(root / "socket"), session, **joined))
        return peers[-1]

    async def jump(seconds):
        await trio.testing.wait_all_tasks_blocked(0.02)
        trio.lowlevel.current_clock().jump(seconds)
        await trio.testing.wait_all_tasks_blocked(0.02)

    with socket.socket(socket.AF_UNIX) as listener, contextlib.closing(store):
        listener.bind(str(root / "socket"))
        listener.listen(1024)
        async with trio.open_nursery() as tasks:
            tasks.start_soon(Listener(state).serve, listener)
            tasks.start_soon(state.run)
            config = root / ".config/subagent-models/config.toml"
            yield SimpleNamespace(state=state, connect=connect, jump=jump, root=root, config=config)
            tasks.cancel_scope.cancel()
    for peer in peers:
        peer.stream.socket.close()
    shutil.rmtree(root)
