"""One DeepSeek Harness process. Its plugin sees all that a verdict needs, so nothing is added."""

from ...schemas.environment import Definition, Environment
from ...schemas.messages import Join, Spawn
from ...schemas.wire import Message

NOTES = ()


class HostProcess:
    environment = Environment()

    def take(self, note: object) -> list[Message]:
        return []

    def fill_in(self, message: Message) -> None:
        pass

    def place(self, joined: Join) -> Join:
        return joined


def of_relay() -> HostProcess:
    return HostProcess()


def of_shell(folder: str) -> HostProcess:
    return HostProcess()


def complete(spawn: Spawn, environment: Environment, folder: str) -> None:
    spawn.definition = Definition("inherit")
