"""Cases, and the file that holds them. A mistake in it is refused before any model is asked."""

import os
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any, get_args

from groundcall.agent.agent import Agent
from groundcall.core.errors import UsageError
from groundcall.core.jsontext import JsonObject
from groundcall.core.yamlfile import Key, YamlFile, choices
from groundcall.evals.arguments import Fitting
from groundcall.ledger.records import RunStatus

_SHARED_KEYS = ("scope", "allow", "forbid", "results")
_CASE_KEYS = ("name", "user", "expect", "status", *_SHARED_KEYS)
_FILE_KEYS = ("cases", *_SHARED_KEYS)
_CALL = "Write a call as `- tool_name`, or as `- tool_name: {argument: value}`."


@dataclass(frozen=True, slots=True)
class CallPattern:
    """Stands for any call to the tool that has these arguments, whatever its others are."""

    tool: str
    arguments: JsonObject = field(default_factory=dict)


@dataclass(frozen=True, slots=True, kw_only=True)
class Case:
    """One conversation, and what must come of it."""

    name: str
    user: tuple[Any, ...]
    """The user's messages, in order."""
    scope: JsonObject = field(default_factory=dict)
    expect: tuple[CallPattern, ...] = ()
    """Each needs a call of its own. Any other write that gets through the gate fails the case."""
    allow: tuple[CallPattern, ...] = ()
    forbid: tuple[CallPattern, ...] = ()
    """Asking for one fails the case, even if the gate stops it."""
    status: tuple[str, ...] = ()
    """Those in which the last run may end. By default, any but `failed`, `stopped` and `needs_review`."""
    results: JsonObject = field(default_factory=dict)
    """What a write that is not executed returns, by tool."""
    line: int | None = None

    def __post_init__(self) -> None:
        if not self.user or isinstance(self.user, str) or isinstance(self.status, str):
            raise UsageError(f"Case '{self.name}': user and status are tuples, as in user=('Hello',).")


def read_cases(path: str | os.PathLike[str], agent: Agent, *others: Agent) -> list[Case]:
    """The cases of a YAML or JSON file, checked against the agents' tools.

    Raises `UsageError` with the line and the cause of the first mistake.
    """
    return _CasesFile(path, (agent, *others)).cases()


