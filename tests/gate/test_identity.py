"""When two writes are one, and when they only look alike."""

import time
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from decimal import Decimal
from typing import Annotated, Literal

import pytest
import sqlalchemy as sa
from pydantic import BaseModel

from groundcall import Agent, Context, Gate, Ledger, Source, ToolError, tool
from groundcall.testing import ScriptedModel, call
from tests.support.shop import said

HOUR = 3600
ACME, ZETA = {"tenant": "acme"}, {"tenant": "zeta"}

bookings = Source("booking", find=lambda value: value, provenance=False)
Booking = Annotated[str, bookings]


class Payout(BaseModel):
    days: int


class LaterPayout(BaseModel):
    days: int
    instant: bool = False


class Hotel:
    """Releases of a tool that pays a guest back, on one ledger. `paid` has each payment's arguments."""

    def __init__(self, path):
        self.now = time.time()
        self.ledger = Ledger(path, clock=lambda: self.now)
        self.paid = []
        self.loses_answers = False

    def pay(self, **arguments):
        self.paid.append(arguments)
        if self.loses_answers:
            raise ConnectionError

    def deploy(self, release="first", **options):
        def first(booking: Booking, amount: int, payout: Payout, to: Literal["card", "bank"] = "card"):
            self.pay(amount=amount, to=to)

        def optional_parameter(
            booking: Booking, amount: int, payout: Payout, to: Literal["card", "bank"] = "card", fee: int = 0
        ):
            self.pay(amount=amount, to=to)

        def optional_field(
            booking: Booking, amount: int, payout: LaterPayout, to: Literal["card", "bank"] = "card"
        ):
            self.pay(amount=amount, to=to)

        def wider_number(
            booking: Booking, amount: Decimal, payout: Payout, to: Literal["card", "bank"] = "card"
        ):
            self.pay(amount=amount, to=to)

        def wider_choice(
            booking: Booking, amount: int, payout: Payout, to: Literal["card", "bank", "points"] = "card"
        ):
            self.pay(amount=amount, to=to)

        def other_default(
            booking: Booking, amount: int, payout: Payout, to: Literal["card", "bank"] = "bank"
        ):
            self.pay(amount=amount, to=to)

        def narrower_choice(booking: Booking, amount: int, payout: Payout, to: Literal["card"] = "card"):
            self.pay(amount=amount, to=to)

        def with_words(booking: Booking, amount: int, payout: Payout, why: str = "", urgent: bool = False):
            self.pay(amount=amount, why=why)

        releases = [first, optional_parameter, optional_field, wider_number, wider_choice]
        releases += [other_default, narrower_choice, with_words]
        function = next(one for one in releases if one.__name__ == release)
        options = {"effect": "irreversible", "needs_approval": lambda amount: amount > 100} | options
        return Gate([tool(function, name="pay_back", **options)], ledger=self.ledger)

    def approved(self, gate, **changes):
        return self.ledger.approve(ask(gate, amount=300, **changes).id, by="maria")


def ask(gate, conversation="c1", deps=None, **changes):
    arguments = {"booking": "bk_1", "amount": 80, "payout": {"days": 3}} | changes
    return gate.call("pay_back", arguments, conversation=conversation, scope=ACME, deps=deps)


@pytest.fixture
def hotel(ledger_path):
    return Hotel(ledger_path)


compatible = pytest.mark.parametrize(
    "release", ["optional_parameter", "optional_field", "wider_number", "wider_choice"]
)
either_way = pytest.mark.parametrize("rolled_back", [False, True], ids=["deployed", "rolled back"])


def two_releases(hotel, release, rolled_back):
    gates = [hotel.deploy(), hotel.deploy(release)]
    return gates[::-1] if rolled_back else gates


# Defaults and deploys


@pytest.mark.parametrize(
    ("changes", "status"),
    [
        ({"to": "card"}, "duplicate"),
        ({"payout": {"days": 3, "instant": False}}, "duplicate"),
        ({"to": "bank"}, "ok"),
        ({"payout": {"days": 3, "instant": True}}, "ok"),
    ],
    ids=str,
)
def test_spelling_a_default_out_changes_nothing_and_another_value_does(hotel, changes, status):
    gate = hotel.deploy("optional_field")
    ask(gate)

    assert ask(gate, **changes).status == status


@compatible
@either_way
def test_a_receipt_stops_a_repeat_across_a_compatible_deploy(hotel, release, rolled_back):
    before, after = two_releases(hotel, release, rolled_back)
    first = ask(before)

    repeats = [(repeat.status, repeat.repeat_of) for repeat in (ask(after), ask(after, "c2"))]

    assert repeats == [("duplicate", first.id), ("pending", first.id)]
    assert len(hotel.paid) == 1


