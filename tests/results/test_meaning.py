import asyncio
import concurrent.futures
import dataclasses
import enum
import json
import re
import sqlite3
import subprocess
import sys
from collections import namedtuple
from http import HTTPStatus
from types import SimpleNamespace

import attrs
import msgspec
import numpy as np
import pydantic
import pytest
import sqlalchemy as sa
from hypothesis import given
from hypothesis import strategies as st
from mcp import types

from groundcall import Gate, ToolError, tool
from groundcall.integrations.mcp.results import value_of
from groundcall.results import Meaning, finished, is_unfinished, read_result


class State(enum.Enum):
    DONE = 1
    FAILED = 2
    NO = "declined"


class Model(pydantic.BaseModel):
    status: object


class Plain:
    def __init__(self, status):
        self.status = status


class Computed:
    @property
    def ok(self):
        return False


class Broken:
    @property
    def error(self):
        raise RuntimeError("ana@example.com")


def exited(code):
    return subprocess.run([sys.executable, "-S", "-c", f"raise SystemExit({code})"])


def mcp_result(**fields):
    return types.CallToolResult(content=[types.TextContent(text="Closed.")], **fields)


ORDER = {"order_id": "o_1", "payments": [{"status": "failed"}, {"status": "paid"}], "body": "Error: a title"}

