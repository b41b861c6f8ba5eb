"""Running totals that are declared with `Limit`."""

import itertools
import threading
import time
from concurrent.futures import ThreadPoolExecutor, wait
from datetime import timedelta
from decimal import Decimal
from typing import Annotated

import pytest

from groundcall import DeclarationError, Gate, Ledger, Limit, Source, ToolError, UsageError, tool
from tests.support.postgres import ledger_url, postgres_url  # noqa: F401
from tests.support.shop import said

DAY = timedelta(days=1)
ACME, ZETA = {"tenant": "acme"}, {"tenant": "zeta"}

cards = Source("card", find=lambda value: value.lower(), provenance=False)


class Issuer:
    """Tops up gift cards. Each request has a conversation of its own."""

    def __init__(self, url):
        self.now = time.time()
        self.ledger = Ledger(url, clock=lambda: self.now)
        self.paid = []
        self.provider = lambda: None
        self._requests = itertools.count()

    def deploy(self, name="top_up", **options):
        def top_up(card: Annotated[str, cards], amount: Decimal, memo: str = "", gift: bool = False):
            self.paid.append(amount)
            return self.provider()

        self.name = name
        self.gate = Gate([tool(top_up, name=name, effect="write", **options)], ledger=self.ledger)

    def ask(self, amount, card="gc_1", scope=ACME):
        where = {"conversation": f"c{next(self._requests)}", "scope": scope, "history": said("Top it up")}
        return self.gate.call(self.name, {"card": card, "amount": amount}, **where)

    def statuses(self, *amounts, **where):
        return [self.ask(amount, **where).status for amount in amounts]

    def approve_and_run(self, call):
        return self.gate.resume(self.ledger.approve(call.id, by="maria").id)

    def let_pass(self, **period):
        self.now += timedelta(**period).total_seconds()


@pytest.fixture
def issuer(ledger_url):  # noqa: F811
    issuer = Issuer(ledger_url)
    yield issuer
    issuer.ledger.close()


def lose_the_answer():
    raise ConnectionError


def decline():
    raise ToolError("Declined.")


@pytest.mark.parametrize("in_a_list", [False, True], ids=["alone", "in a list"])
@pytest.mark.parametrize(
    ("option", "over"), [("needs_approval", "pending"), ("confirm", "unconfirmed"), ("check", "rejected")]
)
def test_a_total_may_reach_its_limit_and_not_pass_it(issuer, option, over, in_a_list):
    limit = Limit("amount", 50, per="card")
    issuer.deploy(**{option: [limit] if in_a_list else limit})

    assert issuer.statuses(51, 30, 21, 20, "0.01") == [over, "ok", over, "ok", over]
    assert issuer.paid == [30, 20]


@pytest.mark.parametrize(
    ("option", "rule", "over"),
    [
        ("needs_approval", lambda amount: amount == 13, "pending"),
        ("confirm", lambda amount: amount == 13, "unconfirmed"),
        ("check", lambda amount: amount != 13, "rejected"),
    ],
)
def test_any_rule_of_a_list_stops_the_call(issuer, option, rule, over):
    issuer.deploy(**{option: [Limit("amount", 50, per="card"), rule, Limit("amount", 80, per="tenant")]})

    assert issuer.statuses(13, 51, 45) == [over, over, "ok"]
    assert issuer.statuses(36, 35, card="gc_2") == [over, "ok"]


def test_two_limits_on_one_total_count_a_call_once(issuer):
    issuer.deploy(needs_approval=Limit("amount", 50, per="card"), check=Limit("amount", 80, per="card"))

    assert issuer.statuses(30, 20, 31, 29) == ["ok", "ok", "rejected", "pending"]


def test_a_total_per_record_follows_the_record_whoever_asks_and_however_it_is_spelled(issuer):
    issuer.deploy(check=Limit("amount", 50, per="card"))
    issuer.ask(40)

    assert issuer.ask(11, "GC_1").status == "rejected"
    assert issuer.ask(11, scope=ZETA).status == "rejected"
    assert issuer.ask(50, "gc_2").status == "ok"


