"""A framework's own tool as a tool of the gate, with its function unchanged.

The gate knows only JSON arguments and a result. Such a function also takes its framework's context, returns
its framework's types and raises its framework's signals. So the adapter opens a `Visit` around each request.
If the gate lets the call run, the `Native` takes the context from the visit, and leaves in it what the
function returned or raised. The gate reads and records the plain result, and the adapter hands the original
back to the framework.
"""

import abc
import contextlib
import inspect
import re
from collections.abc import Awaitable, Collection, Iterator
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any

from groundcall.core.errors import DeclarationError, ToolError
from groundcall.core.jsontext import JsonObject
from groundcall.core.states import Status
from groundcall.ledger.records import Effect
from groundcall.results import finished, is_unfinished, read_result, without_credentials
from groundcall.results.responses import response_in
from groundcall.results.wording import may_have_worked
from groundcall.tools.parameters import Parameters, Vetted
from groundcall.tools.tool import Options, Tool

_BROKEN_EXCHANGE = re.compile("Timeout|Connect|Transport|Network|Protocol|ServerError|OperationalError")
"""In the names of the exceptions of HTTP clients and database drivers, which share no base class."""
_MAX_CAUSES = 20


@dataclass
class Visit:
    """One request on its way through the gate."""

    tool: Tool[..., Any] | None
    context: Any
    """What the framework gives to a tool."""
    has_returned: bool = False
    returned: Any = None
    raised: Exception | None = None
    """An error that the framework should handle as it always has. Never one of a write that may be done."""


_visit: ContextVar[Visit | None] = ContextVar("groundcall_visit", default=None)


@contextlib.contextmanager
def visiting(tool: Tool[..., Any] | None, context: Any) -> Iterator[Visit]:
    """Within the block, an adopted `tool` runs with this context of its framework."""
    visit = Visit(tool, context)
    token = _visit.set(visit)
    try:
        yield visit
    finally:
        _visit.reset(token)


class Native(abc.ABC):
    """How one framework's tools are run. `tool` is the framework's own object."""

    tool: Any
    takes_context: bool
    refusals: tuple[type[Exception], ...] = ()
    """The exceptions by which such a tool says that it did nothing, and that the model may try again."""

    @abc.abstractmethod
    def start(self, arguments: JsonObject, context: Any) -> Any:
        """Call the tool, in a thread. May return an awaitable. `context` is None outside a run."""

    @abc.abstractmethod
    def plain(self, returned: Any) -> Any:
        """The result in what the tool returned, without what is meant for the application alone."""

    def reword(self, refusal: Exception, text: str) -> None:
        """Change what the framework will tell the model of one of its `refusals`."""
        refusal.args = (text,)


class AdoptedTool(Tool[..., Any]):
    """What `adopt` returns. It goes into a `Gate` like any tool."""

    def __init__(
        self,
        native: Native,
        name: str,
        description: str,
        schema: JsonObject,
        effect: Effect,
        options: Options,
    ) -> None:
        def run(**arguments: Any) -> Any:
            return self._run(arguments)

        self.native = native
        self._signature = _NativeParameters(f"Tool '{name}'", run, schema)
        super().__init__(run, name, description, self._signature, effect, options)
        if self.worker_only and native.takes_context:
            raise DeclarationError(
                f"Tool '{name}' takes its framework's context, which no worker has. Leave out worker_only."
            )

    @property
    def lacks_context(self) -> bool:
        return self.native.takes_context and self._own_visit() is None

    def _own_visit(self) -> Visit | None:
        visit = _visit.get()
        return visit if visit and visit.tool is self else None

    def _run(self, arguments: JsonObject) -> Any:
        if self.lacks_context:
            raise ToolError(f"{self.name} can run only inside a run of its own framework.")
        visit = self._own_visit() or Visit(self, None)
        # This thread has its own copy of the variable. A call that the function makes is another request.
        _visit.set(None)
        with self._reading_errors(visit):
            returned = self.native.start(self._signature.without_defaults(arguments), visit.context)
        return self._finish(returned, visit) if is_unfinished(returned) else self._keep(returned, visit)

    async def _finish(self, work: Awaitable[Any], visit: Visit) -> Any:
        with visiting(None, None), self._reading_errors(visit):
            returned = await finished(work)
        return self._keep(returned, visit)

    def _keep(self, returned: Any, visit: Visit) -> Any:
        visit.has_returned, visit.returned = True, returned
        return self.native.plain(returned)

    @contextlib.contextmanager
    def _reading_errors(self, visit: Visit) -> Iterator[None]:
        try:
            yield
        except ToolError:
            raise
        except self.native.refusals as error:
            if self.is_write and _may_have_worked(error):
                raise
            safe = without_credentials(str(error))
            if safe != str(error):
                self.native.reword(error, safe)
            visit.raised = error
            raise ToolError(str(error)) from error
        except Exception as error:
            visit.raised = None if self.is_write else error
            raise


class _NativeParameters(Parameters):
    """Hooks, limits and approvers must see a default as the value that the function will get."""

    checks_formats = False  # The framework does, by pydantic's kinder rules.

    def convert(self, supplied: JsonObject, names: Collection[str], vetted: Vetted) -> dict[str, Any]:
        defaults = {name: value for name, value in self._defaults().items() if name in names}
        return defaults | super().convert(supplied, names, vetted)

    def without_defaults(self, arguments: JsonObject) -> JsonObject:
        """The function has its defaults already, and one such as `limit: int = None` would not validate."""
        defaults = self._defaults()
        return {
            name: value
            for name, value in arguments.items()
            if name not in defaults or value is not defaults[name]
        }

    def _defaults(self) -> JsonObject:
        return {
            name: member["default"]
            for name, member in self.schema.get("properties", {}).items()
            if isinstance(member, dict)
            and "default" in member
            and name not in self.schema.get("required", ())
        }


def native_of(tool: Tool[..., Any] | None) -> Any:
    """The framework's own object behind a tool, or None if it was not adopted."""
    return tool.native.tool if isinstance(tool, AdoptedTool) else None


def parameter_names(function: Any) -> list[str]:
    """Those that have names of their own, and so not `*args` or `**kwargs`."""
    variadic = (inspect.Parameter.VAR_POSITIONAL, inspect.Parameter.VAR_KEYWORD)
    parameters = inspect.signature(function).parameters
    return [name for name, parameter in parameters.items() if parameter.kind not in variadic]


def _may_have_worked(refusal: BaseException) -> bool:
    """`except TimeoutError: raise ModelRetry(...)` is common, and would repeat a payment that was made."""
    if may_have_worked(str(refusal)):
        return True
    cause: BaseException | None = refusal
    for _ in range(_MAX_CAUSES):
        cause = cause and (cause.__cause__ or cause.__context__)
        if cause is None:
            return False
        if _is_of_an_exchange(cause):
            return read_result({"error": cause}, is_write=True).status is not Status.FAILED
    return True


def _is_of_an_exchange(error: BaseException) -> bool:
    return (
        isinstance(error, OSError)
        or any(_BROKEN_EXCHANGE.search(kind.__name__) for kind in type(error).__mro__)
        or response_in(getattr(error, "response", None)) is not None
        or any(isinstance(getattr(error, name, None), int) for name in ("http_status", "status_code"))
    )
