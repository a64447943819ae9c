"""One DeepSeek Harness process. Its plugin sees all that a verdict needs, so nothing is added."""

import os

from msgspec.structs import replace

from ...machine.whereabouts import profile_in
from ...schemas.environment import Definition, Environment
from ...schemas.hosts import DEEPSEEK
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
        return replace(joined, profile=profile_in(os.environ))


def of_relay() -> HostProcess:
    return HostProcess()


def of_shell(folder: str) -> HostProcess:
    return HostProcess()


def complete(spawn: Spawn, environment: Environment, folder: str) -> None:
    spawn.definition = Definition("inherit")


def agent_types(environment: Environment, folder: str) -> list[str]:
    return [DEEPSEEK.default_type, DEEPSEEK.fork_type, DEEPSEEK.workflow_type, *environment.types]
