"""A user's function, sync or async, that asks for its inputs by parameter name."""

import difflib
import functools
import inspect
from collections.abc import Callable, Collection, Mapping
from typing import Any

from groundcall.core.blocking import in_thread
from groundcall.core.errors import DeclarationError

_Parameter = inspect.Parameter


def is_async(function: Callable[..., Any]) -> bool:
    return inspect.iscoroutinefunction(function) or inspect.iscoroutinefunction(type(function).__call__)


def parameters_of(function: Callable[..., Any]) -> dict[str, inspect.Parameter]:
    """Without those that `functools.partial` has fixed, which a model must neither see nor replace."""
    try:
        parameters = inspect.signature(function).parameters
    except ValueError:
        raise DeclarationError(f"The parameters of {function!r} cannot be read. Wrap it in a def.") from None
    fixed = function.keywords if isinstance(function, functools.partial) else {}
    return {name: parameter for name, parameter in parameters.items() if name not in fixed}


def names_around(function: Callable[..., Any]) -> dict[str, Any]:
    """What its postponed annotations can name: its module, under the block that is defining it."""
    defined = inspect.unwrap(getattr(function, "func", function))
    module = getattr(defined, "__globals__", None) or vars(inspect.getmodule(defined) or inspect)
    code = getattr(defined, "__code__", object())
    frame = inspect.currentframe()
    while frame and not (frame.f_globals is module and code in frame.f_code.co_consts):
        frame = frame.f_back
    return {**module, **(frame.f_locals if frame else {})}


def require_plain(role: str, function: Any) -> None:
    """Refuse what is not a sync function of one argument. A coroutine would be taken for its answer."""
    try:
        is_plain = callable(function) and not is_async(function) and bool(inspect.signature(function).bind(0))
    except TypeError:
        is_plain = False
    except ValueError:  # A builtin such as `str` has no signature.
        is_plain = True
    if not is_plain:
        raise DeclarationError(f"{role} must be a sync function of one argument, not {function!r}.")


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
        parameters = list(parameters_of(function).values())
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
