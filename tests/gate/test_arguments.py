"""Arguments on their way into the ledger and back, and what the ledger does not keep."""

from decimal import Decimal
from typing import Annotated

import pytest
from pydantic import BaseModel, SecretStr

from groundcall import Gate, Source, tool
from tests.support.library import NORTH, Library
from tests.support.shop import said


@pytest.mark.parametrize("written", ["1e999", "-1E+400", "[1, 2e308]", '{"low": -1e999}', "NaN", "Infinity"])
def test_a_number_that_no_float_holds_is_refused_by_an_untyped_parameter(written):
    got = []

    @tool(effect="write")
    def set_threshold(value):
        """Set the alarm's threshold."""
        got.append(value)

    gate = Gate([set_threshold])

    assert (gate.call("set_threshold", f'{{"value": {written}}}', format="plain").status, got) == (
        "invalid",
        [],
    )
    assert gate.call("set_threshold", {"value": float("inf")}, format="plain").status == "invalid"
    assert gate.call("set_threshold", '{"value": 1e300}', format="plain").arguments == {"value": 1e300}


class Shelf(BaseModel):
    id: int


shelves = Source("shelf", find=lambda value: Shelf(id=int(value)), provenance=False)


def clear(shelf: Annotated[Shelf, shelves]): ...
def clear_all(rows: list[Annotated[Shelf, shelves]]): ...
def clear_by_key(shelf: Annotated[int, shelves]): ...
def price(by_quantity: dict[int, Decimal]): ...


@pytest.mark.parametrize(
    ("function", "arguments"),
    [
        (clear, {"shelf": "12"}),
        (clear_all, {"rows": ["12", "7"]}),
        (clear_by_key, {"shelf": 12}),
        (price, {"by_quantity": {"1": "9.50", "10": "8"}}),
    ],
    ids=lambda value: getattr(value, "__name__", ""),
)
def test_the_arguments_of_a_call_ask_for_that_same_call(ledger_path, function, arguments):
    gate = Gate([tool(function, effect="write", description="Keep the shelves.")], ledger=ledger_path)
    first = gate.call(function.__name__, arguments)
    assert first.status == "ok"

    for call in (first, gate.ledger.call(first.id)):
        again = gate.call(call.tool, call.arguments)
        assert (again.status, again.repeat_of) == ("duplicate", first.id)


class Login(BaseModel):
    user: str
    pin: SecretStr


desks = Source.of("desk", ["front"])


def enrol(
    desk: Annotated[str, desks],
    days: int = 1,
    pin: SecretStr | None = None,
    login: Login | None = None,
    logins: list[Login] = (),
    pins: list[SecretStr] = (),
    by_door: dict[str, SecretStr] | None = None,
):
    """Enrol a reader."""


SECRET = "915724680135"


@pytest.mark.parametrize(
    "given",
    [
        {"pin": SECRET},
        {"login": {"user": "al", "pin": SECRET}},
        {"logins": [{"user": "al", "pin": SECRET}]},
        {"pins": [SECRET]},
        {"by_door": {"side": SECRET}},
    ],
    ids=lambda given: next(iter(given)),
)
@pytest.mark.parametrize(
    ("rest", "status"),
    [
        ({"desk": "back"}, "unresolved"),
        ({"desk": "front", "days": "x"}, "invalid"),
        ({"desk": "front"}, "rejected"),
    ],
    ids=["unresolved", "invalid", "rejected"],
)
def test_a_stopped_call_keeps_no_secret(ledger_path, given, rest, status):
    gate = Gate([tool(enrol, effect="write", check=lambda: False)], ledger=ledger_path)

    assert gate.call("enrol", given | rest, format="plain").status == status
    assert not is_in_the_files(SECRET, ledger_path)


@pytest.mark.parametrize(
    "given",
    [
        {"pin": int(SECRET)},
        {"pin": [SECRET]},
        {"pin": {"value": SECRET}},
        {"login": {"pin": SECRET}},
        {"login": {"user": 5, "pin": SECRET}},
        {"logins": [{"user": "al", "pin": [SECRET]}]},
    ],
    ids=str,
)
def test_nor_one_that_is_itself_the_invalid_argument(ledger_path, given):
    gate = Gate([tool(enrol, effect="write")], ledger=ledger_path)

    assert gate.call("enrol", {"desk": "front"} | given, format="plain").status == "invalid"
    assert not is_in_the_files(SECRET, ledger_path)


def is_in_the_files(text, ledger_path):
    stored = b"".join(path.read_bytes() for path in ledger_path.parent.iterdir())
    assert b'"tool":"enrol"' in stored
    return text.encode() in stored


ENDINGS = {
    "done": lambda library, id: library.gate.resume(library.ledger.approve(id, by="maria").id),
    "denied": lambda library, id: library.ledger.deny(id, by="maria"),
    "withdrawn": lambda library, id: library.ledger.cancel(id),
}


@pytest.mark.parametrize("ending", ENDINGS)
def test_a_history_is_copied_only_while_a_call_waits(ledger_path, ending):
    library, texts = Library(ledger_path, needs_approval=True), ["Waive both fines"]
    where = {"conversation": "chat", "scope": NORTH}
    first, second = (library.ask(loan=loan, history=said(*texts), **where) for loan in ("ln_1", "ln_2"))

    def is_copied(text):
        texts.append(text)
        library.gate.verdict(history=said(*texts), **where)
        return text in [message.text for message in library.ledger.messages("chat")]

    ENDINGS[ending](library, first.id)
    assert is_copied("And the other?")
    ENDINGS[ending](library, second.id)
    assert not is_copied("I have moved to 4 Elm Road")
