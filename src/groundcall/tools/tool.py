"""Declaring a tool. Every mistake that can be seen here is refused here."""

import functools
import graphlib
import inspect
import re
from collections.abc import Callable, Mapping
from datetime import timedelta
from decimal import Decimal
from typing import Any, Generic, ParamSpec, TypedDict, TypeVar, Unpack, get_args, overload

from groundcall.core.cached import cached_property
from groundcall.core.errors import DeclarationError
from groundcall.core.hooks import Hook, is_async, require_plain
from groundcall.core.jsontext import JsonObject, digest
from groundcall.grounding.annotation import Grounding
from groundcall.grounding.source import Mentioned, Source
from groundcall.ledger.records import Counter, Effect
from groundcall.schema import Validator
from groundcall.tools.docstrings import describe
from groundcall.tools.identifiers import Plan
from groundcall.tools.limit import Limit
from groundcall.tools.outline import Outline
from groundcall.tools.parameters import Parameters, TypedParameters, for_model
from groundcall.tools.rules import Conditions, Rule
from groundcall.wire.exchange import Definition

P = ParamSpec("P")
R = TypeVar("R")

_NAME = re.compile(r"[A-Za-z0-9_.-]{1,128}")


class Options(TypedDict, total=False):
    """The keyword arguments of `tool`, `Tool.from_schema` and `adopt`.

    A hook asks by name for any of the tool's arguments, and for `ctx`. `verify` may also ask for `result`.
    """

    ground: Mapping[str, Grounding]
    """Sources by argument path, such as `items[].id`. `"*"` covers every other identifier."""
    check: Conditions | None
    """Business rules, on resolved records: a function, a `Limit`, or a list of those.

    A function allows the call by returning None or True. It rejects it by raising `ToolError`, or by
    returning False or the reason as text. Any other value is a mistake, and stops the call.
    """
    confirm: bool | Conditions
    """Hold the call until the user has been shown it, and has clearly agreed."""
    describe: Callable[..., Any] | None
    """Gives the sentence that the user and the approver read, such as "Refund $129 to your card"."""
    needs_approval: bool | Conditions | None
    """Whether staff must approve. By default an irreversible call needs that, and no other.

    A function, here and in `confirm`, returns True or False. None asks, and any other value stops the call.
    """
    approvers: int | Callable[..., Any]
    """How many different people have to approve: a number, or a hook that gives one. One by default."""
    expires: timedelta
    """How long after the request an approval can still be given and used. Seven days by default."""
    verify: Callable[..., Any] | None
    """Reads the effect back. Anything but a true value makes the call `unknown`."""
    reconcile: Callable[..., Any] | None
    """For an `unknown` call: its result or True if it happened, False if it never will, else None."""
    is_error: Callable[[Any], object] | None
    """Whether a returned value means that nothing was done. It replaces the rules of docs/results.md.

    An answer such as `(False, why)` or "false" is unclear, and makes a write `unknown`. So does raising.
    """
    trusted: bool | None
    """What its results vouch for: whole values by default, prose too if True, and nothing if False."""
    repeatable: bool
    """The same call may run again after it has succeeded."""
    worker_only: bool
    """Only `resume_ready` executes it, so only a worker needs its credentials."""
    timeout: float | None
    """Seconds. A write that takes longer is `unknown`."""
    version: str
    """Raise it, as from "1" to "2", to void the approvals given so far."""


