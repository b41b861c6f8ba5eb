"""Exports of tracing services, and logs that are only partly understood."""

import json

import pytest

from groundcall.audit import read_logs
from groundcall.core.errors import UsageError
from tests.audit.logs import called, found, lines, record, run, save, user
from tests.audit.test_logs import ANTHROPIC, ASK, CHAT, GEN_AI, RESPONSES, WRONG, model_span, otlp, places

DEFINITION = {
    "role": "tool",
    "content": {"type": "function", "function": {"name": "f", "description": "ord_9999"}},
}


def generation(sent, answer, second=0, **fields):
    start = f"2026-01-05T10:00:0{second}Z"
    return {
        "traceId": "t1",
        "type": "GENERATION",
        "startTime": start,
        "input": sent,
        "output": answer,
    } | fields


def generations(messages, write=lambda value: value):
    """Newest first, as Langfuse lists them."""
    return [generation(write(messages[:n]), write(messages[n]), n) for n in (3, 1)]


def of_langchain(message):
    if "tool_calls" not in message:
        return message
    return {"role": "assistant", "content": "", "additional_kwargs": {"tool_calls": message["tool_calls"]}}


def flattened(prefix, value):
    if isinstance(value, str):
        return {prefix: value}
    members = value.items() if isinstance(value, dict) else enumerate(value or ())
    return {key: leaf for name, each in members for key, leaf in flattened(f"{prefix}.{name}", each).items()}


def openllmetry(messages):
    def plain(message):
        return message | {
            "tool_calls": [{"id": c["id"], **c["function"]} for c in message.get("tool_calls", ())]
        }

    *sent, answer = map(plain, messages)
    return flattened("gen_ai.prompt", sent) | flattened("gen_ai.completion", [answer])


def openinference(messages):
    def wrapped(message):
        return {
            "message": message | {"tool_calls": [{"tool_call": c} for c in message.get("tool_calls", ())]}
        }

    *sent, answer = map(wrapped, messages)
    return flattened("llm.input_messages", sent) | flattened("llm.output_messages", [answer])


def adk(text):
    return {
        "gcp.vertex.agent.llm_request": json.dumps(
            {"contents": [{"role": "user", "parts": [{"text": text}]}]}
        ),
        "gcp.vertex.agent.llm_response": json.dumps(
            {"content": {"role": "model", "parts": [{"text": "Hi"}]}}
        ),
    }


def tempo(*spans):
    [resource] = otlp(*spans)["resourceSpans"]
    return {
        "batches": [
            {"instrumentationLibrarySpans": []},
            {"instrumentationLibrarySpans": resource["scopeSpans"]},
        ]
    }