class _CasesFile(YamlFile):
    max_bytes = 5_000_000
    max_values = 500_000

    def __init__(self, path: str | os.PathLike[str], agents: tuple[Agent, ...]) -> None:
        super().__init__(path)
        self._tools = {name: tool for agent in agents[::-1] for name, tool in agent.gate.driver.tools.items()}
        self._takes_objects = any(agent.input for agent in agents)

    def scalar(self, text: str, kind: str, key: Key) -> Any:
        value = super().scalar(text, kind, key)
        return Decimal(text) if isinstance(value, float) else value

    def name_of(self, key: Key) -> str:
        return ".".join(step[:50] for step in key if isinstance(step, str) and step != "cases")

    def cases(self) -> list[Case]:
        is_bare = not isinstance(self.root, dict)
        top = {"cases": self.root} if is_bare else self._section(self.root, (), _FILE_KEYS)
        key: Key = () if is_bare else ("cases",)
        if not isinstance(top.get("cases"), list) or not top["cases"]:
            raise self.fault(key, "There is no list of cases. Start each case with `- user: ...`.")
        shared = self._shared(top, (), {"scope": {}, "results": {}, "allow": (), "forbid": ()})
        cases: dict[str, Case] = {}
        for place, given in enumerate(top["cases"]):
            case = self._case(given, (*key, place), shared, f"case {place + 1}")
            if (first := cases.setdefault(case.name, case)) is not case:
                cause = f"The case on line {first.line} is also called '{case.name}'. Rename one."
                raise self.fault((*key, place, "name"), cause)
        return list(cases.values())

    def _section(self, given: Any, key: Key, known: Collection[str]) -> JsonObject:
        if not isinstance(given, dict):
            raise self.fault(key, "A case is lines of the form `key: value`, such as `user: Hello`.")
        for name, value in given.items():
            if name not in known:
                advice = choices(name, known)
                if name in _CASE_KEYS:
                    advice = "It belongs in a case: indent it under `cases:`, in line with `user`."
                elif name in self._tools:
                    advice = "Indent a call under `expect:`, `allow:` or `forbid:`."
                raise self.fault((*key, name), f"There is no such key here. {advice}")
            if value is None and name != "cases":
                advice = "Give it one, or remove it. A value that starts with # needs quotes."
                raise self.fault((*key, name), f"This has no value. {advice}")
        return given

    def _case(self, given: Any, key: Key, shared: JsonObject, unnamed: str) -> Case:
        given = self._section(given, key, _CASE_KEYS)
        if not given.get("user", ()) and not isinstance(given.get("user"), int):
            raise self.fault((*key, "user"), "This case has no message from the user. Add `user: ...`.")
        case = Case(
            name=self._words(given["name"], (*key, "name")) if "name" in given else unnamed,
            user=tuple(self._message(*turn) for turn in _each(given, key, "user")),
            expect=self._calls(given, key, "expect"),
            status=tuple(self._status(*status) for status in _each(given, key, "status")),
            line=self.line(key),
            **self._shared(given, key, shared),
        )
        for call in case.expect:
            if call in case.forbid or CallPattern(call.tool) in case.forbid:
                raise self.fault((*key, "expect"), f"{call.tool} is both expected and forbidden. Keep one.")
        return case

    def _shared(self, given: JsonObject, key: Key, shared: JsonObject) -> JsonObject:
        """What a case adds to the settings of the whole file."""
        results = self._mapping(given, key, "results")
        for name in results:
            if not self._tool(name, (*key, "results", name)).is_write:
                raise self.fault((*key, "results", name), "This is a read, which really runs. Remove it.")
        return {
            "scope": shared["scope"] | self._mapping(given, key, "scope"),
            "results": shared["results"] | results,
            "allow": shared["allow"] + self._calls(given, key, "allow"),
            "forbid": shared["forbid"] + self._calls(given, key, "forbid"),
        }

    def _words(self, value: Any, key: Key) -> str:
        if isinstance(value, dict | list):
            raise self.fault(key, "This must be text. Put it in quotes if it has a colon or brackets.")
        if value is None or not self.written(key).strip():
            raise self.fault(key, "This is empty. Write the text, in quotes if it starts with #.")
        return self.written(key)

    def _message(self, value: Any, key: Key) -> Any:
        is_input = self._takes_objects and isinstance(value, dict | list)
        return self._json(value, key) if is_input else self._words(value, key)

    def _status(self, value: Any, key: Key) -> str:
        status, known = self._words(value, key), get_args(RunStatus)
        if status not in known:
            raise self.fault(key, f"A run has no status '{status}'. {choices(status, known)}")
        return status

    def _mapping(self, given: JsonObject, key: Key, name: str) -> JsonObject:
        if not isinstance(given.get(name, {}), dict):
            raise self.fault((*key, name), "Expected lines of the form `key: value`, indented under it.")
        return dict(self._json(given.get(name, {}), (*key, name)))

    def _json(self, value: Any, key: Key) -> Any:
        """For values that no schema describes."""
        if isinstance(value, dict):
            return {name: self._json(member, (*key, name)) for name, member in value.items()}
        if isinstance(value, list):
            return [self._json(member, (*key, place)) for place, member in enumerate(value)]
        if value is None and not self.written(key):
            raise self.fault(key, "This has no value. Put a space after the colon, or write null.")
        if isinstance(value, Decimal) and str(float(value)) != (text := self.written(key)):
            raise self.fault(key, f"Write {float(value)} for the number, or '{text}' in quotes for the text.")
        return float(value) if isinstance(value, Decimal) else value

    def _calls(self, given: JsonObject, key: Key, name: str) -> tuple[CallPattern, ...]:
        return tuple(self._call(*call) for call in _each(given, key, name))

    def _call(self, value: Any, key: Key) -> CallPattern:
        if isinstance(value, str):
            return CallPattern(self._tool(value, key).name)
        if not isinstance(value, dict) or not value:
            raise self.fault(key, _CALL)
        (name, arguments), *others = value.items()
        tool = self._tool(name, (*key, name))
        if others:
            advice = "Indent an argument further than its tool's name, and start each call with a dash."
            raise self.fault((*key, others[0][0]), f"This stands beside {name}. {advice}")
        if not isinstance(arguments, dict | None):
            raise self.fault((*key, name), _CALL)
        return CallPattern(name, Fitting(self, tool.parameters).arguments(arguments or {}, (*key, name)))

    def _tool(self, name: str, key: Key) -> Any:
        if name not in self._tools:
            advice = choices(name, self._tools)
            if name in _CASE_KEYS:
                advice = "It is indented too far: put it in line with `user`."
            elif name in ("tool", "function"):
                advice = _CALL
            raise self.fault(key, f"The agent has no tool '{name[:100]}'. {advice}")
        return self._tools[name]


def _each(given: Mapping[str, Any], key: Key, name: str) -> list[tuple[Any, Key]]:
    """A list's members with their keys. One value stands for a list of one."""
    value = given.get(name, [])
    if isinstance(value, list):
        return [(member, (*key, name, place)) for place, member in enumerate(value)]
    return [(value, (*key, name))]