class Tool(Generic[P, R]):
    """A function that a model may ask for. Calling it directly goes around the gate."""

    def __init__(
        self,
        function: Callable[P, R],
        name: str,
        description: str,
        signature: Parameters,
        effect: Effect,
        options: Options,
    ) -> None:
        owner = f"Tool '{name}'"
        _refuse_bad_options(owner, name, effect, options)
        if inspect.isgeneratorfunction(function) or inspect.isasyncgenfunction(function):
            raise DeclarationError(f"{owner}: calling a generator would not run it. Return the result.")
        functools.update_wrapper(self, function, updated=())
        self.function = function
        self.name = name
        self.description = description
        self.effect = effect
        self.options = options
        self.signature = signature
        self.parameters: JsonObject = for_model(
            signature.schema, typed=isinstance(signature, TypedParameters)
        )
        self.definition = Definition(_wire_name(name), description, self.parameters)
        try:
            self.definition.compiled("openai")
            self.validator = Validator(signature.schema, formats=signature.checks_formats)
        except DeclarationError as error:
            raise DeclarationError(f"{owner}: {error}") from None
        self.plan = Plan(owner, signature.schema, options.get("ground", {}))
        self.identifiers = self.plan.identifiers

        self.sources = {each.source.name: each.source for each in self.identifiers if each.source}

        self.check = self._rule("check")
        self.confirm = self._rule("confirm")
        self.needs_approval = self._rule(
            "needs_approval", by_default=effect == "irreversible" or "approvers" in options
        )
        approvers = options.get("approvers", 1)
        self.approvers = approvers if isinstance(approvers, int) else self._hook("approvers", approvers)
        self.describe = self._optional_hook("describe")
        self.verify = self._optional_hook("verify", "result")
        self.reconcile = self._optional_hook("reconcile")
        self.declared_version = str(options.get("version", ""))
        self.is_error = options.get("is_error")
        self.trusted = options.get("trusted")
        self.repeatable = options.get("repeatable", False)
        self.worker_only = options.get("worker_only", False)
        self.is_async = is_async(function)
        self.timeout = options.get("timeout")
        self.expires = options.get("expires", timedelta(days=7))
        self._refuse_bad_grounding(owner)

    @staticmethod
    def from_schema(
        name: str,
        description: str,
        parameters: Mapping[str, Any],
        fn: Callable[..., R],
        *,
        effect: Effect,
        **options: Unpack[Options],
    ) -> "Tool[..., R]":
        """A tool from raw JSON Schema.

        Args:
            name: What the model calls it.
            description: What the model is told of it.
            parameters: The JSON Schema of an object.
            fn: Takes keyword arguments, with canonical keys for identifiers.
            effect: "read", "write" or "irreversible".
            **options: Those of `Options`. Attach sources with `ground`.
        """
        if not isinstance(parameters, Mapping) or not isinstance(parameters.get("properties", {}), Mapping):
            raise DeclarationError(
                f"Tool '{name}': parameters must be the JSON Schema of an object, as a dict."
            )
        signature = Parameters(f"Tool '{name}'", fn, dict(parameters))
        return Tool(fn, name, description or "", signature, effect, options)

    def __call__(self, *args: P.args, **kwargs: P.kwargs) -> R:
        return self.function(*args, **kwargs)

    def __repr__(self) -> str:
        return f"Tool({self.name!r}, effect={self.effect!r})"

    @cached_property
    def is_write(self) -> bool:
        return self.effect != "read"

    @property
    def lacks_context(self) -> bool:
        """Its function takes something that only another framework's run has, and none is under way."""
        return False

    @property
    def outlives_process(self) -> bool:
        """Its calls must be found again by other processes."""
        return self.effect == "irreversible" or bool(self.needs_approval) or self.worker_only

    @cached_property
    def needs_claim(self) -> bool:
        """Whether its calls take locks, and have a row before they run. Only a plain read does not."""
        return self.is_write or self.outlives_process or bool(self.confirm or self.check.limits)

    @property
    def counters(self) -> list[Counter]:
        """What the ledger adds up for its limits."""
        return [
            counter for rule in (self.check, self.confirm, self.needs_approval) for _, counter in rule.limits
        ]

    @cached_property
    def outline(self) -> Outline:
        return Outline(self.signature.schema)

    @cached_property
    def needs_history(self) -> bool:
        sources = [identifier.source for identifier in self.identifiers] if self.is_write else []
        return bool(self.confirm) or any(
            s is Mentioned or (isinstance(s, Source) and s.needs_history) for s in sources
        )

    @cached_property
    def version(self) -> str:
        """Tells one deploy from another: by the name, `version=` and the types, but none of the wording."""
        sources = sorted((i.path, i.source.name if i.source else "") for i in self.identifiers)
        return digest(
            [self.name, self.options.get("version", ""), _without_wording(self.parameters), sources]
        )

    @cached_property
    def definition_version(self) -> str:
        """Changes with anything that the model is told of the tool."""
        return digest([self.name, self.description, self.parameters])[:8]

    def _hook(self, role: str, function: Any, *extra: str) -> Hook:
        hook = Hook(role, function)
        hook.require([*self.signature.names, "ctx", *extra], f"Tool '{self.name}'")
        return hook

    def _optional_hook(self, role: str, *extra: str) -> Hook | None:
        function = self.options.get(role)
        return None if function is None else self._hook(role, function, *extra)

    def _rule(self, role: str, *, by_default: bool = False) -> Rule:
        setting = self.options.get(role)
        conditions = setting if isinstance(setting, list | tuple) else [setting]
        if setting is None or not conditions:
            return Rule(always=by_default)
        if isinstance(setting, bool) and role != "check":
            return Rule(always=setting)
        if isinstance(setting, int | float | Decimal) and not isinstance(setting, bool):
            raise DeclarationError(
                f"Tool '{self.name}': {role} cannot be a number. For an amount, name its parameter, "
                f'as in {role}=Limit("amount", {setting}).'
            )
        grounded = {
            each.path.removesuffix("[]"): each.source.naming
            if isinstance(each.source, Source)
            else Mentioned.name
            for each in self.identifiers
            if each.source is Mentioned or isinstance(each.source, Source)
        }
        return Rule(
            hooks=tuple(self._hook(role, each) for each in conditions if not isinstance(each, Limit)),
            limits=tuple(
                (each, each.counter(self.name, self.outline, self.signature.names, grounded))
                for each in conditions
                if isinstance(each, Limit)
            ),
        )

    def _refuse_bad_grounding(self, owner: str) -> None:
        waits_for: dict[str, set[str]] = {}
        for identifier in self.identifiers:
            source, name = identifier.source, identifier.path.rpartition(".")[2].replace("[]", "")
            if source is None and self.is_write:
                raise DeclarationError(
                    f"{owner}: '{identifier.path}' looks like an identifier, and a write must not take one "
                    "on trust. Give it a Source, Mentioned or Unchecked, as in Annotated[str, source] or "
                    f"ground={{'{identifier.path}': source}}."
                )
            for hook in (source.find, source.suggest) if isinstance(source, Source) else ():
                if hook:
                    hook.require(list(dict.fromkeys(["value", "index", "ctx", *identifier.siblings])), owner)
                    if identifier.path.replace("[]", "") == name:
                        waits_for.setdefault(name, set()).update(set(hook.names) - {name, "value", "ctx"})
        try:
            graphlib.TopologicalSorter(waits_for).prepare()
        except graphlib.CycleError as error:
            cycle = " and ".join(error.args[1][1:])
            raise DeclarationError(
                f"{owner}: the lookups of {cycle} wait for each other. Let one stand alone."
            ) from None


