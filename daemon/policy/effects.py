"""What the policy has decided should be recorded or passed on. It does neither itself."""

from typing import NamedTuple

from msgspec import Struct

from ...schemas.messages import Cooldown
from ...schemas.records import Agent, Entry, Tokens


class Spent(NamedTuple):
    type: str
    model: str
    agent: str = ""
    workflow: str = ""
    tokens: Tokens = Tokens()
    requests: int = 0
    is_first: bool = False
    cost: float = 0.0
    unpriced: int = 0
    price_move: int = 0
    """Below or above zero if we put this request on a cheaper or a dearer model than its last."""


class Effects(Struct):
    entries: list[Entry] = []
    changed: dict[str, Agent] = {}
    spent: list[Spent] = []
    cooling: dict[str, Cooldown] = {}
    seen: list[tuple[str, str, bool]] = []
    """The kind and name of an agent type or a skill, and whether it ran."""
    aliases: dict[str, str] = {}
    freed_slot: bool = False
