import dataclasses
import datetime
import enum
import functools
import json
import sqlite3
import subprocess
import uuid
from collections import OrderedDict, namedtuple
from decimal import Decimal
from types import SimpleNamespace

import attrs
import msgspec
import numpy as np
import pydantic
import pytest
import requests
import sqlalchemy as sa
from hypothesis import given
from hypothesis import strategies as st
from sqlalchemy import orm

from groundcall import Attachment
from groundcall.core.jsontext import loads
from groundcall.results import as_json, read_result, snapshot


def written(value):
    return loads(as_json(value))


class Plain:
    def __init__(self, **fields):
        vars(self).update(fields)


class Slotted:
    __slots__ = ("id", "password")

    def __init__(self, id, password):
        self.id, self.password = id, password


class Resource(dict):
    def to_dict(self):
        return dict(self)


class Colour(enum.Enum):
    RED = "red"


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        (Decimal("1.50"), "1.50"),
        (datetime.datetime(2026, 1, 2, tzinfo=datetime.UTC), "2026-01-02T00:00:00Z"),
        (uuid.UUID(int=1), "00000000-0000-0000-0000-000000000001"),
        ({Colour.RED: {1}, 2: (float("nan"), "é\0")}, {"red": [1], "2": [None, "é\0"]}),
        (OrderedDict(token="t"), {"token": "t"}),
        ([np.float32(0.5), np.int8(3), np.eye(2, dtype=bool)], [0.5, 3, [[True, False], [False, True]]]),
        (np.datetime64("2026-01-02T03:04:05.000000006"), "2026-01-02T03:04:05.000000006"),
        ((n for n in range(2)), [0, 1]),
        ({"a": 1}.values(), [1]),
        (pydantic.SecretStr("hunter2"), "**********"),
        (pydantic.RootModel[list[int]]([1]), [1]),
        (OSError("hunter2"), "OSError"),
        (
            subprocess.CompletedProcess(["x", "hunter2"], 1, b"a"),
            {"returncode": 1, "stdout": "a", "stderr": None},
        ),
        ({"ResponseMetadata": {"HTTPHeaders": {"a": "b"}}}, {"ResponseMetadata": {}}),
        (
            [Attachment("image/png", b"abc", name="a.png")],
            ["<attachment: a.png, image/png, 3 bytes>"],
        ),
        (Plain(id=1, client=Plain(url="https://u:hunter2@h")), {"id": 1, "client": "<Plain>"}),
        (Plain(rows=[{"id": 1, "apiKey": "k"}], _key="k"), {"rows": [{"id": 1}]}),
        (requests.Request("GET", "http://127.0.0.1/?k=hunter2").prepare(), "<PreparedRequest>"),
        (Plain(id=1, headers={"X-Key": "hunter2"}), {"id": 1}),
        (functools.partial(print, "hunter2"), "<partial>"),
    ],
)
def test_how_a_value_is_written(value, expected):
    assert written(value) == expected


@pytest.mark.parametrize(
    "record",
    [
        attrs.make_class("Attrs", ["id", "password"], slots=True),
        msgspec.defstruct("Struct", ["id", "password"]),
        namedtuple("Named", "id password"),
        *(Plain, Slotted, SimpleNamespace, Resource),
    ],
)
def test_a_record_is_its_fields_without_secrets(record):
    assert written([record(id=1, password="p")]) == [{"id": 1}]
    assert snapshot(record(id=1, password="p")) == {"id": 1}


def test_the_authors_own_data_is_sent_whole_but_an_approver_sees_no_secret():
    data = dataclasses.make_dataclass("Data", ["id", "token"])(1, "t")
    model = pydantic.create_model("Model", id=int, token=str)(id=1, token="t")

    for value in (data, model, {"id": 1, "token": "t"}):
        assert written(value) == {"id": 1, "token": "t"}
        assert snapshot(value) == {"id": 1}


def test_secrets_are_known_by_whole_words():
    secret = "passwordHash APIKey X-Api-Key client_secret Authorization Set-Cookie accesstoken SSN cvv2 salt"
    ordinary = "secretary hashtag className author input_tokens nextPageToken commit_hash key asphalt salted"

    assert list(written(Plain(**dict.fromkeys(f"{secret} {ordinary}".split())))) == ordinary.split()


def test_a_snapshot_cuts_long_fields_and_needs_some():
    assert snapshot({"id": 1, "log": "x" * 3000, "_etag": 1}) == {"id": 1, "log": "(too long to show)"}
    assert snapshot("o_1") is snapshot(7) is snapshot({}) is None


class Unprintable:
    def __str__(self):
        raise RuntimeError


def failing():
    yield 1
    raise OSError("hunter2")


def test_a_value_that_cannot_be_written_costs_only_itself():
    result = {"id": 1, "cut\ud83d": "a\ud83d", "big": -(10**5000), "odd": Unprintable(), "rows": failing()}
    result["self"] = result

    assert written(result) == {
        "id": 1,
        "cut?": "a?",
        "big": "<a number too long to show>",
        "odd": "<Unprintable>",
        "rows": [1, "<the rest could not be read: OSError>"],
        "self": "<dict>",
    }
    assert written([1, functools.reduce(lambda inner, _: Resource(a=inner), range(5000), 0)])[0] == 1


def test_a_model_keeps_its_own_rules_beside_a_field_that_raises():
    class Card(pydantic.BaseModel):
        card_id: int = pydantic.Field(serialization_alias="cardId")
        number: str
        internal: str = pydantic.Field(exclude=True)
        extra: object

        @pydantic.field_serializer("number")
        def masked(self, number):
            return number[-2:]

        @pydantic.computed_field
        def brand(self) -> str:
            raise LookupError

    card = Card(card_id=1, number="4242", internal="x", extra=["\ud83d", Plain(a=1, token="t")])

    expected = {"number": "42", "extra": ["?", {"a": 1}], "brand": "<could not be read>"}
    assert written(card) == {"cardId": 1, **expected}
    assert snapshot(card) == {"card_id": 1, **expected}


class Base(orm.DeclarativeBase):
    pass


class Payment(Base):
    __tablename__ = "payments"
    id: orm.Mapped[int] = orm.mapped_column(primary_key=True)
    status: orm.Mapped[str]
    card_token: orm.Mapped[str]


def test_rows_and_orm_instances():
    engine = sa.create_engine("sqlite://")
    Base.metadata.create_all(engine)
    plain = sqlite3.connect(":memory:")
    plain.row_factory = sqlite3.Row
    with orm.Session(engine) as session:
        payment = Payment(id=1, status="declined", card_token="t")
        session.add(payment)
        session.flush()
        query = "select 1 id, 'declined' status, 't' card_token"
        row = session.execute(sa.text(query)).one()

        for record in (payment, row, row._mapping, plain.execute(query).fetchone()):
            assert written(record) == {"id": 1, "status": "declined"}
            assert read_result(record, is_write=True).status == "failed"
        assert written(session.execute(sa.text(query))) == [{"id": 1, "status": "declined"}]
        assert read_result(session.execute(sa.delete(Payment).where(False)), is_write=True).status == "ok"
        session.commit()

    assert written(payment) == {"id": 1}
    assert read_result(payment, is_write=True).status == "ok"


LEAVES = (
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | st.text()
)


@given(st.recursive(LEAVES, lambda inner: st.lists(inner) | st.dictionaries(st.text(), inner), max_leaves=10))
def test_plain_json_is_written_as_it_is(value):
    assert json.loads(as_json(value)) == value