@overload
def tool(
    fn: Callable[P, R],
    *,
    effect: Effect,
    name: str | None = None,
    description: str | None = None,
    **options: Unpack[Options],
) -> Tool[P, R]: ...
@overload
def tool(
    *, effect: Effect, name: str | None = None, description: str | None = None, **options: Unpack[Options]
) -> Callable[[Callable[P, R]], Tool[P, R]]: ...
def tool(
    fn: Callable[..., Any] | None = None,
    *,
    effect: Any = None,
    name: str | None = None,
    description: str | None = None,
    **options: Unpack[Options],
) -> Any:
    """Declare a typed function, sync or async, as a tool.

    Args:
        fn: The function. Leave it out to get a decorator.
        effect: "read", "write" or "irreversible". It has to be given.
        name: What the model calls it. By default, the function's name.
        description: What the model is told of it. By default, from the function's docstring.
        **options: `check`, `confirm`, `needs_approval` and the rest of `Options`.
    """
    # Postponed annotations may name a source that is local to the caller.
    namespace = _locals_of_caller()

    def declare(function: Callable[..., Any]) -> Tool[..., Any]:
        if not callable(function):
            raise DeclarationError(f"A tool is made from a function, not from {function!r}.")
        if isinstance(function, Tool):
            function = function.function
        called = name or getattr(getattr(function, "func", function), "__name__", type(function).__name__)
        summary, descriptions = describe(function)
        signature = TypedParameters(f"Tool '{called}'", function, descriptions, namespace)
        return Tool(function, str(called), description or summary, signature, effect, options)

    return declare if fn is None else declare(fn)


