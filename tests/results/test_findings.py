import sqlite3
from decimal import Decimal
from types import SimpleNamespace

import httpx
import pytest
import sqlalchemy as sa
import stripe
from sqlalchemy import orm

from groundcall import Gate, tool
from groundcall.results import read_finding


class QuerySet:
    def __init__(self, *rows):
        self._rows = rows

    def __iter__(self):
        return iter(self._rows)

    def exists(self):
        return bool(self._rows)


def stripe_list(*data):
    return stripe.ListObject.construct_from({"object": "list", "data": list(data), "url": "/v1/x"}, "k")


NOTHING = [
    *(
        None,
        0,
        "",
        [],
        {},
        [None],
        [False],
        [True, None],
        [[]],
        [(0,)],
        "[]",
        "null",
        b"{}",
        "No refund found.",
    ),
    *({"found": False}, {"exists": False, "id": 1, "name": "x"}, {"refunded": False}, {"count": 0, "q": "x"}),
    *({"results": [], "count": 0}, {"ok": True, "data": None}, {"customer": "ana", "refunds": [], "page": 1}),
    *(
        {"order_id": "o_1", "refunds": []},
        {"order_id": "o_1", "refund": None},
        {"data": {"refunds": {"edges": []}}},
    ),
    *({"Items": [], "ResponseMetadata": {"HTTPStatusCode": 200}}, SimpleNamespace(data=[], has_more=False)),
    *(httpx.Response(200, json={"data": []}), httpx.Response(200), httpx.Response(404, json={"id": 1}), 404),
    *(
        iter([]),
        (n for n in [1]),
        QuerySet(),
        stripe_list(),
        sa.select(1),
        {"rows": iter([])},
        (False, "no"),
        len,
    ),
]
SOMETHING = [
    *(
        True,
        1,
        "re_1",
        Decimal(5),
        [True],
        [(1, None)],
        {"found": True},
        {"ok": True},
        {"status": "cancelled"},
    ),
    *(
        {"id": 1},
        {"id": 1, "status": "paid", "items": [], "total": 0},
        {"amount": 5, "note": None},
        {"count": 1},
    ),
    *(
        {"data": [{"id": 1}], "errors": []},
        httpx.Response(200, json=[{"id": 1}]),
        stripe_list({"id": "re_1"}),
    ),
    *(iter([1]), QuerySet({"id": 1}), SimpleNamespace(id=1), object()),
]


@pytest.mark.parametrize(
    ("value", "expected"),
    [(False, "no"), *((each, "unclear") for each in NOTHING), *((each, "yes") for each in SOMETHING)],
)
def test_an_answer_is_a_yes_only_if_it_holds_something(value, expected):
    assert read_finding(value).answer == expected, value


@pytest.mark.parametrize(("count", "expected"), [(0, "unclear"), (1, "yes")])
def test_a_query_counts_if_it_has_a_row(count, expected):
    text = f"select 7 as id limit {count}"
    with orm.Session(sa.create_engine("sqlite://")) as session:
        for rows in (
            session.execute(sa.text(text)),
            session.scalars(sa.text(text)),
            session.execute(sa.text(text)).mappings(),
            session.query(sa.literal(7)).limit(count),
            session.execute(sa.text(f"select count(*) as n from ({text})")),
            sqlite3.connect(":memory:").execute(text),
        ):
            assert read_finding(rows).answer == expected, rows


@pytest.mark.parametrize(("rows", "status"), [([], "unknown"), ([{"id": "re_1"}], "ok")])
def test_the_gate_takes_no_empty_answer_for_the_effect(rows, status):
    verified = tool(lambda: None, name="send", effect="write", verify=lambda: {"data": rows})
    lost = tool(lambda: {"status": 503}, name="pay", effect="write", reconcile=lambda: iter(rows))
    gate = Gate([verified, lost])

    settled = gate.resume(gate.call("pay").id)

    assert (settled.status, settled.result) == (status, rows or None)
    assert gate.call("send").status == status