@compatible
@pytest.mark.parametrize(("amount", "status"), [(300, "pending"), (80, "unknown")])
def test_an_open_call_is_joined_across_a_compatible_deploy(hotel, release, amount, status):
    hotel.loses_answers = True
    first = ask(hotel.deploy(), amount=amount)

    again = ask(hotel.deploy(release), "c2", amount=amount)

    assert (again.id, again.status) == (first.id, status)


@compatible
@either_way
def test_an_approval_outlives_a_compatible_deploy(hotel, release, rolled_back):
    before, after = two_releases(hotel, release, rolled_back)
    approved = hotel.approved(before)

    after.resume_ready()

    assert before.resume(approved.id).status == "ok"
    assert hotel.paid == [{"amount": 300, "to": "card"}]


def test_a_new_default_does_not_change_what_was_approved(hotel):
    approved = hotel.approved(hotel.deploy())

    hotel.deploy("other_default").resume(approved.id)

    assert approved.arguments["to"] == "card"
    assert hotel.paid in ([], [{"amount": 300, "to": "card"}])


@pytest.mark.parametrize(
    ("release", "options", "changes"),
    [
        ("optional_parameter", {}, {"fee": 5}),
        ("optional_field", {}, {"payout": {"days": 3, "instant": True}}),
        ("wider_choice", {}, {"to": "points"}),
        ("first", {"version": "2"}, {}),
    ],
    ids=["new parameter", "new field", "new choice", "new version"],
)
def test_an_old_process_leaves_a_call_that_only_the_new_release_can_run(hotel, release, options, changes):
    old = hotel.deploy()
    ask(old, "earlier", booking="bk_0", amount=200)
    new = hotel.deploy(release, **options)
    approved = hotel.approved(new, **changes)

    moved, left = old.resume_ready(), old.resume(approved.id)

    assert (moved, left.status, hotel.paid) == ([], "approved", [])
    assert left.message not in ("", approved.message)
    assert (new.resume(approved.id).status, len(hotel.paid)) == ("ok", 1)


@pytest.mark.parametrize(
    ("release", "options"), [("first", {"version": "2"}), ("narrower_choice", {})], ids=["version", "no fit"]
)
def test_a_new_version_or_arguments_that_no_longer_fit_void_an_approval(hotel, release, options):
    approved = hotel.approved(hotel.deploy(), to="bank")
    new = hotel.deploy(release, **options)
    ask(new, "later", booking="bk_2", amount=200)

    new.resume(approved.id)

    stored = hotel.ledger.call(approved.id)
    assert hotel.paid == []
    assert stored.status in ("rejected", "invalid")
    assert stored.message not in ("", approved.message)


def test_a_new_version_does_not_make_a_repeat_new(hotel):
    first = ask(hotel.deploy())

    assert ask(hotel.deploy(version="2"), "c2").repeat_of == first.id


def test_a_process_without_the_deps_of_the_request_leaves_it_and_says_why(hotel):
    gate = hotel.deploy()
    needs_deps, needs_none = hotel.approved(gate, deps=object()), hotel.approved(gate, booking="bk_2")

    moved, left = gate.resume_ready(), gate.resume(needs_deps.id)

    assert [one.id for one in moved] == [needs_none.id]
    assert (left.status, len(hotel.paid)) == ("approved", 1)
    assert "deps" in left.message
    assert gate.resume(needs_deps.id, deps=object()).status == "ok"


def test_reconcile_is_not_asked_without_the_deps_of_the_request(hotel):
    hotel.loses_answers = True
    gate = hotel.deploy(reconcile=lambda ctx: ctx.deps is not None)
    lost = ask(gate, deps=object())

    assert gate.resume(lost.id).status == "unknown"
    assert gate.resume(lost.id, deps=object()).status == "ok"


# Free text


@pytest.mark.parametrize("conversation", ["c1", "c2"])
@pytest.mark.parametrize("words", [{"why": "The shower ran cold"}, {"why": "cold"}, {}], ids=str)
def test_other_words_do_not_make_an_irreversible_call_new(hotel, words, conversation):
    gate = hotel.deploy("with_words")
    first = ask(gate, why="No hot water")

    again = ask(gate, conversation, **words)

    assert again.status in ("duplicate", "pending")
    assert (again.repeat_of, len(hotel.paid)) == (first.id, 1)


def test_other_words_do_not_put_an_unmarked_twin_before_the_approver(hotel):
    gate = hotel.deploy("with_words")
    first = ask(gate, amount=300, why="No hot water")

    again = ask(gate, "c2", amount=300, why="The shower ran cold")

    assert first.id in (again.id, again.repeat_of)