STEP = {"traceId": "t1", "type": "TOOL", "name": "get_order", "input": "{'order_id': 'ord_1001'}"}
LANGCHAIN = list(map(of_langchain, CHAT))
GEMINI = [
    {"role": "user", "parts": [{"text": ASK["content"]}]},
    {"role": "model", "parts": [{"functionCall": {"name": "get_order", "args": {"order_id": "ord_1001"}}}]},
    {"role": "user", "parts": [{"functionResponse": {"name": "get_order", "response": {"card": "card_5"}}}]},
    {"role": "model", "parts": [{"functionCall": {"name": "refund_order", "args": WRONG}}]},
]
CONVERSE = {
    "role": "assistant",
    "content": [{"toolUse": {"toolUseId": "2", "name": "refund_order", "input": WRONG}}],
}
EXPORTS = {
    "gemini in langfuse": [generation({"contents": GEMINI[:3]}, {"candidates": [{"content": GEMINI[3]}]})],
    "gemini's request": [
        {
            "id": "t1",
            "request": {"contents": GEMINI[:3]},
            "response": {"candidates": [{"content": GEMINI[3]}]},
        }
    ],
    "converse's response": [
        {"id": "t1", "request": {"messages": CHAT[:3]}, "response": {"output": {"message": CONVERSE}}}
    ],
    "download": [{"trace": {"id": "t1"}, "observations": [STEP, *generations(CHAT, json.dumps)]}],
    "trace of the API": [{"id": "t1", "input": CHAT[:1], "observations": generations(ANTHROPIC)}],
    "page of the API": [{"data": generations(GEN_AI), "meta": {"page": 1}}],
    "list": [[STEP, *generations(CHAT)]],
    "batch export": [STEP, *generations(CHAT, lambda value: json.dumps(json.dumps(value)))],
    "langchain": [generation([*LANGCHAIN[:3], DEFINITION], LANGCHAIN[3])],
    "langchain.js": [generation([*CHAT[:2], {"role": "get_order", "content": CHAT[2]["content"]}], CHAT[3])],
    "whole request": [generation({"messages": CHAT[:3], "tools": []}, {"choices": [{"message": CHAT[3]}]})],
    "whole response": [generation(RESPONSES[:3], {"id": "r1", "output": RESPONSES[3:]})],
    "one item": [generation(RESPONSES[:3], RESPONSES[3])],
    "blocks": [generation(ANTHROPIC[:3], ANTHROPIC[3]["content"])],
    "calls alone": [generation(CHAT[:3], {"tool_calls": CHAT[3]["tool_calls"]})],
    "tempo": [tempo(model_span(GEN_AI))],
    "tempo's second API": [{"trace": otlp(model_span(GEN_AI))}],
    "openllmetry": [tempo(openllmetry(CHAT[:4]), openllmetry(CHAT[:2]))],
    "openllmetry with blocks": [
        tempo(
            openllmetry(
                [*(each | {"content": json.dumps(each["content"])} for each in ANTHROPIC[:3]), CHAT[3]]
            )
        )
    ],
    "openinference": [otlp(openinference(CHAT[:4]))],
    "two instrumentations": [tempo(adk("Refund it"), openllmetry(CHAT[:4]))],
}


@pytest.mark.parametrize("form", EXPORTS)
def test_every_export_of_one_conversation_gives_one_report(tmp_path, form):
    report, bad = run(tmp_path, lines(*EXPORTS[form]))

    assert not bad
    assert places(report) == [("t1", 3, "ord_9999")]
    assert (report.conversations_in_log, report.calls, report.identifiers.verified) == (1, 2, 1)


def test_the_traces_of_one_session_are_one_conversation(tmp_path):
    traces = [
        {"sessionId": "s1", "observations": [generation(CHAT[:n], CHAT[n], traceId=f"t{n}")]} for n in (1, 3)
    ]
    report, bad = run(tmp_path, json.dumps({"data": traces}, indent=1))
    assert (bad, report.calls, places(report)) == ([], 2, [("s1", 3, "ord_9999")])


def test_flattened_messages_keep_their_order_past_ten(tmp_path):
    texts = [f"line {n}" for n in range(12)]
    attributes = flattened("gen_ai.prompt", [{"role": "user", "content": text} for text in texts])
    [conversation] = read_logs(save(tmp_path, lines(tempo(dict(sorted(attributes.items()))))))
    assert [message.text for message in conversation.messages] == texts


def test_a_frameworks_span_is_read_where_it_is_the_only_one(tmp_path):
    [conversation] = read_logs(save(tmp_path, lines(tempo(adk("Hello")))))
    assert [(each.role, each.text) for each in conversation.messages] == [("user", "Hello"), ("model", "Hi")]


def answered(**fields):
    return {"messages": [ASK, {"role": "assistant", **fields}]}