# What it means of a write, and of a read.
TABLE = {
    ("ok", "ok"): [
        *(None, 0, 450, True, "", [], {}, (), b"\xff", object(), "sent", "cancelled", "404"),
        *("Error handling was enabled", "Errors: 0", "Error budget raised", "Failed: 0, sent: 3"),
        *("Removed 3 failed jobs", "No errors", "Error-free import", "Error code updated"),
        *({"errors": []}, {"error": None}, {"error": "", "id": 1}, {"isError": False}, {"error_code": "0"}),
        *({"status": each} for each in ("cancelled", "pending", "no_error", 200, 1, True, None)),
        *({"success": 0, "skipped": 3}, {"sent": 3, "failed": 0}, {"returncode": 0}, {"state": "TX"}),
        *({"id": 7, "code": 404}, {"id": 7, "active": False}, {"active": False}, {"tags": ["bug", "error"]}),
        *({"late": np.False_}, {"row": [False, 1]}, {"id": 1, "result": False}),
        *(ORDER, [ORDER], (Plain("new"), False), ("re_1", 450), ({"id": 1}, 201), [True, True]),
        {"ResponseMetadata": {"HTTPStatusCode": 200}, "Failed": []},
        {"data": {"refund": {"id": 1, "userErrors": []}}},
        *({"error": "", "count": 0}, {"error": "", "ok": True}, {"id": 1, "type": "sync_error"}),
        *(
            {"previous_status": "failed"},
            {"oldState": "error"},
            {"status_before": "failed"},
            {"sum_result": 404},
        ),
        *({"id": 1, "last_payment": {"status": "failed"}}, {"id": 1, "lastRunStatus": "failed"}),
        *({"id": 1, "charges": {"data": [{"status": "failed"}]}}, {"previous_state": {"status": "failed"}}),
        *({"id": 1, "charges": {"ch_1": {"status": "failed"}}}, {"id": 1, "refund": {"status": "cancelled"}}),
        *(
            {"order_status": "cancelled"},
            {"kyc_status": "unknown", "delivery_status": "partial"},
            {"billing_state": "OK"},
        ),
        *("<html><title>Error handling in Python</title>", "<html><title>Invoice 502</title>"),
        *(Plain(State.DONE), exited(0), mcp_result(), np.arange(3), sqlite3.connect(":memory:").cursor()),
    ],
    ("failed", "failed"): [
        *({"error": "No."}, {"error": {"code": 7}}, {"Error": True}, {"isError": True}, {"status": "ERROR"}),
        *({"status": 402}, {"statusCode": "403"}, {"status_code": 429}, {"status": "not_found"}),
        *({"ok": False, "error": "not_in_channel"}, {"success": False, "message": "No such customer."}),
        *({"error": ToolError("bad")}, {"ResponseMetadata": {"HTTPStatusCode": 400}}),
        *("Error: no", " error: no", "ERROR no", "Error sending mail", "KeyError: 'a'", "Failed to pay"),
        "Error: the total is 30, but paid 25",
        *(
            "Error: 500 is over the limit",
            {"error": "Over the limit of 500.", "limit": 500},
            {"error": "HTTP 402"},
        ),
        *(
            {"error": {"type": "card_error", "code": "expired_card"}},
            {"error": "No.", "order_status": "paid"},
        ),
        *(
            {"error": "Connection refused"},
            {"error": {"message": "No.", "intent": {"id": 1, "for": "timeout"}}},
        ),
        *("Error 402", "stripe.CardError: no", b"Error: no", b'{"error": "no funds"}', "{'error': Oops()}"),
        *(({"detail": "No."}, 402), (403, {}), ("No.", HTTPStatus.FORBIDDEN), HTTPStatus.NOT_FOUND),
        *(ToolError("Closed."), mcp_result(is_error=True), '{"error": "cut \\ud83d", "n": NaN}'),
    ],
    ("failed", "ok"): [
        *({"id": 1, "status": "failed"}, {"status": "Declined"}, {"state": "FAILED"}, {"status": False}),
        *({"ok": False}, {"success": "false"}, {"success": np.False_}, {"failed": True}, "declined"),
        *({"id": 1, "status": "error"}, {"id": 1, "status": 404}, "{'success': False}", Computed()),
        *({"success": False, "status": "rejected"}, State.FAILED, Plain(State.FAILED), Plain(State.NO)),
    ],
    ("unknown", "failed"): [
        *({"status": 503}, {"status_code": 408}, {"status": 409, "error": "x"}, ({}, 500), ("No.", 402)),
        *({"ResponseMetadata": {"HTTPStatusCode": 500}}, {"code": 401, "message": "No."}),
        *({"success": True, "error": "Mail bounced."}, {"status": "succeeded", "error": "x"}),
        *({"data": {"a": 1}, "errors": [{}]}, {"data": None, "errors": [{}]}, {"errorMessage": "No."}),
        *({"error": "Read timed out."}, {"error": TimeoutError()}, "Error: connection reset by peer"),
        *(ValueError("x"), exited(3), {"exit_code": 2}, "Could not find it", [{"error": "x"}], Broken()),
        *(Plain("x").__init__, "Failed to mail the receipt, but the card was charged"),
        {"error": "Refund created, but the webhook failed"},
        *(
            {"error": ValueError("bad")},
            {"error": ""},
            {"error": "", "data": None},
            {"ok": False, "error": ""},
        ),
        *({"error": 503}, {"error": {"code": "500"}}, {"error": {"type": "api_error", "message": "Sorry."}}),
        *({"error": "No.", "info": ["502 Bad Gateway"]}, {"error": {"status": "UNAVAILABLE"}}, "Error 500"),
        *({"error": "No.", "upstream_status": 502}, {"status": "error", "cause": OSError()}, "Error: "),
        *(
            {"error": "Server disconnected"},
            {"error": "Error code: 529 - busy"},
            {"error": "It returned 503."},
        ),
        *({"type": "card_error", "message": "No."}, "Server error '500 Oops' for url 'x'", "[Errno 32] x"),
        *(
            "<!DOCTYPE html><title>shop.example | 524: Error</title>",
            "<html><h1>503 Service Unavailable</h1>",
        ),
    ],
    ("unknown", "ok"): [
        *(False, np.False_, (False, "no"), [False, "no"], (None, "no"), [True, False], "Payment failed."),
        *({"status": each} for each in ("rejected", "TimedOut", "partially_failed", "card_declined")),
        *({"ok": True, "status": "failed"}, {"sent": 2, "failed": 1}, {"success": None}, {"ok": 0}),
        *({"id": 1, "errors": ["x"]}, {"success": False, "created": 3, "errors": ["x"]}),
        *([{"ok": True}, {"ok": False}], {"batch_id": 1, "results": [{"id": 1, "status": "failed"}]}),
        *({"refund": {"id": 1, "status": "failed"}}, {"result": "failed"}, ({"id": 1}, 402)),
        *({"data": {"refund": {"userErrors": [{}]}}}, {"statusCode": 200, "body": '{"error": "x"}'}),
        *(402, 500, {"id": 1, "refund": {"status": "failed"}}, {"orderId": 1, "a": {"b": {"ok": False}}}),
        *({"payout_status": "failed"}, {"id": 1, "paymentState": "DECLINED"}, {"charge_result": "error"}),
        *({"header": {"batch_id": 1, "batch_status": "DENIED"}}, {"id": 1, "result": "failed"}),
        *({"last_attempt": {"status": "failed"}}, {"ok": False, "error_code": "INTERNAL_ERROR", "id": 1}),
        *(sa.text("delete from orders"), sa.table("orders").delete(), {"id": 1, "job_state": State.FAILED}),
        *(["sent", "failed"], {"result": False}, "false", (n for n in [1]), map(str, [1])),
    ],
}
CASES = [(result, *meanings) for meanings, results in TABLE.items() for result in results]