def _refuse_bad_options(owner: str, name: str, effect: object, options: Options) -> None:
    if not isinstance(name, str) or not _NAME.fullmatch(name):
        raise DeclarationError(
            f"{owner}: a name has up to 128 letters, digits, '_', '-' and '.'. Pass name=."
        )
    if effect not in get_args(Effect):
        raise DeclarationError(f"{owner}: say what it does with effect='read', 'write' or 'irreversible'.")
    for unknown in options.keys() - Options.__annotations__.keys():
        raise DeclarationError(
            f"{owner}: there is no option '{unknown}'. Use: {', '.join(Options.__annotations__)}."
        )
    if options.get("is_error") is not None:
        require_plain(f"{owner}: is_error", options["is_error"])
    if not isinstance(options.get("ground", {}), Mapping):
        raise DeclarationError(f"{owner}: ground maps paths to sources, as in ground={{'order_id': orders}}.")
    _refuse_bad_values(owner, effect, options)


def _refuse_bad_values(owner: str, effect: object, options: Options) -> None:
    for flag in ("repeatable", "worker_only"):
        if not isinstance(options.get(flag, False), bool):
            raise DeclarationError(f"{owner}: {flag} is True or False, not {options.get(flag)!r}.")
    if not isinstance(options.get("trusted"), bool | None):
        raise DeclarationError(f"{owner}: trusted is True, False or None, not {options['trusted']!r}.")
    approvers = options.get("approvers", 1)
    if not callable(approvers) and (type(approvers) is not int or approvers < 1):
        raise DeclarationError(f"{owner}: approvers is a number from 1 up, or a function, not {approvers!r}.")
    timeout = options.get("timeout")
    if timeout is not None and not (isinstance(timeout, int | float) and timeout > 0):
        raise DeclarationError(f"{owner}: timeout is a number of seconds above zero, not {timeout!r}.")
    if not isinstance(options.get("expires", timedelta()), timedelta):
        raise DeclarationError(f"{owner}: expires is a timedelta, such as timedelta(days=2).")
    if effect == "read" and (options.get("verify") or options.get("reconcile")):
        raise DeclarationError(f"{owner}: a read has no effect to verify or reconcile. Is it a write?")


def _wire_name(name: str) -> str:
    """Providers take neither dots nor more than 64 characters."""
    name = name.replace(".", "_")
    return name if len(name) <= 64 else f"{name[:55]}_{digest(name)[:8]}"


def _without_wording(schema: Any, *, names: bool = False) -> Any:
    """`names` marks an object whose keys are the user's own, where `description` may be a parameter."""
    if isinstance(schema, list):
        return [_without_wording(member) for member in schema]
    if not isinstance(schema, dict):
        return schema
    kept = {
        key: member
        for key, member in schema.items()
        if names or key not in ("description", "title", "examples")
    }
    return {
        key: _without_wording(member, names=not names and key == "properties") for key, member in kept.items()
    }


def _locals_of_caller() -> dict[str, Any]:
    """Those of the code that called the function which asks."""
    frame = inspect.currentframe()
    for _ in range(2):
        frame = frame.f_back if frame else None
    return dict(frame.f_locals) if frame else {}