def test_a_total_per_scope_key_is_split_by_that_key_alone(issuer):
    issuer.deploy(check=Limit("amount", 50, per="tenant"))
    issuer.ask(40, scope=ACME | {"user": "ann"})

    assert issuer.ask(11, "gc_2").status == "rejected"
    assert issuer.ask(11, "gc_2", ACME | {"user": "bob", "channel": "sms"}).status == "rejected"
    assert issuer.ask(50, "gc_2", ZETA | {"user": "ann"}).status == "ok"


def test_a_total_per_word_of_a_vocabulary_is_kept_within_the_scope(ledger_path):
    currencies = Source.of("currency", ["CHF", "SEK"])

    @tool(effect="write", check=Limit("amount", 50, per="currency"))
    def exchange(currency: Annotated[str, currencies], amount: int): ...

    gate = Gate([exchange], ledger=ledger_path)
    asks = [(ACME, "CHF", 40), (ACME, "chf", 11), (ACME, "SEK", 50), (ZETA, "CHF", 50)]

    statuses = [
        gate.call("exchange", {"currency": currency, "amount": amount}, scope=scope).status
        for scope, currency, amount in asks
    ]

    assert statuses == ["ok", "rejected", "ok", "ok"]


def test_a_limit_with_no_parameter_counts_calls(issuer):
    issuer.deploy(check=Limit(None, 2, per="card"))

    assert issuer.statuses(900, -1, 0) == ["ok", "ok", "rejected"]


@pytest.mark.parametrize("number", [float, Decimal])
def test_fractions_add_up_exactly(ledger_path, number):
    @tool(effect="write", repeatable=True, check=Limit("amount", Decimal("0.3"), per="tenant"))
    def tip(amount: number): ...

    gate = Gate([tip], ledger=ledger_path)

    statuses = [gate.call("tip", {"amount": 0.1}, scope=ACME).status for _ in range(4)]

    assert statuses == ["ok", "ok", "ok", "rejected"]


def test_an_amount_that_is_left_at_its_default_counts(ledger_path):
    @tool(effect="write", repeatable=True, check=Limit("amount", 50, per="tenant"))
    def goodwill(amount: int = 20): ...

    gate = Gate([goodwill], ledger=ledger_path)

    assert [gate.call("goodwill", {}, scope=ACME).status for _ in range(3)] == ["ok", "ok", "rejected"]


def test_a_negative_amount_never_lowers_a_total(issuer):
    issuer.deploy(check=Limit("amount", 50, per="card"))

    issuer.statuses(40, -5, -700)

    assert issuer.ask(11).status == "rejected"


def test_a_window_slides(issuer):
    issuer.deploy(check=Limit("amount", 50, per="tenant", within=DAY))
    issuer.ask(30)
    issuer.let_pass(hours=12)
    issuer.ask(20)

    issuer.let_pass(hours=11, minutes=58)
    assert issuer.statuses(1) == ["rejected"]
    issuer.let_pass(minutes=4)
    assert issuer.statuses(31, 29) == ["rejected", "ok"]


def test_a_total_with_no_window_never_starts_afresh(issuer):
    issuer.deploy(check=Limit("amount", 50, per="card"))
    issuer.ask(40)
    issuer.let_pass(days=800)

    assert issuer.statuses(11, 10) == ["rejected", "ok"]


def test_a_call_counts_from_when_it_is_executed(issuer):
    issuer.deploy(needs_approval=True, check=Limit("amount", 50, per="tenant", within=DAY))
    waiting = [issuer.ask(45, card) for card in ("gc_1", "gc_2", "gc_3")]
    issuer.let_pass(days=3)

    assert [issuer.approve_and_run(call).status for call in waiting] == ["ok", "rejected", "rejected"]
    issuer.let_pass(hours=23)
    assert issuer.statuses(6) == ["rejected"]
    issuer.let_pass(hours=2)
    assert issuer.statuses(50) == ["pending"]
    assert issuer.paid == [45]


def test_an_approval_passes_the_limit_that_asked_for_it_and_then_counts(issuer):
    issuer.deploy(needs_approval=Limit("amount", 50, per="card"))
    waiting = issuer.ask(70)

    assert issuer.statuses(10) == ["ok"]
    assert issuer.approve_and_run(waiting).status == "ok"
    assert issuer.statuses(1) == ["pending"]


