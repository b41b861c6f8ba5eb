"""The proxy's file: its shape, and where in it each value stands."""

import contextlib
import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any, Literal

import pydantic
from ruamel.yaml import YAML
from ruamel.yaml.error import MarkedYAMLError
from ruamel.yaml.nodes import MappingNode, SequenceNode
from ruamel.yaml.reader import ReaderError

from groundcall.core.errors import GroundcallError, UsageError
from groundcall.integrations.mcp.upstream import choices
from groundcall.ledger.records import Effect

MAX_BYTES = 1_000_000
MAX_VALUES = 100_000
MAX_DEPTH = 30

Key = tuple[str | int, ...]
Seconds = Annotated[float, pydantic.Field(gt=0, allow_inf_nan=False)]


class _Section(pydantic.BaseModel, extra="forbid", coerce_numbers_to_str=True):
    pass


class ServerSection(_Section):
    command: str | None = None
    args: list[str] = []
    env: dict[str, str] = {}
    cwd: str = "."
    url: str | None = None
    headers: dict[str, str] = {}
    timeout: Seconds = 60


class SourceSection(_Section):
    tool: str | None = None
    records: str = ""
    pattern: str | None = None
    where: dict[str, Any] = {}
    sql: str | None = None
    suggest: str | None = None
    values: list[str | int] | None = None
    arguments: dict[str, Any] = {}
    key: str = "id"
    label: str = ""


class ToolSection(_Section):
    effect: Effect = "irreversible"
    ground: dict[str, str] = {}
    fixed: dict[str, Any] = {}
    confirm: bool = False
    needs_approval: bool | None = None
    repeatable: bool = False
    timeout: Seconds | None = None
    description: str | None = None
    hidden: bool = False

    @pydantic.model_validator(mode="before")
    @classmethod
    def _from_one_word(cls, given: Any) -> Any:
        if isinstance(given, str):
            return {"hidden": True} if given == "hidden" else {"effect": given}
        return {} if given is None else given


class Settings(_Section):
    server: ServerSection
    ledger: str | None = None
    database: str | None = None
    scope: dict[str, Any] = {}
    sources: dict[str, SourceSection] = {}
    tools: dict[str, ToolSection] = {}
    other_tools: Literal["irreversible", "hidden"] = "irreversible"


_SECTIONS: dict[str | int, type[_Section]] = {
    "server": ServerSection,
    "sources": SourceSection,
    "tools": ToolSection,
}
_EXPECTED = {
    "missing": "This is missing. Add it.",
    "model_type": "Expected lines of the form `key: value`, indented under it.",
    "dict_type": "Expected lines of the form `key: value`, indented under it.",
    "list_type": "Expected a list, such as [a, b].",
    "string_type": "Expected text. Put it in quotes.",
}


class Config:
    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = Path(path)
        self.folder = self.path.absolute().parent
        self._lines: dict[Key, int] = {}
        self._count = 0
        root = self._compose()
        if not isinstance(root, MappingNode):
            raise UsageError(
                f"{path} has no settings. It starts with `server:`, and `command:` or `url:` below."
            )
        try:
            self.settings = Settings.model_validate(self._value(root, ()))
        except pydantic.ValidationError as error:
            # A mistyped key also leaves the right one missing.
            raise self._explain(min(error.errors(), key=lambda e: e["type"] == "missing")) from None

    def fault(self, key: Key, cause: object) -> UsageError:
        line = next((self._lines[key[:n]] for n in range(len(key), 0, -1) if key[:n] in self._lines), None)
        place = f"{self.path}, line {line}" if line else self.path
        return UsageError(f"{place} ({'.'.join(map(str, key))}): {cause}")

    @contextlib.contextmanager
    def at(self, *key: str) -> Iterator[None]:
        """Blame this key for what goes wrong."""
        try:
            yield
        except GroundcallError as error:
            raise self.fault(key, error) from None

    def _compose(self) -> Any:
        try:
            with self.path.open("rb") as file:
                data = file.read(MAX_BYTES + 1)
            if len(data) > MAX_BYTES:
                raise UsageError(f"{self.path} is over {MAX_BYTES:,} bytes. Is it the proxy's file?")
            return YAML(typ="safe", pure=True).compose(data)
        except OSError as error:
            raise UsageError(f"{self.path} cannot be read: {error.strerror}. Check the path.") from None
        except ReaderError:
            raise UsageError(
                f"{self.path} is not UTF-8 text, or has a control character. Save it as UTF-8."
            ) from None
        except MarkedYAMLError as error:
            since = (
                f" ({error.context}, from line {error.context_mark.line + 1})" if error.context_mark else ""
            )
            raise UsageError(
                f"{self.path}, line {error.problem_mark.line + 1}: not valid YAML: {error.problem}{since}. "
                "Use plain spaces, not tabs or no-break spaces. "
                "Put a value that has \\, *, { or a colon in single quotes."
            ) from None
        except RecursionError:
            raise UsageError(f"{self.path} is nested more than {MAX_DEPTH} deep. Flatten it.") from None

    def _value(self, node: Any, key: Key) -> Any:
        self._count += 1
        if len(key) > MAX_DEPTH or self._count > MAX_VALUES:
            raise self.fault(key[:2], f"More than {MAX_DEPTH} levels or {MAX_VALUES:,} values. Simplify it.")
        self._lines.setdefault(key, node.start_mark.line + 1)
        if isinstance(node, SequenceNode):
            return [self._value(item, (*key, n)) for n, item in enumerate(node.value)]
        if not isinstance(node, MappingNode):
            return self._scalar(node.value, str(node.tag).rpartition(":")[2], key)
        values = {}
        for name, member in node.value:
            first, inner = self._lines.get((*key, str(name.value))), (*key, str(name.value))
            self._lines[inner] = name.start_mark.line + 1
            if first:
                raise self.fault(inner, f"This is already set on line {first}. Keep one of the two.")
            values[str(name.value)] = self._value(member, inner)
        # A heading whose entries are all commented out.
        return {
            name: v for name, v in values.items() if v is not None or key or name not in Settings.model_fields
        }

    def _scalar(self, text: str, kind: str, key: Key) -> Any:
        if kind == "null":
            return None
        if key[0] in ("server", "ledger", "database"):
            return re.sub(r"\$\{(\w+)\}", lambda match: self._variable(match[1], key), text)
        # Any other spelling stays text: the customer 007 is not the customer 7.
        if kind in ("int", "float") and re.fullmatch(r"-?(0|[1-9]\d{0,30})(\.\d+)?", text):
            return float(text) if "." in text else int(text)
        return text.lower() == "true" if kind == "bool" else text

    def _variable(self, name: str, key: Key) -> str:
        if not os.environ.get(name):
            raise self.fault(
                key, f"The environment variable {name} is not set. Set it where the proxy starts."
            )
        return os.environ[name]

    def _explain(self, error: Any) -> UsageError:
        key = error["loc"]
        if error["type"] == "extra_forbidden":
            known = (_SECTIONS[key[0]] if len(key) > 1 else Settings).model_fields
            return self.fault(key, f"There is no such setting. {choices(key[-1], known)}")
        given = f", not '{error['input']}'" if error["type"] == "literal_error" else ""
        return self.fault(key, _EXPECTED.get(error["type"], f"{error['msg'].replace('Input', 'It')}{given}."))
