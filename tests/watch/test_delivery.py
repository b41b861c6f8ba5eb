import asyncio
import logging
import subprocess
import sys
import threading
import time

import pytest
import standardwebhooks

from groundcall import UsageError
from groundcall.watch import DeliveryError, Watcher, alerts
from tests.support.receiver import Receiver
from tests.watch.traffic import Traffic


def test_many_processes_deliver_an_alert_once(ledger_url, hook):
    traffic = Traffic(ledger_url)
    traffic.break_down()
    script = "import sys; from groundcall.watch import Watcher; w = Watcher(sys.argv[1], webhook=sys.argv[2])"
    command = [sys.executable, "-c", f"{script}; print(flush=True); input(); w.check()", ledger_url, hook.url]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    processes = [subprocess.Popen(command, text=True, **pipes) for _ in range(4)]
    for process in processes:
        process.stdout.readline()
    for process in processes:
        print(file=process.stdin, flush=True)
    logged = "".join(process.communicate()[1] for process in processes)

    assert [process.returncode for process in processes] == [0] * 4
    assert len(alerts(traffic.ledger)) == len(hook.received) == logged.count("get_order.order") == 1
    traffic.ledger.close()


def test_an_alert_that_is_being_delivered_is_left_alone(traffic, path):
    traffic.break_down()
    traffic.time = time.time()  # The second watcher judges the lease by the real clock.
    received, entered, leave = [], threading.Event(), threading.Event()

    def slowly(alert):
        entered.set()
        leave.wait(30)
        received.append(alert)

    first = threading.Thread(target=Watcher(traffic.ledger, on_alert=slowly).check)
    first.start()
    assert entered.wait(30)
    assert Watcher(path, on_alert=received.append).check() == []
    leave.set()
    first.join()
    assert len(received) == 1


def test_an_alert_outlives_a_watcher_that_dies_while_delivering_it(traffic, path):
    traffic.break_down()
    script = "import os, sys; from groundcall.watch import Watcher\n"
    script += "Watcher(sys.argv[1], on_alert=lambda _: os._exit(9)).check()"
    assert subprocess.run([sys.executable, "-c", script, path], capture_output=True).returncode == 9
    received = []
    Watcher(path, on_alert=received.append).check()
    assert len(received) == 1


@pytest.mark.parametrize("status", [302, 404, 500])
def test_a_failed_webhook_is_tried_again_and_the_others_are_not(traffic, hook, caplog, status):
    traffic.break_down()
    hook.statuses, received = [status], []
    watcher = Watcher(traffic.ledger, webhook=hook.url, on_alert=received.append, values=True)
    with pytest.raises(DeliveryError, match=f"webhook: it answered with status {status}") as raised:
        watcher.check()
    assert "s3cret" not in str(raised.value)

    (alert,) = watcher.check()
    assert watcher.check() == []
    assert hook.received == [alert.to_dict()]
    assert hook.keys == [alert.id] * 2
    assert received == [record.alert for record in caplog.records] == [alert]


def test_a_webhook_that_is_down_loses_nothing_when_its_address_is_mended(traffic, hook):
    traffic.break_down()
    with pytest.raises(DeliveryError, match="cannot be reached") as raised:
        Watcher(traffic.ledger, webhook="http://127.0.0.1:9/s3cret").check()
    assert "s3cret" not in str(raised.value)
    assert raised.value.__cause__ is None
    Watcher(traffic.ledger, webhook=hook.url).check()
    assert len(hook.received) == 1


def test_an_alert_that_a_callback_cannot_take_does_not_hold_up_the_next(traffic):
    traffic.break_down(tool="track_order")
    traffic.break_down()
    received = []

    def picky(alert):
        if alert.tool == "track_order":
            raise RuntimeError
        received.append(alert.tool)

    with pytest.raises(DeliveryError, match="it raised RuntimeError"):
        Watcher(traffic.ledger, on_alert=picky).check()
    assert received == ["get_order"]


async def test_a_running_watcher_goes_on_after_a_failure(traffic, caplog):
    received, tries = asyncio.Queue(), []

    async def page(alert):
        tries.append(alert)
        if len(tries) == 1:
            raise ConnectionError
        await received.put(alert)

    task = asyncio.create_task(Watcher(traffic.ledger, on_alert=page).arun(every=0.02))
    await asyncio.to_thread(traffic.break_down)
    assert (await asyncio.wait_for(received.get(), 30)).tool == "get_order"
    task.cancel()
    await asyncio.wait([task])
    assert [record.levelno for record in caplog.records] == [logging.WARNING, logging.ERROR]


def test_a_value_stays_text_in_a_chat_message_and_a_log(traffic, hook, caplog):
    traffic.break_down("<!channel>\n\x1b[2J")
    Watcher(traffic.ledger, webhook=hook.url, values=True).check()
    assert "&lt;!channel&gt;" in hook.received[0]["text"]
    assert caplog.messages[0].isprintable()


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, {"callback", "returned"}),
        ({"values": True}, {"callback", "returned", "log", "webhook"}),
        ({"values": False}, set()),
    ],
)
def test_values_leave_the_application_only_by_choice(traffic, hook, caplog, options, expected):
    traffic.break_down("ann@example.com")
    received = []

    (alert,) = Watcher(traffic.ledger, webhook=hook.url, on_alert=received.append, **options).check()

    (record,) = caplog.records
    seen = {"callback": received, "returned": [alert], "log": vars(record), "webhook": hook.received}
    assert {where for where, what in seen.items() if "ann@example.com" in repr(what)} == expected
    assert all(alert.examples[0].call in repr(what) for what in seen.values())


def test_a_word_is_no_choice_to_send_values(path):
    with pytest.raises(UsageError, match="values must be True or False"):
        Watcher(path, values="no")


@pytest.mark.parametrize(
    "webhook", ["hooks.example.com/x", "file:///x", "http://", "http://a:b/", "http://["]
)
def test_a_bad_webhook_is_refused_at_once(path, webhook):
    with pytest.raises(UsageError, match="not an HTTP address"):
        Watcher(path, webhook=webhook)


def test_a_watcher_needs_a_ledger():
    with pytest.raises(UsageError, match="GROUNDCALL_LEDGER"):
        Watcher()


def test_a_webhook_with_a_secret_is_signed(traffic):
    secret = "whsec_" + "A" * 32
    traffic.break_down()
    with Receiver() as receiver:
        (alert,) = Watcher(traffic.ledger, webhook=receiver.url, webhook_secret=secret).check()

    (post,) = receiver.posts
    assert standardwebhooks.Webhook(secret).verify(post.body, post.headers)["id"] == alert.id
    assert post.headers["webhook-id"] == alert.id