def statuses(result, **options):
    return tuple(read_result(result, is_write=is_write, **options).status for is_write in (True, False))


@pytest.mark.parametrize(("result", "write", "read"), CASES)
def test_the_table(result, write, read):
    assert statuses(result) == (write, read), result


def test_json_text_means_what_its_value_means():
    for result, *meanings in CASES:
        if (
            isinstance(result, dict)
            and "Error(" not in repr(result)
            and not re.search(r"np\.|<", repr(result))
        ):
            assert statuses(json.dumps(result, indent=1)) == tuple(meanings), result


@pytest.mark.parametrize(
    "record",
    [
        dataclasses.make_dataclass("Data", ["status"], slots=True),
        attrs.make_class("Attrs", ["status"], slots=True),
        msgspec.defstruct("Struct", ["status"]),
        namedtuple("Named", "status"),
        Model,
        Plain,
        SimpleNamespace,
    ],
)
def test_every_kind_of_record(record):
    assert statuses(record(status="declined")) == ("failed", "ok")
    assert statuses(record(status="shipped")) == ("ok", "ok")


@pytest.mark.parametrize(
    ("arguments", "result", "expected"),
    [
        ({"to": "failed"}, {"id": 1, "status": "FAILED"}, "ok"),
        ({"to": "failed"}, "failed", "ok"),
        ({"to": 2}, Plain(State.FAILED), "ok"),
        ({"rows": [{"status": "declined"}]}, [{"status": "declined"}], "ok"),
        ({"note": "Error: disk full"}, "Error: disk full (saved)", "ok"),
        ({"message": "disk full"}, {"error": "disk full"}, "ok"),
        ({"job": {"success": False}}, {"success": False}, "ok"),
        ({"status_code": 404}, {"status": 404}, "ok"),
        ({"cents": 500}, 500, "ok"),
        ({"to": "failed"}, {"id": 1, "job": {"job_status": "failed"}}, "ok"),
        ({"why": "server error"}, {"error": "Too late.", "why": "server error"}, "failed"),
        ({"cents": 402}, ("re_1", 402), "ok"),
        ({"cents": 402}, {"status": 402}, "failed"),
        ({"notify": False}, {"success": False}, "failed"),
        ({"dry_run": False}, False, "unknown"),
        ({"to": "failed"}, {"status": "failed", "error": "Locked."}, "failed"),
        ({"query": "Error"}, "Error: no match", "failed"),
        ({"reason": "declined"}, {"status": "declined"}, "unknown"),
        ({"order": "o_1"}, {"error": "o_1"}, "unknown"),
    ],
)
def test_an_echo_of_an_argument_is_no_sign(arguments, result, expected):
    assert read_result(result, is_write=True, arguments=arguments).status == expected


@pytest.mark.parametrize(
    ("result", "expected"),
    [
        ({"paid": False}, "unknown"),
        ({"isSent": False, "reason": "insufficient funds"}, "unknown"),
        ({"invoice_id": "inv_1", "cents": 40, "refunded": False}, "unknown"),
        ({"id": "ch_1", "paid": False, "failure_code": "card_declined"}, "unknown"),
        ("paid: <coroutine object send at 0x7f>", "unknown"),
        ({"id": "in_9", "paid": False}, "ok"),
        ({"created": False, "updated": True}, "ok"),
        ({"status": "cancelled", "refunded": False}, "ok"),
        ({"id": "ch_1", "paid": True, "failure_code": None}, "ok"),
        ({"invoice_id": "inv_1", "approved": False}, "ok"),
    ],
)
def test_a_write_that_only_says_it_was_not_done_is_no_receipt(result, expected):
    arguments = {"invoice": "inv_1", "cents": 40, "approved": False}

    assert statuses(result, arguments=arguments) == (expected, "ok")


def test_a_reads_error_that_only_names_its_argument_is_still_an_error():
    assert read_result({"error": "kim"}, is_write=False, arguments={"text": "kim"}).status == "failed"


