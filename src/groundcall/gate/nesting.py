"""Knowing that an agent is run from inside a tool, so that its prompt was written by a model."""

import contextlib
import contextvars
from collections.abc import Iterator

from groundcall.gate.facts import Caller

_outer: contextvars.ContextVar[Caller | None] = contextvars.ContextVar("groundcall_outer", default=None)


def outer_caller() -> Caller | None:
    """The caller of the tool that is running, if one is."""
    return _outer.get()


@contextlib.contextmanager
def inside_tool_of(caller: Caller) -> Iterator[None]:
    """Threads and tasks that start within the block inherit it."""
    token = _outer.set(caller)
    try:
        yield
    finally:
        _outer.reset(token)
