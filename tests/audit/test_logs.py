import copy
import gzip
import json
import sqlite3
from contextlib import closing

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from groundcall.audit import audit, formats, read_logs, records
from groundcall.core import jsonfile
from groundcall.core.errors import UsageError
from tests.audit.logs import lines, refund, run, save

A, B = refund("a"), refund("b")
TEXT = lines(A, B)
ASK, GET, GOT, REFUND, DONE = CHAT = A["messages"]
ORDER, WRONG = {"order_id": "ord_1001"}, {"order_id": "ord_9999", "card_id": "card_5"}
RESPONSES = [
    ASK,
    {"type": "function_call", "call_id": "1", "name": "get_order", "arguments": json.dumps(ORDER)},
    {"type": "function_call_output", "call_id": "1", "output": GOT["content"]},
    {"type": "function_call", "call_id": "2", "name": "refund_order", "arguments": json.dumps(WRONG)},
]
ANTHROPIC = [
    ASK,
    {"role": "assistant", "content": [{"type": "tool_use", "id": "1", "name": "get_order", "input": ORDER}]},
    {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "1", "content": GOT["content"]}]},
    {
        "role": "assistant",
        "content": [{"type": "tool_use", "id": "2", "name": "refund_order", "input": WRONG}],
    },
]
GEN_AI = [
    {"role": "user", "parts": [{"type": "text", "content": ASK["content"]}]},
    {
        "role": "assistant",
        "parts": [{"type": "tool_call", "id": "1", "name": "get_order", "arguments": ORDER}],
    },
    {"role": "tool", "parts": [{"type": "tool_call_response", "id": "1", "response": {"card": "card_5"}}]},
    {
        "role": "assistant",
        "parts": [{"type": "tool_call", "id": "2", "name": "refund_order", "arguments": WRONG}],
    },
]


def otlp(*spans):
    def span(attributes):
        pairs = [{"key": key, "value": {"stringValue": value}} for key, value in attributes.items()]
        return {"traceId": "t1", "attributes": pairs}

    return {"resourceSpans": [{"scopeSpans": [{"spans": list(map(span, spans))}]}]}


def model_span(messages):
    return {
        "gen_ai.input.messages": json.dumps(messages[:-1]),
        "gen_ai.output.messages": json.dumps(messages[-1:]),
    }


FORMS = {
    "bare list": [CHAT],
    "message to a line": CHAT,
    "messages as text": [{"messages": json.dumps(CHAT)}],
    "unrelated fields": [{"messages": CHAT, "role": "admin", "output": ["done"]}],
    "responses": [{"input": RESPONSES}],
    "anthropic": [{"system": "Be brief.", "messages": ANTHROPIC}],
    "each request": [
        {"request": {"messages": CHAT[:n]}, "response": {"id": f"r{n}", "choices": [{"message": CHAT[n]}]}}
        for n in (1, 3)
    ],
    "requests alone": [{"model": "m", "messages": CHAT[:n]} for n in (1, 3, 5)],
    "snapshots": [{"conversation_id": "c1", "id": n, "messages": CHAT[:n]} for n in (3, 5)],
    "anthropic requests": [
        {"request": {"messages": ANTHROPIC[:n]}, "response": ANTHROPIC[n]} for n in (1, 3)
    ],
    "one message as the output": [{"type": "generation", "input": CHAT[:3], "output": CHAT[3]}],
    "ollama": [{"request": {"messages": CHAT[:3]}, "response": {"message": CHAT[3]}}],
    "chained responses": [
        {"request": {"input": ASK["content"]}, "response": {"id": "r1", "output": RESPONSES[1:2]}},
        {
            "request": {"input": RESPONSES[2:3], "previous_response_id": "r1"},
            "response": {"id": "r2", "output": RESPONSES[3:]},
        },
    ],
    "otlp": [otlp(model_span(GEN_AI[:2]), {"gen_ai.tool.name": "get_order"}), otlp(model_span(GEN_AI))],
}


def places(report):
    return [(each.conversation, each.message_index, each.value) for each in report.findings]


@pytest.mark.parametrize("form", FORMS)
def test_every_form_of_one_conversation_gives_one_report(tmp_path, form):
    report, bad = run(tmp_path, lines(*FORMS[form]))

    assert not bad
    assert [place[1:] for place in places(report)] == [(3, "ord_9999")]
    assert (report.conversations, report.calls, report.identifiers.verified) == (1, 2, 1)