@pytest.mark.parametrize(
    ("result", "message"),
    [
        ({"error": "No\0 \ud83d"}, "No\ufffd ?"),
        ({"error": {"message": "Expired."}}, "Expired."),
        ({"success": False, "message": "Expired."}, "Expired."),
        ({"status": 402}, "The service answered HTTP 402."),
        ({"error": True}, "The tool reported an error."),
        ("Error: " + "x" * 9000, "Error: " + "x" * 3993),
    ],
    ids=range(6),
)
def test_the_message_of_a_failure(result, message):
    assert read_result(result, is_write=True) == Meaning("failed", message=message)


@pytest.mark.parametrize("result", [{"status": "ana_failed"}, ValueError("ana"), (False, "ana"), Broken()])
def test_a_doubt_quotes_nothing(result):
    doubt = read_result(result, is_write=True).doubt

    assert doubt
    assert "ana" not in doubt


@pytest.mark.parametrize(
    ("text", "is_write", "raised"),
    [
        ("Closed.", True, ToolError),
        ("It timed out.", False, ToolError),
        ("It timed out.", True, TimeoutError),
    ],
)
def test_an_mcp_servers_error_says_that_nothing_was_done_unless_it_timed_out(text, is_write, raised):
    result = types.CallToolResult(content=[types.TextContent(text=text)], is_error=True)

    with pytest.raises(raised):
        value_of(result, is_write=is_write)


async def later(_=None):
    return False


@pytest.mark.parametrize(
    ("answers", "expected"),
    [
        ([False, None, "", 0, [], {}, np.False_], ("ok", "ok")),
        (
            [True, "No.", {"code": 1}, ["x"], 7, np.True_, re.match("a", "a"), Plain("x")],
            ("failed", "failed"),
        ),
        ([(n for n in []), {}.get, (False, "why"), [False], "false", object(), State], ("unknown", "failed")),
    ],
)
def test_is_error_answers_yes_no_or_unclear(answers, expected):
    for answer in answers:
        for result in ({"error": "x"}, {"id": 1}):
            assert statuses(result, is_error=lambda _, answer=answer: answer) == expected, answer


@pytest.mark.parametrize("is_error", [lambda result: later(), lambda result: result["missing"]])
def test_a_mistake_in_is_error_is_logged(is_error, caplog):
    assert statuses({}, is_error=is_error) == ("unknown", "failed")
    assert "is_error" in caplog.text


def test_is_error_keeps_the_tools_own_words():
    meaning = read_result({"error": "Expired."}, is_write=True, is_error=lambda result: result.get("error"))

    assert meaning == Meaning("failed", message="Expired.")


def test_an_unknown_write_is_logged_and_its_generator_is_not_run(caplog):
    paid = []
    pay = tool(lambda: (paid.append(n) for n in [1]), name="pay_all", effect="write")

    assert (Gate([pay]).call("pay_all").status, paid) == ("unknown", [])
    assert re.search("pay_all.*generator.*is_error=", caplog.text)


async def test_finished_waits_through_every_layer_without_blocking():
    inner, outer = concurrent.futures.Future(), asyncio.get_running_loop().create_future()
    outer.set_result(inner)
    asyncio.get_running_loop().call_soon(inner.set_result, later())

    assert [is_unfinished(each) for each in (inner, outer, {}, later)] == [True, True, False, False]
    assert await finished(outer) is False


async def test_finished_raises_what_the_future_raises():
    future = concurrent.futures.Future()
    future.set_exception(ToolError("Closed."))

    with pytest.raises(ToolError, match="Closed"):
        await finished(future)


def test_a_result_that_holds_itself_is_read():
    loop = {"sent": 1}
    loop.update({f"again{n}": loop for n in range(200)})

    assert statuses(loop) == ("ok", "ok")


NAMES = st.sampled_from(["error", "errors", "ok", "status", "data", "id", "code", "message", "failed", "x"])
LEAVES = st.sampled_from([None, True, False, 0, 402, 503, 1.5, "", "failed", "ok", "Error: x", "\ud83d"])
VALUES = st.recursive(LEAVES, lambda inner: st.lists(inner) | st.dictionaries(NAMES, inner), max_leaves=8)


@given(VALUES)
def test_any_json_has_a_meaning_that_can_be_stored(result):
    write, read = (read_result(result, is_write=is_write) for is_write in (True, False))

    assert read.status != "unknown"
    assert "raised" not in write.doubt
    assert bool(write.message.encode()) == (write.status == "failed")
    assert bool(write.doubt.encode()) == (write.status == "unknown")


@given(st.dictionaries(NAMES, VALUES))
def test_a_write_that_says_it_succeeded_is_never_failed(fields):
    assert read_result(fields | {"success": True}, is_write=True).status != "failed"