def test_calls_that_were_queued_side_by_side_are_counted_as_they_run(issuer):
    issuer.deploy(worker_only=True, needs_approval=Limit("amount", 50, per="tenant"))
    queued = [issuer.ask(30, card) for card in ("gc_1", "gc_2")]

    issuer.gate.resume_ready()

    assert sorted(issuer.ledger.call(call.id).status for call in queued) == ["ok", "pending"]


def test_a_running_call_counts(issuer):
    issuer.deploy(check=Limit("amount", 50, per="tenant"))
    started, finish = threading.Event(), threading.Event()
    issuer.provider = lambda: started.set() or finish.wait(30)

    with ThreadPoolExecutor() as threads:
        first = threads.submit(issuer.ask, 40)
        assert started.wait(30)
        issuer.provider = lambda: None
        second = threads.submit(issuer.ask, 11, "gc_2")
        wait([second], timeout=5)
        finish.set()

    assert (first.result().status, second.result().status) == ("ok", "rejected")


@pytest.mark.parametrize(
    ("provider", "happened", "counts"),
    [
        pytest.param(lose_the_answer, None, True, id="unknown"),
        pytest.param(lose_the_answer, True, True, id="settled as done"),
        pytest.param(lose_the_answer, False, False, id="settled as not done"),
        pytest.param(decline, None, False, id="raised a refusal"),
        pytest.param(lambda: {"error": "Declined."}, None, False, id="returned a refusal"),
    ],
)
def test_a_call_counts_unless_it_is_known_not_to_have_happened(issuer, provider, happened, counts):
    issuer.deploy(check=Limit("amount", 50, per="tenant"))
    issuer.provider = provider
    first = issuer.ask(40)
    if happened is not None:
        issuer.ledger.settle(first.id, happened=happened, by="ops")
    issuer.provider = lambda: None

    assert issuer.statuses(11, 10, card="gc_2") == ["rejected" if counts else "ok", "ok"]


@pytest.mark.parametrize(("name", "status"), [("credit", "rejected"), (None, "ok")])
def test_tools_share_a_total_only_by_name(ledger_path, name, status):
    named = {"name": name} if name else {}

    @tool(effect="write", check=Limit("amount", 50, per="tenant", **named))
    def top_up(amount: int): ...

    @tool(effect="write", check=Limit("value", 50, per="tenant", **named))
    def send_voucher(value: int): ...

    gate = Gate([top_up, send_voucher], ledger=ledger_path)
    gate.call("top_up", {"amount": 40}, scope=ACME)

    assert gate.call("send_voucher", {"value": 11}, scope=ACME).status == status
    assert gate.call("send_voucher", {"value": 10}, scope=ACME).status == "ok"


@pytest.mark.parametrize("per", ["card", "tenant"])
def test_a_named_total_outlives_a_rename_and_a_new_ceiling(issuer, per):
    issuer.deploy("top_up", check=Limit("amount", 50, per=per, name="credit"))
    issuer.ask(40)

    issuer.deploy("load_card", check=Limit("amount", 60, per=per, name="credit"))

    assert issuer.statuses(21, 20) == ["rejected", "ok"]


def test_a_new_limit_counts_the_calls_from_before_it_was_declared(issuer):
    issuer.deploy()
    issuer.ask(40)

    issuer.deploy(check=Limit("amount", 50, per="tenant"))

    assert issuer.statuses(11, 10) == ["rejected", "ok"]


@pytest.mark.parametrize("within", [None, DAY], ids=["ever", "a day"])
@pytest.mark.parametrize("per", ["card", "tenant"])
def test_a_purge_does_not_lower_a_total(issuer, per, within):
    issuer.deploy(check=Limit("amount", 50, per=per, within=within))
    issuer.ask(40)
    issuer.let_pass(hours=2)

    assert issuer.ledger.purge(timedelta(hours=1)) == 1
    assert issuer.ledger.calls() == []
    assert issuer.statuses(11, 10) == ["rejected", "ok"]


