"""What is stored as JSON. A name here is part of a format, whatever the code comes to call it."""

from typing import NamedTuple, TypeVar

import msgspec

from ...schemas.values import Value

T = TypeVar("T")


class Shape(msgspec.Struct, rename="camel", omit_defaults=True, gc=False):
    pass


class Reason(Shape):
    rule: str
    layer: str = "host"


class Origin(Shape):
    model: str | None = None
    inherited: bool = False
    dearest: str | None = None


class Finish(Shape):
    reason: Reason
    note: str
    notice: str
    since: float
    requests: int
    until: int | None = None
    cuts: bool = False
    is_over: bool = False


class Binding(Shape):
    id: str
    type: str
    model: str
    model_reason: Reason
    host_model: str
    host_effort: str | int | None = None
    effort: str | None = None
    effort_reason: Reason | None = None
    parent: str | None = None
    role: str | None = None
    asked_model: str | None = None
    asked_effort: str | int | None = None
    own_effort: str | None = None
    pinned: bool = False
    moved: bool = False
    origin: Origin = msgspec.field(default_factory=Origin)
    effective: str | None = None
    revision: int = 0
    needs_input: bool = False
    own_model: bool = False
    depth: int = 1
    workflow: str | None = None
    began: float = 0.0
    finish: Finish | None = None
    is_fitted: bool = False
    parent_model: str | None = None


class Run(Shape):
    began: float = 0.0
    requests: int = 0
    tokens: int = 0
    cost: float = 0.0
    unpriced: int = 0


class Agent(Shape):
    binding: Binding
    has_run: bool = False
    requests: int = 0
    tokens: int = 0
    cost: float = 0.0
    tried_effort: str | None = None
    sent_model: str | None = None
    sent_effort: str | int | None = None
    unpriced: int = 0
    run: Run = msgspec.field(default_factory=Run)


class Entry(Shape):
    """Also a line of `log --json`."""

    event: str
    key: str = ""
    time: float = 0.0
    session: str | None = None
    agent: str | None = None
    type: str | None = None
    asked_model: str | None = None
    asked_effort: str | int | None = None
    model: str | None = None
    effort: str | None = None
    served_model: str | None = None
    served_effort: str | int | None = None
    reason: Reason | None = None
    effort_reason: Reason | None = None
    differs: bool = False
    exception: bool = False
    offline: bool = False
    by: str | None = None
    text: str | None = None
    ending: str | None = None
    requests: int | None = None
    tokens: int | None = None
    cost: float | None = None
    unpriced: int = 0
    expected: bool = False


class Model(Shape):
    id: str
    name: str = ""
    provider_name: str = ""
    efforts: list[str] = []
    default_effort: str | None = None
    is_unlisted: bool = False


class Environment(Shape):
    """What a host that lists its models had when it last ran."""

    models: list[Model] = []
    types: list[str] = []


class Change(Shape):
    """Of a session's values, or else of the defaults. None stands for a key that is not there."""

    session: str | None
    before: dict[str, Value | None]
    after: dict[str, Value | None]


class SessionRow(NamedTuple):
    id: str
    cwd: str
    own: dict[str, object]
    spawned: int
    cost: float = 0.0
    host: str | None = None


def encode(record: object, shape: type[Shape]) -> bytes:
    return msgspec.json.encode(msgspec.convert(record, shape, from_attributes=True))


def decode(data: bytes | str, shape: type[Shape], into: type[T]) -> T:
    return msgspec.convert(msgspec.json.decode(data, type=shape), into, from_attributes=True)
