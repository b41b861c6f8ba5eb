"""Sources of truth, and the two markers for values that have none."""

from __future__ import annotations

import inspect
import itertools
from collections.abc import Awaitable, Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from enum import Enum
from typing import TYPE_CHECKING, Any, Generic, TypeVar, overload
from uuid import UUID

from pydantic import BaseModel

from groundcall.core.errors import DeclarationError
from groundcall.core.hooks import Hook, require_plain
from groundcall.core.states import Status
from groundcall.grounding.annotation import Grounding, value_type_of
from groundcall.results import read_result, response_in, tells_of_no_record

if TYPE_CHECKING:
    from sqlalchemy import Engine
    from sqlalchemy.ext.asyncio import AsyncEngine

    from groundcall.grounding.sql import ScopedTable

R = TypeVar("R")
V = TypeVar("V")
_Suggest = Callable[..., Iterable[R] | Awaitable[Iterable[R]]]

MAX_CANDIDATES = 10
_MAX_MATCHES = 1000
_SCALARS = (str, int, float, Decimal, date, UUID)

Mentioned = Grounding("Mentioned")
"""For a value with no table behind it: a write takes it only if it came from the conversation."""
Unchecked = Grounding("Unchecked")
"""For a value that may be anything."""


@dataclass(frozen=True, slots=True)
class Match:
    record: Any
    key: Any
    label: str