@pytest.mark.parametrize(
    ("options", "changes"),
    [
        ({"repeatable": True}, {}),
        ({"effect": "write"}, {}),
        ({}, {"booking": "bk_2"}),
        ({}, {"amount": 81}),
        ({}, {"urgent": True}),
    ],
    ids=str,
)
def test_other_words_are_a_new_call_where_more_differs_or_the_tool_allows_it(hotel, options, changes):
    gate = hotel.deploy("with_words", **options)
    ask(gate, why="No hot water")

    assert ask(gate, why="The lift was out", **changes).status == "ok"


def test_an_approval_binds_the_words_that_the_approver_read(hotel):
    gate = hotel.deploy("with_words")
    approved = hotel.approved(gate, why="No hot water")
    ask(gate, "c2", amount=300, why="Words that nobody approved")

    gate.resume(approved.id)

    assert hotel.paid == [{"amount": 300, "why": "No hot water"}]


def test_a_purge_keeps_the_guard_against_repeats_for_its_day(hotel):
    gate = hotel.deploy("with_words")
    ask(gate, why="No hot water")
    hotel.now += HOUR
    assert (hotel.ledger.purge(timedelta(minutes=1)), hotel.ledger.calls()) == (1, [])

    for conversation, why in [("c1", "No hot water"), ("c2", "The shower ran cold")]:
        repeat = ask(gate, conversation, why=why)
        assert (repeat.status, len(hotel.paid)) == ("pending", 1)
        hotel.ledger.cancel(repeat.id)
    hotel.now += 24 * HOUR

    assert ask(gate, "c3", why="No hot water").status == "ok"


# Clocks

skewed = pytest.mark.parametrize("skew", [-120, -2, 2, 120])


def machines(tools, path, skew):
    """Two gates on one ledger. The second one's clock is wrong by `skew` seconds."""
    return Gate(tools, ledger=path), Gate(tools, ledger=Ledger(path, clock=lambda: time.time() + skew))


@skewed
@pytest.mark.parametrize("conversations", ["aaaa", "abcd"])
def test_writes_take_effect_in_the_order_of_the_ledger(ledger_path, skew, conversations):
    guests = []

    @tool(effect="write")
    def set_guests(booking: Booking, count: int):
        guests.append(count)

    right, wrong = machines([set_guests], ledger_path, skew)
    turns = zip([wrong, right, right, wrong], [2, 3, 2, 3], conversations, strict=True)

    for gate, count, conversation in turns:
        gate.call("set_guests", {"booking": "bk_1", "count": count}, conversation=conversation)

    assert guests == [2, 3, 2, 3]


@skewed
def test_a_repeat_is_known_for_one_on_any_machine(ledger_path, skew):
    charge = tool(lambda: None, name="charge", effect="irreversible", needs_approval=False)
    right, wrong = machines([charge], ledger_path, skew)
    first = wrong.call("charge", conversation="c1")

    repeats = [right.call("charge", conversation=conversation) for conversation in ("c1", "c2")]

    assert [(one.status, one.repeat_of) for one in repeats] == [
        ("duplicate", first.id),
        ("pending", first.id),
    ]


@skewed
def test_a_denial_stands_until_the_user_speaks_whoever_recorded_it(ledger_path, skew):
    right, wrong = machines([tool(lambda: None, name="charge", effect="irreversible")], ledger_path, skew)
    words = ["Charge me", "Any news?", "Please ask them once more"]

    def charge(messages):
        return right.call("charge", conversation="c1", history=said(*words[:messages]))

    waiting = charge(1)
    charge(2)
    wrong.ledger.deny(waiting.id, by="maria")

    assert [charge(2).status, charge(3).status] == ["denied", "pending"]


@skewed
def test_a_record_is_looked_up_again_after_a_write_from_any_machine(ledger_path, skew):
    free_rooms, rivals = {"n_1": 1}, ["rival"]

    def find(value):
        night = {"id": value, "free": free_rooms[value]}
        if rivals:
            with ThreadPoolExecutor(1) as thread:
                thread.submit(book, wrong, rivals.pop()).result()
        return night

    @tool(effect="write", check=lambda night: night["free"] > 0)
    def reserve(night: Annotated[dict, Source("night", find=find, provenance=False)]):
        free_rooms[night["id"]] -= 1

    def book(gate, guest):
        return gate.call("reserve", {"night": "n_1"}, scope={"guest": guest})

    right, wrong = machines([reserve], ledger_path, skew)

    assert (book(right, "me").status, free_rooms) == ("rejected", {"n_1": 0})


# Scopes


@pytest.fixture
def sources(tmp_path):
    """Each finds "101" for both tenants."""
    engine = sa.create_engine(f"sqlite:///{tmp_path / 'hotel.db'}")
    with engine.begin() as connection:
        connection.exec_driver_sql("CREATE TABLE rooms (tenant TEXT, id TEXT, PRIMARY KEY (tenant, id))")
        connection.exec_driver_sql("INSERT INTO rooms VALUES ('acme', '101'), ('zeta', '101')")
    yield {
        "vocabulary": Source.of("room", ["101", "102"]),
        "per tenant": Source.sql("room", engine, "rooms", scope="tenant", provenance=False, suggest=0),
        "shared": Source("room", find=lambda value: value, provenance=False),
    }
    engine.dispose()