@pytest.mark.parametrize("approved_first", [False, True], ids=["new calls", "approved calls"])
def test_calls_that_race_cannot_pass_a_limit_together(issuer, ledger_url, approved_first):  # noqa: F811
    # Each has its own connections and its own card, so only the total stands between them.
    rivals = [Issuer(ledger_url) for _ in range(6)]
    line = threading.Barrier(len(rivals))
    issuer.ledger.calls()

    def race(number):
        rival = rivals[number]
        rival.deploy(needs_approval=approved_first, check=Limit("amount", 50, per="tenant"))
        request = {"name": "top_up", "arguments": {"card": f"gc_{number}", "amount": 20}, "scope": ACME}
        waiting = rival.gate.call(**request, conversation=f"r{number}") if approved_first else None
        line.wait(30)
        ended = (
            rival.approve_and_run(waiting)
            if waiting
            else rival.gate.call(**request, conversation=f"r{number}")
        )
        rival.ledger.close()
        return ended.status

    with ThreadPoolExecutor(len(rivals)) as threads:
        statuses = sorted(threads.map(race, range(len(rivals))))

    assert statuses == ["ok"] * 2 + ["rejected"] * 4
    assert sum(sum(rival.paid) for rival in rivals) == 40


@pytest.mark.parametrize("scope", [{}, {"user": "ann"}, {"tenant": None}], ids=str)
@pytest.mark.parametrize("option", ["needs_approval", "confirm", "check"])
def test_a_scope_that_lacks_the_key_never_runs_the_call(ledger_path, option, scope):
    issuer = Issuer(ledger_path)
    issuer.deploy(**{option: Limit("amount", 50, per="tenant")})

    assert issuer.ask(1, scope=scope).status != "ok"
    assert issuer.paid == []


def test_the_approver_sees_each_total_and_its_limit(issuer):
    issuer.deploy(
        needs_approval=Limit("amount", 50, per="card", name="on this card"),
        check=Limit("amount", 500, per="tenant", within=DAY, name="today"),
    )
    issuer.ask("30.25")
    issuer.ask(7, "gc_2")

    returned = issuer.ask("20.50")

    (stored,) = issuer.ledger.pending()
    assert isinstance(stored.totals, tuple)
    assert stored.totals == returned.totals
    shown = {one.name: (one.total, one.limit) for one in stored.totals}
    assert shown == {"on this card": (Decimal("50.75"), 50), "today": (Decimal("57.75"), 500)}
    assert {type(number) for pair in shown.values() for number in pair} == {Decimal}


@pytest.mark.parametrize(
    ("parameter", "most", "options", "named"),
    [
        ("amonut", 50, {}, "amonut"),
        ("memo", 50, {}, "memo"),
        ("gift", 50, {}, "gift"),
        ("card", 50, {}, "card"),
        ("amount", 50, {"per": "memo"}, "memo"),
        ("amount", 50, {"per": 7}, "per"),
        ("amount", -1, {}, "-1"),
        ("amount", float("nan"), {}, "(?i)nan"),
        ("amount", "plenty", {}, "plenty"),
        ("amount", 50, {"within": 3600}, "within"),
        ("amount", 50, {"within": timedelta()}, "within"),
        ("amount", 50, {"within": -DAY}, "within"),
    ],
)
def test_a_mistake_in_a_limit_is_named_when_it_is_declared(ledger_path, parameter, most, options, named):
    with pytest.raises(DeclarationError, match=named):
        Issuer(ledger_path).deploy(check=Limit(parameter, most, **{"per": "tenant"} | options))


@pytest.mark.parametrize("option", ["needs_approval", "confirm", "check"])
def test_a_list_holds_only_limits_and_functions(ledger_path, option):
    with pytest.raises(DeclarationError, match=option):
        Issuer(ledger_path).deploy(**{option: [Limit("amount", 50, per="card"), 50]})


def test_asking_for_the_receipts_of_no_tool_raises(ledger_path):
    raised = []

    def few_so_far(ctx):
        try:
            return len(ctx.receipts(tool="topup")) < 3
        except UsageError as error:
            raised.append(str(error))
            raise

    issuer = Issuer(ledger_path)
    issuer.deploy(check=few_so_far)

    issuer.ask(1)

    assert issuer.paid == []
    assert "topup" in raised[0]
