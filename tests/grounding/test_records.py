"""What counts as a record, of all that `find` may return."""

from typing import Annotated

import httpx
import pytest

from groundcall import DeclarationError, Gate, Source, tool


def show(found, value="ch_1", **options):
    @tool(effect="read")
    def show(charge: Annotated[str, Source("charge", find=lambda value: found, **options)]):
        return charge

    return Gate([show]).call("show", {"charge": value})


class Refusing:
    def __iter__(self):
        raise TypeError("not iterable")


class Charge(Refusing):
    id = "ch_1"


@pytest.mark.parametrize(("found", "status"), [(Charge(), "ok"), (Refusing(), "failed")])
def test_what_refuses_to_be_iterated_is_a_record_only_if_it_has_an_id(found, status):
    assert show(found, key=lambda record: "ch_1").status == status


@pytest.mark.parametrize(
    "record",
    [
        {"id": "ch_1", "status": "failed", "error": "card_declined"},
        {"id": "ch_1", "amount": 40, "error": "account not found"},
        {"id": "ch_1", "item": "umbrella", "found": False},
    ],
)
def test_a_record_may_tell_of_a_failure_of_its_own(record):
    assert show(record).result == "ch_1"


def test_a_count_of_zero_is_no_match_but_zero_can_be_a_key():
    assert show(0).status == "unresolved"
    assert show(0, value="0").status == "ok"


def test_a_forgotten_await_is_named_whatever_the_key():
    async def query(): ...

    pending = query()
    with pytest.raises(DeclarationError, match="missing `await`"):
        show([pending], key=str)
    pending.close()


def test_a_response_is_not_taken_for_its_body():
    with pytest.raises(DeclarationError, match="Return the record in its body"):
        show(httpx.Response(200, json={"id": "ch_1"}))
