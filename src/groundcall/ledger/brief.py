"""A job so short that handing it to a thread would cost more than the job does.

The event loop runs it, provided that nothing makes the loop wait. At the first sign of anything else it is
rolled back and left to a thread, like any other job. So this changes what a job costs, and not what it does.
"""

from collections.abc import Callable, Collection
from contextlib import AbstractContextManager
from typing import Generic, NamedTuple, TypeVar

import msgspec

from groundcall.ledger.transaction import Job, Transaction

T = TypeVar("T")

Begin = Callable[[bool], AbstractContextManager[Transaction]]
"""Begins a write. Its argument says whether the commit is durable."""


class Brief(msgspec.Struct, Generic[T], frozen=True):
    job: Job[T]
    about: Collection[str]
    """Names the conversation and the locks that it uses. Jobs that have none in common may share a commit.

    That includes the locks that it lets go, unless it does so last: the others see each step at once.
    """
    durable: bool = False
    idempotent: bool = False
    after_commit: Callable[[], object] | None = None
    """Called even if the task that waits for it is cancelled."""

    def committed(self, result: T) -> "Done[T]":
        if self.after_commit:
            self.after_commit()
        return Done(result)


class Done(NamedTuple, Generic[T]):
    """A job that has been committed."""

    result: T


class NeedsThread(Exception):
    """What a job has come to cannot be done on an event loop."""


class InDoubt(Exception):
    """A commit raised, and may have landed. Its argument is that error."""
