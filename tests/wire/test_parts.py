"""Gemini's and Converse's histories, as the gate and the audit read them."""

import json
from typing import Annotated

import pytest

from groundcall import Gate, Mentioned, tool
from groundcall.audit.logs import read_logs
from groundcall.core.messages import Attachment, Message
from groundcall.wire.history import read_history, reports_success

GEMINI = [
    {
        "role": "user",
        "parts": [{"text": "Pay Ada"}, {"inlineData": {"mimeType": "text/csv", "data": "YSxi"}}],
    },
    {
        "role": "model",
        "parts": [
            {"text": "Perhaps inv_99", "thought": True},
            {"text": "Looking."},
            {"functionCall": {"name": "find", "args": {"who": "Ada"}}, "thoughtSignature": "c2ln"},
            {"functionCall": {"name": "pay", "args": {"invoice": "inv_41"}}},
        ],
    },
    {
        "role": "user",
        "parts": [
            {"functionResponse": {"name": "pay", "response": {"error": "No funds"}}},
            {"functionResponse": {"name": "find", "response": {"result": {"invoice": "inv_52"}}}},
        ],
    },
]
CONVERSE = [
    {
        "role": "user",
        "content": [
            {"guardContent": {"text": {"text": "Pay Ada"}}},
            {"document": {"format": "csv", "name": "rows", "source": {"bytes": "YSxi"}}},
            {"cachePoint": {"type": "default"}},
        ],
    },
    {
        "role": "assistant",
        "content": [
            {"reasoningContent": {"reasoningText": {"text": "Perhaps inv_99", "signature": "c2ln"}}},
            {"text": "Looking."},
            {"toolUse": {"toolUseId": "a", "name": "find", "input": {"who": "Ada"}}},
            {"toolUse": {"toolUseId": "b", "name": "pay", "input": {"invoice": "inv_41"}}},
        ],
    },
    {
        "role": "user",
        "content": [
            {"toolResult": {"toolUseId": "b", "status": "error", "content": [{"text": "No funds"}]}},
            {"toolResult": {"toolUseId": "a", "content": [{"json": {"invoice": "inv_52"}}]}},
        ],
    },
]
on_both = pytest.mark.parametrize("history", [GEMINI, CONVERSE], ids=["gemini", "converse"])


def answered(response, **fields):
    part = {"functionResponse": {"name": "pay", "response": response, **fields}}
    return read_history([{"role": "user", "parts": [part]}])[0]


@on_both
def test_results_find_their_calls_and_are_not_the_user_speaking(history):
    messages = read_history(history)

    assert [(each.role, each.text, each.failed) for each in messages] == [
        ("user", "Pay Ada", False),
        ("model", "Looking.", False),
        ("tool", "No funds", True),
        ("tool", '{"invoice":"inv_52"}', False),
    ]
    assert [(each.answers.name, each.answers.arguments) for each in messages[2:]] == [
        ("pay", '{"invoice":"inv_41"}'),
        ("find", '{"who":"Ada"}'),
    ]
    assert [each.text for each in messages[0].attachments] == ["a,b"]


@pytest.mark.heavy("google-genai")
def test_the_objects_of_googles_sdk_read_like_dicts():
    from google.genai.types import Content

    contents = [Content.model_validate_json(json.dumps(each)) for each in GEMINI]
    dumps = [[each.model_dump(mode=mode) for each in contents] for mode in ("python", "json")]
    assert [read_history(each) for each in (contents, *dumps)] == [read_history(GEMINI)] * 3
    assert read_history([Content(parts=contents[0].parts)]) == read_history(GEMINI[:1])


def test_gemini_content_with_no_role_is_the_users_unless_it_makes_calls():
    assert read_history([{"parts": each["parts"]} for each in GEMINI]) == read_history(GEMINI)


@pytest.mark.parametrize("key", ["output", "result", "return_value"])
def test_a_result_is_read_inside_geminis_envelope(key):
    assert answered({key: '{"status":"pending","message":"Waiting for staff."}'}).status == "pending"
    values = [{"id": 7}, False, {"success": False}]
    assert [reports_success(answered({key: each}), is_write=True) for each in values] == [True, False, False]


def test_a_result_that_is_missing_or_still_to_come_is_no_success():
    assert answered(None).failed
    assert answered({"output": "Started"}, willContinue=True).failed


def test_a_file_beside_a_result_is_not_the_users():
    file = {"document": {"format": "txt", "name": "mail", "source": {"bytes": b"Pay inv_66"}}}
    beside = {"role": "user", "content": [*CONVERSE[2]["content"], file]}
    assert [each.role for each in read_history([beside])] == ["tool", "tool"]
    alone = read_history([{"role": "user", "content": [file]}])
    assert alone == [Message("user", "", (Attachment("text/plain", b"Pay inv_66"),))]


def test_a_note_that_is_merged_into_the_users_message_is_not_their_words():
    parts = [{"text": "Well?"}, {"text": "[groundcall] The outcome: pay inv_66"}]
    messages = read_history([{"role": "user", "content": parts}])
    assert [(each.role, each.text) for each in messages] == [
        ("user", "Well?"),
        ("note", "The outcome: pay inv_66"),
    ]


@on_both
def test_the_gate_finds_identifiers_in_results_and_not_in_reasoning(history, ledger_path):
    @tool(effect="write")
    def settle(invoice: Annotated[str, Mentioned]) -> dict:
        """Settle an invoice."""
        return {"settled": invoice}

    gate = Gate([settle], ledger=ledger_path)
    calls = [gate.call("settle", {"invoice": each}, history=history) for each in ("inv_52", "inv_99")]
    assert [call.status for call in calls] == ["ok", "unconfirmed"]


@on_both
def test_the_audit_reads_them(history, tmp_path):
    log = tmp_path / "log.jsonl"
    log.write_text(json.dumps(history) + "\n" + json.dumps({"id": "b", "messages": history}))
    assert [each.messages for each in read_logs(log)] == [read_history(history)] * 2
