"""A user's function, sync or async, that asks for its inputs by parameter name."""

import difflib
import inspect
from collections.abc import Callable, Collection, Mapping
from typing import Any

from groundcall.core.blocking import in_thread
from groundcall.core.errors import DeclarationError

_Parameter = inspect.Parameter


def is_async(function: Callable[..., Any]) -> bool:
    return inspect.iscoroutinefunction(function) or inspect.iscoroutinefunction(type(function).__call__)


async def call_with(function: Callable[..., Any], argument: object) -> Any:
    """Call a sync or async function of one argument, without blocking the event loop."""
    result = function(argument) if is_async(function) else await in_thread(lambda: function(argument))
    return await result if inspect.isawaitable(result) else result


class Hook:
    def __init__(self, role: str, function: Callable[..., Any], *, first: str = "value") -> None:
        """`first` is what a positional-only parameter gets, as in `find=orders_by_id.get`."""
        if not callable(function):
            raise DeclarationError(f"{role} must be a function, not {function!r}.")
        self.role = role
        self.function = function
        self._is_async = is_async(function)
        parameters = list(inspect.signature(function).parameters.values())
        named = [
            p for p in parameters if p.kind in (_Parameter.POSITIONAL_OR_KEYWORD, _Parameter.KEYWORD_ONLY)
        ]
        self._positional = (first,) if parameters and parameters[0].kind is _Parameter.POSITIONAL_ONLY else ()
        self._takes_all = any(p.kind is _Parameter.VAR_KEYWORD for p in parameters)
        self._required = {p.name for p in named if p.default is _Parameter.empty}
        self.names = tuple(p.name for p in named)

    def require(self, available: Collection[str], owner: str) -> None:
        """Refuse at declaration a parameter that nothing would fill."""
        for name in sorted({*self._required, *self._positional} - set(available)):
            close = difflib.get_close_matches(name, list(available), n=1)
            advice = f"Did you mean '{close[0]}'?" if close else f"It can ask for: {', '.join(available)}."
            raise DeclarationError(f"{owner}: {self.role} asks for '{name}', which matches nothing. {advice}")

    async def __call__(
        self, values: Mapping[str, Any], then: Callable[[Any], Any] = lambda found: found
    ) -> Any:
        """`then` runs in a sync hook's own thread, where a lazy query or ORM attribute may still block."""
        args = [values[name] for name in self._positional]
        kwargs = {name: values.get(name) for name in self.names if name in values or name in self._required}
        if self._takes_all:
            kwargs = {**values, **kwargs}
        if self._is_async:
            return then(await self.function(*args, **kwargs))

        def run() -> tuple[bool, Any]:
            result = self.function(*args, **kwargs)
            return (True, result) if inspect.isawaitable(result) else (False, then(result))

        awaitable, result = await in_thread(run)
        return then(await result) if awaitable else result
