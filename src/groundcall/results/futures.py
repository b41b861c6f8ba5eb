"""Results whose work is still on its way, or has not begun."""

import asyncio
import inspect
from concurrent.futures import Future
from typing import Any

from groundcall.results.objects import PLAIN_TYPES
from groundcall.results.responses import load_async_body


def is_unfinished(result: Any) -> bool:
    """Whether this stands for a result to come: an awaitable, or a future of asyncio or of a thread pool."""
    return type(result) not in PLAIN_TYPES and (inspect.isawaitable(result) or isinstance(result, Future))


def is_lazy(value: Any) -> bool:
    """Whether its work is done only as it is consumed. A database's cursor has done its work."""
    return (
        inspect.isgenerator(value) or isinstance(value, map | filter) or type(value).__module__ == "itertools"
    )


def is_statement(value: Any) -> bool:
    """Whether it is a statement or a query of SQLAlchemy, which does nothing until it is executed."""
    return hasattr(type(value), "supports_execution") and hasattr(type(value), "is_dml")


async def finished(result: Any) -> Any:
    """Wait, without blocking the loop, until `result` is no longer unfinished. Raises what it raises.

    If it ends as an async client's HTTP response, its body is fetched too: nothing can await it later.
    """
    while is_unfinished(result):
        awaited = result
        result = await (asyncio.wrap_future(awaited) if isinstance(awaited, Future) else awaited)
        if result is awaited:  # Some clients' objects are awaitable, and give themselves.
            break
    await load_async_body(result)
    return result
