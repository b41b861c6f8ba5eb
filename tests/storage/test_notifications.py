"""Staff are told of every pending call, whatever dies, hangs or fails."""

import asyncio
import subprocess
import sys
import threading
import time

import pytest

from groundcall import Gate, Ledger
from groundcall.gate import notifier
from tests.support.children import Child, around_commits, at_once, die, eventually
from tests.support.shop import Shop


class Staff:
    """Every process tells the same ones."""

    def __init__(self, path):
        self._path = path
        path.touch()

    def __call__(self, call):
        with self._path.open("a") as file:
            print(call.id, file=file)

    @property
    def told(self):
        return self._path.read_text().split()


@pytest.fixture
def staff(tmp_path):
    return Staff(tmp_path / "told")


@pytest.fixture(autouse=True)
def _patient(monkeypatch):
    monkeypatch.setattr(notifier, "PATIENCE", 30)


def telling(ledger, on_pending, **options):
    shop = Shop(ledger, **options)
    shop.gate = Gate(shop.tools, ledger=shop.ledger, on_pending=on_pending)
    return shop


@pytest.mark.parametrize(
    ("moment", "times"), [("after the commit", 1), ("before sending", 1), ("after sending", 2)]
)
def test_a_worker_tells_of_a_call_whose_process_was_killed(ledger_url, staff, moment, times):
    def on_pending(call):
        if moment == "after sending":
            staff(call)
        die()

    def ask():
        shop = telling(ledger_url, staff if moment == "after the commit" else on_pending)
        shop.ask(amount=10)
        if moment == "after the commit":
            around_commits(shop.ledger, after=lambda durable: durable and die())
        shop.ask(amount=150)

    assert Child(ask).result() == "killed"
    worker = telling(ledger_url, staff)
    for _ in range(2):
        worker.gate.resume_ready()

    (waiting,) = worker.ledger.pending()
    assert staff.told == [waiting.id] * times


def test_workers_at_once_tell_of_each_call_once(ledger_url, staff):
    waiting = [Shop(ledger_url).ask(amount=amount).id for amount in range(101, 111)]
    worker = telling(ledger_url, lambda call: (time.sleep(0.05), staff(call))[1])

    at_once(*[worker.gate.resume_ready] * 3)

    assert sorted(staff.told) == sorted(waiting)


def test_calls_that_always_fail_keep_no_other_back_and_are_tried_ever_less_often(ledger_url, staff):
    now, tries = [time.time()], []
    ledger = Ledger(ledger_url, clock=lambda: now[0])
    *broken, sound = [Shop(ledger).ask(amount=amount).id for amount in range(101, 112)]
    worker = telling(ledger, lambda call: staff(call) if call.id == sound else tries.append(call.id) or 1 / 0)

    worker.gate.resume_ready()
    assert staff.told == [sound]

    counts = []
    for seconds in (0, 4, 2, 29, 2):
        now[0] += seconds
        worker.gate.resume_ready()
        counts.append(len(tries) / len(broken))
    assert counts == [2, 2, 3, 3, 4]


def test_a_hook_that_hangs_holds_neither_a_request_nor_a_worker(ledger_url, staff, monkeypatch):
    monkeypatch.setattr(notifier, "PATIENCE", 0.05)
    entered, over = [], threading.Event()

    def on_pending(call):
        if call.arguments["amount"] == 150:
            entered.append(call.id)
            over.wait(60)
        staff(call)

    shop = telling(ledger_url, on_pending)
    stuck, untold = shop.ask(amount=150), Shop(ledger_url).ask(amount=160)
    queued = shop.ledger.approve(Shop(ledger_url).ask(amount=170).id, by="maria")

    assert [call.id for call in shop.gate.resume_ready()] == [queued.id]
    assert eventually(lambda: staff.told) == [untold.id]
    over.set()
    eventually(lambda: shop.ledger.queries.failures_to_tell(stuck.id) is None)
    assert (entered, staff.told) == ([stuck.id], [untold.id, stuck.id])


@pytest.mark.parametrize("kind", ["sync", "async"])
def test_a_try_that_outlasts_its_time_has_failed(ledger_path, staff, monkeypatch, caplog, kind):
    over = threading.Event()
    hangs = {"sync": lambda call: over.wait(60), "async": lambda call: asyncio.sleep(60)}[kind]
    with monkeypatch.context() as patch:
        patch.setattr(notifier, "TIMEOUT", 0.05)
        waiting = telling(ledger_path, hangs).ask(amount=150)
    telling(ledger_path, staff).gate.resume_ready()
    over.set()

    assert staff.told == [waiting.id]
    assert "did not return" in caplog.text


def test_a_call_that_is_sent_back_while_staff_are_being_told_is_told_again(ledger_url, staff):
    needed = [1]

    def approve_at_once(call):
        needed[0] = 2
        Shop(ledger_url, approvers=lambda: needed[0]).gate.resume(shop.ledger.approve(call.id, by="maria").id)

    shop = telling(ledger_url, approve_at_once, approvers=lambda: needed[0])
    waiting = shop.ask(amount=150)
    telling(ledger_url, staff).gate.resume_ready()

    assert staff.told == [waiting.id]


@pytest.mark.parametrize(("seconds", "is_told_again"), [(0.5, False), (3600, True)])
def test_a_script_waits_at_its_exit_for_a_slow_hook_but_not_for_ever(
    ledger_path, staff, seconds, is_told_again
):
    script = f"""
import time
from groundcall import Gate
from groundcall.gate import notifier
from tests.support.shop import Shop

notifier.PATIENCE, notifier.TIMEOUT = 0.2, 3
shop = Shop({str(ledger_path)!r})
shop.gate = Gate(shop.tools, ledger=shop.ledger, on_pending=lambda call: time.sleep({seconds}))
shop.ask(amount=150)
"""
    ended = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, timeout=120, check=True
    )
    telling(ledger_path, staff).gate.resume_ready()

    assert "Traceback" not in ended.stderr
    assert bool(staff.told) == is_told_again