CALL = {"name": "refund_order", "arguments": WRONG}
PARTLY = {
    "part of type 'action'": answered(content=[{"type": "action", **CALL}]),
    "part with 'invoke'": answered(content=[{"invoke": CALL}]),
    "part of type 'text'": answered(content=[{"type": "text", "body": "I have refunded it."}]),
    "calls under 'toolCalls'": answered(content="", toolCalls=[CALL]),
    "text under 'message'": answered(message="I have refunded it."),
    "calls under the role 'user'": {"messages": [CHAT[3] | {"role": "user"}]},
    "Entry 0": otlp({"gen_ai.prompt.0.content": "Whose words are these?"}),
    "no tool's name": answered(tool_calls=[{"id": "1", "tool": "refund_order", "args": WRONG}]),
    "arguments under 'parameters'": answered(tool_calls=[{"name": "refund_order", "parameters": WRONG}]),
    "the message has calls": {"role": "assistant", "session_id": "s", "toolInvocations": [CALL]},
    "result of a call": {
        "messages": [ASK, {"role": "assistant", "content": f"<call>{CALL}</call>"}, CHAT[4]]
    },
    "response has a call": {"request": {"messages": [ASK]}, "response": {"result": {"tool_calls": [CALL]}}},
    "input is missing, cut off": generation(json.dumps(CHAT)[:60], "Done"),
    "or not a list of messages": generation({"turns": CHAT}, "Done"),
    "calls in a form": generation([ASK], [{"toolName": "refund_order", "input": WRONG}]),
    "trace t1 holds no messages": generation(None, None),
    "trace t1 ran tools": [STEP, generation([ASK], "Done")],
    "a span's messages are cut off": otlp({"gen_ai.input.messages": json.dumps(GEN_AI)[:60]}),
}


@pytest.mark.parametrize("reason", PARTLY)
def test_what_is_not_understood_is_named_and_the_rest_is_read(tmp_path, reason):
    content = lines(generation(CHAT[:3], CHAT[3], traceId="good"), PARTLY[reason])
    report, [(line, why)] = run(tmp_path, content)

    assert (line, reason in why) == (2, True), why
    assert ("good", 3, "ord_9999") in places(report)
    with pytest.raises(UsageError) as refused:
        list(read_logs(save(tmp_path, content)))
    assert str(refused.value).count("line 2") == 1


def test_a_bad_span_costs_no_other_in_its_export(tmp_path):
    report, bad = run(tmp_path, lines(tempo({"gen_ai.input.messages": "[{"}, model_span(GEN_AI))))
    assert (len(bad), report.calls) == (1, 2)


def test_parts_that_hold_no_call_and_no_text_are_no_gap(tmp_path):
    parts = [
        {"type": "thinking", "thinking": "Hm", "signature": "x"},
        {"type": "image_url", "image_url": {"url": "data:,"}},
        {"type": "refusal", "refusal": "No"},
        {"type": "tool_use", "id": "1", "name": "list_orders", "input": {}},
        {"cachePoint": {"type": "default"}},
    ]
    assert found(tmp_path, answered(content=parts, tool_calls=[], function_call=None, refusal=None)) == []


def test_text_and_calls_under_value_are_read(tmp_path):
    call = json.dumps({"name": "move_item", "arguments": {"from_id": "box_1", "to_id": "box_2"}})
    messages = [
        {"role": "user", "content": [{"type": "text", "value": "Empty box_1"}]},
        {
            "role": "assistant",
            "content": [{"type": "reasoning", "value": "box_2"}, {"type": "tool_call", "value": call}],
        },
    ]
    assert found(tmp_path, {"messages": messages}) == [("unmentioned", "box_2")]


@pytest.mark.parametrize(
    ("page", "findings"),
    [
        ('[7] heading "Shop"\n\t[42] button "Buy"', []),
        ({"page": "[7]<h1>Shop</h1>\n[42]<button>Buy</button>"}, []),
        ('[420] button "Buy"', [("unmentioned", 42)]),
        ({"sizes": [42], "text": "As shown [42] before, 42 are left"}, [("unmentioned", 42)]),
    ],
)
def test_a_short_number_counts_as_the_label_of_a_line(tmp_path, page, findings):
    log = record(user("Buy it"), called("view_page", page), called("click", element_id=42))
    assert found(tmp_path, log) == findings


def test_a_public_code_is_no_identifier_unless_it_is_named_one(tmp_path):
    known = [
        record(called("get_trip", {"to": code}), called("search_flights", to=code), id=code)
        for code in ("OSL", "LIS", "NRT", "GRU")
    ]
    guessed = record(
        user("To Vienna"), called("search_flights", to="VIE"), called("search_flights", to="T-77")
    )

    assert found(tmp_path, *known, guessed) == [("unmentioned", "T-77")]
    assert ("unmentioned", "VIE") in found(tmp_path, *known, guessed, identifiers=["to"])
    assert found(tmp_path, record(called("get_team", team_id="OPS"))) == [("unmentioned", "OPS")]
