"""What the runs of a period cost. It reads those runs and no others, as their ids sort by age."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, fields
from datetime import UTC, datetime
from decimal import Decimal
from typing import Self

import msgspec
import sqlalchemy as sa

from groundcall.core.ids import first_id
from groundcall.core.messages import Usage
from groundcall.ledger import tables
from groundcall.ledger.database import Database, Statement

_AT_A_TIME = 2000

_runs = tables.runs.c
_AFTER = Statement(
    lambda _: (
        sa.select(_runs.id, _runs.body)
        .where(_runs.id > sa.bindparam("after"))
        .order_by(_runs.id)
        .limit(sa.literal_column(str(_AT_A_TIME)))
    )
)


@dataclass(slots=True)
class Costs:
    """The sum of some runs, each of which made a request to a model."""

    runs: int = 0
    unpriced_runs: int = 0
    """Those whose cost is not known. Their tokens are counted, but `cost` has nothing for them."""
    requests: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    cached_tokens: int = 0
    _dollars: Decimal = Decimal(0)

    @property
    def cost(self) -> Decimal | None:
        """In US dollars, of the runs that have a price. None if there are runs and none of them has."""
        return None if self.runs and self.runs == self.unpriced_runs else self._dollars

    @classmethod
    def of(cls, parts: Iterable["Costs"]) -> Self:
        """Several sums together."""
        total = cls()
        for part in parts:
            for field in fields(cls):
                setattr(total, field.name, getattr(total, field.name) + getattr(part, field.name))
        return total

    def add(self, usage: Usage) -> None:
        """Count one run."""
        self.runs += 1
        self.requests += usage.requests
        self.input_tokens += usage.input_tokens
        self.output_tokens += usage.output_tokens
        self.cached_tokens += usage.cached_tokens
        if usage.cost is None:
            self.unpriced_runs += 1
        else:
            self._dollars += usage.cost


class _RunUsage(msgspec.Struct):
    """The few fields of a stored run that are needed. The rest is skipped, which is far quicker."""

    usage: Usage = Usage()
    model: str = ""
    prompt_version: str = ""
    outer_run: str | None = None


_decode = msgspec.json.Decoder(_RunUsage).decode


def by_model(database: Database, since: datetime, prompt_version: str | None) -> dict[str, Costs]:
    found: defaultdict[str, Costs] = defaultdict(Costs)
    for run in _runs_since(database, since):
        # The usage of an agent inside another's tool is part of the outer run's already.
        if run.usage.requests and not run.outer_run and prompt_version in (None, run.prompt_version):
            found[run.model].add(run.usage)
    return dict(sorted(found.items()))


def _runs_since(database: Database, since: datetime) -> Iterator[_RunUsage]:
    """A page in each transaction, so that a long period holds nothing up."""
    after = first_id("run", since if since.tzinfo else since.replace(tzinfo=UTC))
    while rows := _page(database, after):
        yield from (_decode(body) for _, body in rows)
        after = rows[-1][0]


def _page(database: Database, after: str) -> list[tuple[str, str]]:
    return list(database.read(lambda transaction: transaction.rows(_AFTER, after=after)))