SAVED = {
    "gzip": gzip.compress(TEXT.encode(), mtime=0),
    "joined gzip": b"".join(gzip.compress(lines(each).encode(), mtime=0) for each in (A, B)),
    "array": json.dumps([A, B]),
    "indented array": json.dumps([A, B], indent=2),
    "indented objects": json.dumps(A, indent=2) + json.dumps(B, indent=2),
    "wrapped": json.dumps({"conversations": [A, B]}, indent=1),
    "windows": "\ufeff" + TEXT.replace("\n", "\r\n\r\n"),
    "utf-16": TEXT.encode("utf-16"),
    "no line breaks": TEXT.replace("\n", ""),
}


@pytest.mark.parametrize("chunk", [600, jsonfile._CHUNK])
@pytest.mark.parametrize("way", SAVED)
def test_every_way_to_save_a_log_gives_one_report(tmp_path, monkeypatch, way, chunk):
    monkeypatch.setattr(jsonfile, "_CHUNK", chunk)
    report, bad = run(tmp_path, SAVED[way])
    assert (places(report), bad) == ([("a", 3, "ord_9999"), ("b", 3, "ord_9999")], [])


@pytest.mark.parametrize(
    ("line", "reason"),
    [
        (b'{"id": "cut", "messages": [', "not valid JSON"),
        (b"INFO started", "not valid JSON"),
        (b'2027-01-02 10:00:00 INFO {"messages": []}', "not valid JSON"),
        (b'{"messages": [{"role": "assistant", "content": [{"toolUse": {"name": "pay"}}]}]}', "Bedrock"),
        (b"[" * 100_000, "nested too deeply"),
        (b'{"id": 1}', "no messages here"),
        (b"7", "no messages here"),
        (b'{"messages": [7]}', "Entry 0"),
        (b'{"messages": [{"role": "user", "content": "Zo\xeb"}]}', "not UTF-8"),
    ],
    ids=lambda each: str(each)[:20],
)
@pytest.mark.parametrize("number", [1, 2, 3])
def test_a_bad_line_is_named_and_the_rest_is_read(tmp_path, line, reason, number):
    content = TEXT.encode().splitlines()
    content.insert(number - 1, line)
    report, [(reported, why)] = run(tmp_path, b"\n".join(content))

    assert (reported, report.conversations) == (number, 2)
    assert reason in why


def test_a_bad_line_raises_unless_it_is_handled(tmp_path):
    with pytest.raises(UsageError, match=r"log\.jsonl, line 3"):
        list(read_logs([save(tmp_path, TEXT + "oops")]))


