"""The proxy's file: its settings, and what to say about a wrong one."""

import contextlib
import os
import re
from collections.abc import Iterator
from typing import Annotated, Any, Literal

import pydantic

from groundcall.core.errors import GroundcallError, UsageError
from groundcall.core.yamlfile import Key, YamlFile, choices
from groundcall.ledger.records import Effect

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


class Config(YamlFile):
    def __init__(self, path: str | os.PathLike[str]) -> None:
        super().__init__(path)
        self.folder = self.path.absolute().parent
        if not isinstance(self.root, dict):
            raise UsageError(
                f"{path} has no settings. It starts with `server:`, and `command:` or `url:` below."
            )
        # A heading whose entries are all commented out is as good as absent.
        given = {k: v for k, v in self.root.items() if v is not None or k not in Settings.model_fields}
        try:
            self.settings = Settings.model_validate(given)
        except pydantic.ValidationError as error:
            # A mistyped key also leaves the right one missing.
            raise self._explain(min(error.errors(), key=lambda e: e["type"] == "missing")) from None

    @contextlib.contextmanager
    def at(self, *key: str) -> Iterator[None]:
        """Blame this key for what goes wrong."""
        try:
            yield
        except GroundcallError as error:
            raise self.fault(key, error) from None

    def scalar(self, text: str, kind: str, key: Key) -> Any:
        if kind != "null" and key[:1] in [("server",), ("ledger",), ("database",)]:
            return re.sub(r"\$\{(\w+)\}", lambda match: self._variable(match[1], key), text)
        return super().scalar(text, kind, key)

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