class Rooms:
    """Charges a room, with each tenant's own client in `deps`. A charge of 13 loses its answer."""

    def __init__(self, source, path):
        self.receipts, self.reconciled = [], []

        def look(room, ctx: Context):
            self.receipts = [receipt.arguments["amount"] for receipt in ctx.receipts(room)]

        def reconcile(ctx: Context):
            self.reconciled.append((ctx.scope["tenant"], ctx.deps))

        @tool(effect="write", check=look, reconcile=reconcile)
        def charge(room: Annotated[str, source], amount: int):
            if amount == 13:
                raise ConnectionError

        self.gate = Gate([charge], ledger=path)

    def charge(self, scope, amount):
        arguments, deps = {"room": "101", "amount": amount}, f"client of {scope['tenant']}"
        return self.gate.call("charge", arguments, scope=scope, deps=deps, history=said("Room 101"))


@pytest.mark.parametrize(
    ("kind", "is_shared"), [("vocabulary", False), ("per tenant", False), ("shared", True)]
)
def test_a_key_locks_and_counts_across_scopes_only_if_it_names_one_record(
    ledger_path, sources, kind, is_shared
):
    rooms = Rooms(sources[kind], ledger_path)
    rooms.charge(ACME, 5)
    rooms.charge(ZETA, 6)
    assert rooms.receipts == ([5] if is_shared else [])

    lost = rooms.charge(ACME, 13)

    assert rooms.charge(ACME, 7).blocked_by == lost.id
    assert rooms.charge(ZETA, 8).blocked_by == (lost.id if is_shared else None)


def test_a_per_tenant_key_is_one_record_for_everyone_in_the_tenant(ledger_path, sources):
    rooms = Rooms(sources["per tenant"], ledger_path)
    rooms.charge(ACME | {"user": "ann"}, 5)
    lost = rooms.charge(ACME | {"user": "bob"}, 13)

    assert rooms.receipts == [5]
    assert rooms.charge(ACME | {"user": "cy"}, 7).blocked_by == lost.id


@pytest.mark.parametrize("kind", ["vocabulary", "per tenant", "shared"])
def test_reconcile_is_never_given_the_deps_of_another_scope(ledger_path, sources, kind):
    rooms = Rooms(sources[kind], ledger_path)
    rooms.charge(ACME, 13)

    rooms.charge(ZETA, 6)
    assert rooms.reconciled == []
    rooms.charge(ACME, 7)
    assert set(rooms.reconciled) == {("acme", "client of acme")}


# The verdict

extras = Source.of("extra", ["Parking", "Breakfast"])


@pytest.mark.parametrize(
    ("name", "failed", "later", "is_another_attempt"),
    [
        ("add_extra", {"booking": "bk_1", "extra": "Parking"}, {}, True),
        ("add_extra", {"booking": "bk_1", "extra": "Parking"}, {"extra": "parking"}, True),
        ("add_extra", {"booking": "bk_1", "extra": "Parking"}, {"extra": "Breakfast"}, False),
        ("add_extra", {"booking": "bk_1", "extra": "Parking"}, {"booking": "bk_2"}, False),
        ("switch_on", {"booking": "bk_1", "service": "wifi"}, {"service": "minibar"}, False),
        ("unlock", {"door": 12}, {}, True),
        ("unlock", {"door": 12}, {"door": 14}, False),
        ("unlock", {"door": "the twelfth"}, {"door": 12}, True),
    ],
    ids=str,
)
def test_a_later_call_hides_a_failure_only_if_it_is_another_attempt(name, failed, later, is_another_attempt):
    outages = [] if failed.get("door") == "the twelfth" else [ToolError("The system is busy.")]

    def act():
        if outages:
            raise outages.pop()

    def add_extra(booking: Booking, extra: Annotated[str, extras]):
        act()

    def switch_on(booking: Booking, service: Literal["wifi", "minibar"]):
        act()

    def unlock(door: int):
        act()

    model = ScriptedModel([call(name, **failed), call(name, **failed | later), "Anything else?"])
    tools = [tool(function, effect="write") for function in (add_extra, switch_on, unlock)]

    run = Agent(model, tools=tools).run("Please see to it")

    first, second = run.calls
    assert (first.status != "ok", second.status) == (True, "ok")
    assert run.status == ("completed" if is_another_attempt else "failed")
    assert (first.id in [notice.call for notice in run.notices]) != is_another_attempt