def test_a_cut_off_gzip_file_keeps_what_came_before(tmp_path):
    whole = gzip.compress(lines(*(refund(n) for n in range(200))).encode())
    report, bad = run(tmp_path, whole[: len(whole) * 3 // 4])

    assert report.conversations > 50
    assert "cut off" in bad[-1][1]


def test_a_record_past_the_limit_is_refused_alone(tmp_path, monkeypatch):
    monkeypatch.setattr(jsonfile, "_CHUNK", 100)
    monkeypatch.setattr(jsonfile, "MAX_RECORD", 2000)
    report, [(line, why)] = run(tmp_path, lines(A, {**A, "note": "x" * 9000}, B))

    assert (line, report.conversations) == (2, 2)
    assert "longer than" in why


def test_messages_of_conversations_that_take_turns_are_kept_apart(tmp_path):
    report, _ = run(tmp_path, lines(*({**each, "session_id": name} for each in CHAT for name in "ab")))
    assert places(report) == [("a", 3, "ord_9999"), ("b", 3, "ord_9999")]


def test_an_endless_conversation_is_cut_with_a_message(tmp_path, monkeypatch):
    monkeypatch.setattr(records, "MAX_THREAD", 5000)
    report, [(line, why)] = run(tmp_path, lines(*CHAT * 4))

    assert (line, report.calls) == (5, 2)
    assert "too long" in why


def test_requests_that_differ_only_in_arguments_are_two_conversations(tmp_path):
    exchanges = [
        {"input": [ASK], "output": [{**RESPONSES[1], "arguments": f'{{"id": {n}}}'}]} for n in (1, 2)
    ]
    assert run(tmp_path, lines(*exchanges))[0].conversations == 2


def test_whole_conversations_that_went_the_same_way_all_count(tmp_path):
    assert run(tmp_path, lines(CHAT, CHAT, CHAT))[0].calls == 6


def test_a_tool_span_with_an_error_marks_the_result_as_failed(tmp_path):
    raised = {"gen_ai.tool.call.id": "1", "error.type": "KeyError"}
    report, _ = run(tmp_path, lines(otlp(raised, model_span(GEN_AI))))
    assert [each.value for each in report.findings] == ["ord_9999", "card_5"]


def test_spans_without_content_say_what_to_turn_on(tmp_path):
    _, [(_, why)] = run(tmp_path, lines(otlp({"gen_ai.request.model": "m"})))
    assert "content capture" in why


def test_another_database_is_refused_and_left_alone(tmp_path):
    path = tmp_path / "shop.db"
    with closing(sqlite3.connect(path)) as connection:
        connection.execute("CREATE TABLE orders (id)")
    before = path.read_bytes()

    with pytest.raises(UsageError, match="holds no ledger"):
        list(read_logs([path]))
    with pytest.raises(UsageError, match="Cannot read"):
        list(read_logs([f"sqlite:///{tmp_path}/typo.db"]))
    assert (list(tmp_path.iterdir()), path.read_bytes()) == ([path], before)


NAMES = "id role type content messages parts name arguments input output scope session_id"
KEYS = st.sampled_from(NAMES.split())
ODD = [
    "user",
    "tool",
    "text",
    "\ud800",
    "\0",
    "#",
    "[",
    "9" * 5000,
    '{"id":1e999}',
    '{"\\ud800_id":"\\udc00"}',
    10**30,
]
VALUES = st.recursive(
    st.none() | st.booleans() | st.floats() | st.integers() | st.text(max_size=5) | st.sampled_from(ODD),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=3),
    max_leaves=5,
)


def slots(value):
    keys = value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ()
    for key in keys:
        yield value, key
        yield from slots(value[key])


def survives(folder, content):
    report, _ = run(folder, content)
    assert len(json.loads("".join(formats.as_json(report)))["findings"]) == report.kinds.total()
    "".join(formats.as_html(report)).encode()
    return report


@settings(max_examples=150)
@given(form=st.sampled_from(sorted(FORMS)), data=st.data())
def test_no_value_in_any_place_costs_the_next_record(tmp_path_factory, form, data):
    values = copy.deepcopy(FORMS[form])
    for _ in range(data.draw(st.integers(1, 3))):
        holder, key = data.draw(st.sampled_from(list(slots(values))))
        holder[data.draw(st.just(key) | KEYS) if isinstance(holder, dict) else key] = data.draw(VALUES)

    report = survives(tmp_path_factory.getbasetemp(), "\n".join(map(json.dumps, [*values, refund("last")])))
    assert ("last", 3, "ord_9999") in places(report)


@settings(max_examples=100)
@given(way=st.sampled_from(sorted(SAVED)), data=st.data())
def test_no_damage_to_the_bytes_raises(tmp_path_factory, way, data):
    content = SAVED[way].encode() if isinstance(SAVED[way], str) else SAVED[way]
    at, cut = data.draw(st.integers(0, len(content))), data.draw(st.integers(0, 400))
    survives(
        tmp_path_factory.getbasetemp(), content[:at] + data.draw(st.binary(max_size=4)) + content[at + cut :]
    )


def test_a_log_of_unreadable_messages_has_no_conversation(tmp_path):
    report, bad = run(tmp_path, lines({"type": "click"}, {"type": "scroll"}))
    assert (report.conversations_in_log, len(bad)) == (0, 2)


def test_a_string_is_not_taken_for_a_list_of_its_letters(tmp_path):
    path = str(save(tmp_path, TEXT))
    assert [each.id for each in read_logs(path)] == ["a", "b"]
    with pytest.raises(UsageError, match="are lists"):
        audit(read_logs(path), ignore="note_*")


def test_an_unreadable_message_keeps_its_place_in_its_own_conversation(tmp_path):
    turns = [("a", ASK), ("b", ASK), ("a", {"type": "click"}), ("a", REFUND)]
    report, _ = run(tmp_path, lines(*(message | {"session_id": name} for name, message in turns)))
    assert ("a", 2, "ord_9999") in places(report)
