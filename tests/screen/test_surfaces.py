"""The desktop, editor and mobile surfaces, which only the host's own test kit can stand in for."""

import shutil
from pathlib import Path

import msgspec

from rig import CLAUDE
from rig.peer import Peer
from subagent_models.schemas.messages import Catalog, Update


async def test_a_real_view_is_valid_on_every_surface(home):
    home.set("explain")
    peer = await Peer.open(str(home.state / "daemon.sock"), "s", draws=True)
    await peer.send(Catalog([f"kit:s{number:02}" for number in range(60)]))
    for line in ("view more", "view skills", "view unfold kit"):
        await peer.command(line)
    await peer.stream.aclose()
    update = msgspec.json.encode(Update(view=peer.updates[-1].view)).decode()

    home.write(tests := Path(home.plugin, "tests/update.ts"), f"export const UPDATE = {update}")
    shutil.copy(Path(__file__).with_name("surfaces.test.ts"), tests.parent)
    done = home.run(CLAUDE, "plugin", "test", home.plugin)
    assert done.returncode == 0 and "4 pass" in done.stdout + done.stderr, done.stdout + done.stderr