class Source(Grounding, Generic[R]):
    """Where identifiers of one kind are looked up. Only `find` decides what resolves.

    Args:
        name: The kind of record, as users read it, such as "order".
        find: Returns a list of records, one record or None, and must look only inside `ctx.scope`.
            It may also return True, which makes the value its own record, or False for none.
            It asks by name for `value`, `ctx`, `index` (the value's place in its list) and any other
            argument of the call.
        suggest: Returns candidates for a value that was not found. They are never substituted.
        key: Gives a record's identifier. By default, its `id`.
        label: Describes a record to the model, the user and the approver.
        provenance: With False, a write may take a record that the conversation never mentioned.
        unique_within: The keys of the scope, such as "tenant", inside which that identifier is unique.
            Without it, two records with one key are the same record, in whichever scope they are found.
    """

    is_vocabulary = False

    @overload
    def __init__(
        self,
        name: str,
        *,
        find: Callable[..., Awaitable[Sequence[R]]],
        suggest: _Suggest[R] | None = None,
        key: Callable[[R], object] | None = None,
        label: Callable[[R], object] | None = None,
        provenance: bool = True,
        unique_within: str | Sequence[str] = (),
    ) -> None: ...
    @overload
    def __init__(
        self,
        name: str,
        *,
        find: Callable[..., Awaitable[R | None]],
        suggest: _Suggest[R] | None = None,
        key: Callable[[R], object] | None = None,
        label: Callable[[R], object] | None = None,
        provenance: bool = True,
        unique_within: str | Sequence[str] = (),
    ) -> None: ...
    @overload
    def __init__(
        self,
        name: str,
        *,
        find: Callable[..., list[R]],
        suggest: _Suggest[R] | None = None,
        key: Callable[[R], object] | None = None,
        label: Callable[[R], object] | None = None,
        provenance: bool = True,
        unique_within: str | Sequence[str] = (),
    ) -> None: ...
    @overload
    def __init__(
        self,
        name: str,
        *,
        find: Callable[..., R | None],
        suggest: _Suggest[R] | None = None,
        key: Callable[[R], object] | None = None,
        label: Callable[[R], object] | None = None,
        provenance: bool = True,
        unique_within: str | Sequence[str] = (),
    ) -> None: ...
    def __init__(
        self,
        name: str,
        *,
        find: Callable[..., Any],
        suggest: Callable[..., Any] | None = None,
        key: Callable[[Any], object] | None = None,
        label: Callable[[Any], object] | None = None,
        provenance: bool = True,
        unique_within: str | Sequence[str] = (),
    ) -> None:
        if not isinstance(name, str) or not name or ":" in name:
            raise DeclarationError(f"A source's name is a word such as 'order', with no colon, not {name!r}.")
        for role, function in {"key": key, "label": label}.items():
            if function is not None:
                require_plain(f"{role} of source '{name}'", function)
        self.find = Hook(f"find of source '{name}'", find)
        super().__init__(name, looks_up=True, value_type=value_type_of(find))
        self.suggest = Hook(f"suggest of source '{name}'", suggest) if suggest else None
        self.provenance = provenance
        self._key = key or self._default_key
        self._label = label
        self._unique_within: Any = (
            unique_within if isinstance(unique_within, list | tuple) else [unique_within]
        )
        if not all(isinstance(each, str) for each in self._unique_within):
            raise DeclarationError(f"Source '{name}': unique_within names keys of the scope, as text.")
        self._table: ScopedTable | None = None

    @property
    def naming(self) -> str:
        """Changes with whatever in its declaration the names of its records in the ledger depend on."""
        return " ".join([self.name, *sorted(self._unique_within)])

    async def prepare(self) -> None:
        """Learn what `owner` needs to know. A lookup does that by itself."""
        if self._table:
            await self._table.prepare()

    def owner(self, scope: Mapping[str, Any]) -> list[Any]:
        """What tells one of its records from another with the same key. Empty if the key alone does."""
        if self.is_vocabulary:
            return [dict(scope)]
        keys = self._table.unique_within if self._table else self._unique_within
        return [str(scope[key]) for key in sorted(keys) if scope.get(key) is not None]

    @property
    def needs_history(self) -> bool:
        """Only a history can tell when the user has answered to a candidate."""
        return self.provenance or (self.suggest is not None and not self.is_vocabulary)

    @staticmethod
    def of(
        name: str,
        values: Iterable[V],
        *,
        key: Callable[[V], object] | None = None,
        label: Callable[[V], object] | None = None,
    ) -> Source[V]:
        """A fixed vocabulary. Letter case is forgiven, and a write needs no provenance for it.

        Args:
            name: The kind of value, such as "currency".
            values: A list of them, or an `Enum`.
            key: Gives the word for a value, where the values are records.
            label: Describes a value to the model, the user and the approver.
        """
        from groundcall.grounding.vocabulary import Vocabulary

        if isinstance(values, str):
            raise DeclarationError(f"Source.of('{name}', ...) takes a list of values, not one string.")
        words = Vocabulary(list(values), lambda value: str(source._key(value)))
        source: Source[V] = Source(
            name, find=words.find, suggest=words.suggest, key=key, label=label, provenance=False
        )
        source.is_vocabulary = True
        return source

    @staticmethod
    def sql(
        name: str,
        engine: Engine | AsyncEngine,
        table: Any,
        *,
        scope: Mapping[str, str] | Sequence[str] | str | None,
        key: str = "id",
        label: str | Callable[[Any], object] | None = None,
        newest: str | None = None,
        suggest: int | None = None,
        provenance: bool = True,
    ) -> Source[Any]:
        """Rows of a table, read through your own engine.

        Args:
            name: The kind of record, such as "order".
            engine: A SQLAlchemy engine, sync or async.
            table: A name, a `Table` or an ORM class.
            scope: The columns that must equal the scope's values, or a map from columns to scope keys.
                It has no default; None says that everyone may see every row.
            key: The column with the identifier. Values match as the database compares them, so its
                collation decides whether letter case matters.
            label: A function of the row, or a template such as `"{placed}, ${total}"`.
            newest: The rows that are highest in this column are the candidates.
            suggest: How many candidates to offer: three, or none if the table has no scope.
            provenance: With False, a write may take a row that the conversation never mentioned.
        """
        from groundcall.grounding.sql import ScopedTable, labeller

        rows = ScopedTable(engine, table, key=key, scope=scope, newest=newest, suggest=suggest)
        source = Source[Any](
            name,
            find=rows.find,
            suggest=rows.suggest,
            key=lambda row: getattr(row, key),
            label=labeller(label) if isinstance(label, str) else label,
            provenance=provenance,
        )
        source._table = rows
        return source

    async def matches(self, inputs: Mapping[str, Any]) -> list[Match]:
        """The distinct records that `find` gives for `inputs["value"]`."""
        found: list[Match] = await self.find(inputs, lambda records: self._describe(records, inputs["value"]))
        return found

    async def candidates(self, inputs: Mapping[str, Any]) -> list[Match]:
        if self.suggest is None:
            return []
        found: list[Match] = await self.suggest(
            inputs, lambda records: self._describe(list(records) if type(records) is tuple else records, None)
        )
        return found

    def _describe(self, found: Any, value: Any) -> list[Match]:
        distinct: dict[str, Match] = {}
        if type(found) is int and found == 0 and str(value) != "0":
            return []  # A count of rows, and not a key.
        for record in itertools.islice(_records(value if found is True else found), _MAX_MATCHES):
            # Not any awaitable: the rows of some async ORMs are.
            if inspect.iscoroutine(record):
                raise DeclarationError(
                    f"Source '{self.name}' returned a coroutine, and no record. Add the missing `await`."
                )
            if not self.is_vocabulary and _is_error(record, value):
                raise ValueError(f"Source '{self.name}' returned an error in place of a record, or None.")
            key = self._key(record)
            if key is None:
                raise DeclarationError(f"Source '{self.name}' gave a record whose key is None. Check key=.")
            if str(key) not in distinct:
                distinct[str(key)] = Match(record, key, str(self._label(record)) if self._label else "")
            if len(distinct) == MAX_CANDIDATES:
                break
        return list(distinct.values())

    def _default_key(self, record: Any) -> object:
        if isinstance(record, Enum):
            return record.value
        if isinstance(record, _SCALARS):
            return record
        key = record.get("id") if isinstance(record, Mapping) else getattr(record, "id", None)
        if key is None and response_in(record):
            raise DeclarationError(
                f"Source '{self.name}' found an HTTP response. "
                "Return the record in its body, or None for a 404."
            )
        if key is None:
            raise DeclarationError(
                f"Source '{self.name}' found a {type(record).__name__} with no `id`. "
                "Give the source key=, a function from a record to its identifier."
            )
        return key


def _is_error(record: Any, value: Any) -> bool:
    """Text is its own key, so "Error: no such order" would otherwise be an order."""
    if isinstance(record, str):
        if value is None or record.casefold() == str(value).strip().casefold():
            return False
    elif isinstance(record, Mapping):
        return tells_of_no_record(record)
    elif response_in(record) is None:
        return isinstance(record, BaseException)
    return tells_of_no_record(record) or read_result(record, is_write=False).status is not Status.OK


def _records(found: Any) -> Iterable[Any]:
    if found is None or found is False or (isinstance(found, str | tuple | Mapping) and not found):
        return ()
    if isinstance(found, list | Iterator):
        return (record for record in found if record is not None)
    if type(found) is tuple and len(set(map(type, found))) == 1 and not isinstance(found[0], _SCALARS):
        return found
    # A database row or a model can be iterated too, but is one record. A query set is many.
    is_one = (
        isinstance(found, Sequence | BaseModel) or hasattr(found, "keys") or not isinstance(found, Iterable)
    )
    if is_one:
        return (found,)
    try:
        records: Iterable[Any] = iter(found)
    except TypeError:
        # An SDK's object, such as Stripe's, may have `__iter__` only to refuse. A broken query has no id.
        if not hasattr(found, "id"):
            raise
        records = (found,)
    return records
