import pytest

from groundcall.core.errors import UsageError
from groundcall.core.messages import NOTE_PREFIX
from groundcall.wire.history import read_history, read_indexed


def asks(*ids):
    calls = [{"id": id, "function": {"name": f"t{n}", "arguments": "{}"}} for n, id in enumerate(ids)]
    return {"role": "assistant", "content": None, "tool_calls": calls}


def answers(id, content="ok"):
    return {"role": "tool", "tool_call_id": id, "content": content}


def test_an_anthropic_result_is_not_the_user_speaking():
    use = {"type": "tool_use", "id": "1", "name": "get", "input": {"id": 5}}
    result = {"type": "tool_result", "tool_use_id": "1", "content": [{"type": "text", "text": "gone"}]}
    messages, indexes = read_indexed(
        [
            {"role": "assistant", "content": [{"type": "thinking", "thinking": "hm"}, use]},
            {"role": "user", "content": [{**result, "is_error": True}, {"type": "text", "text": "Well?"}]},
        ]
    )

    assert [(each.role, each.text, each.failed) for each in messages] == [
        ("model", "", False),
        ("tool", "gone", True),
        ("user", "Well?", False),
    ]
    assert (messages[1].answers.arguments, indexes) == ('{"id":5}', [0, 1, 1])


def test_the_sdks_objects_read_like_dicts():
    from openai.types.chat import ChatCompletionMessage
    from openai.types.responses import ResponseFunctionToolCall

    function = {"name": "get", "arguments": "{}"}
    chat = ChatCompletionMessage(
        role="assistant", tool_calls=[{"id": "1", "type": "function", "function": function}]
    )
    item = ResponseFunctionToolCall(type="function_call", call_id="1", **function)

    assert read_history([chat]) == read_history([item]) == read_history([chat.model_dump()])
    assert read_history([item])[0].requests[0].name == "get"


@pytest.mark.parametrize(
    ("ids", "order", "names"),
    [(("a", "b"), ("b", "a"), ["t1", "t0"]), (("", ""), ("", ""), ["t0", "t1"]), ("aa", "aa", ["t0", "t1"])],
)
def test_results_find_their_requests_even_with_empty_or_reused_ids(ids, order, names):
    history = read_history([asks(*ids), *map(answers, order)])
    assert [each.answers.name for each in history[1:]] == names


@pytest.mark.parametrize(
    ("text", "failed", "status"),
    [
        ('{"status":"ok","result":{"error":"quoted"},"more":1}', False, "ok"),
        ('{"status":"ok","truncated":{"call":"c"},"result":"{\\"error\\": 1"}', False, "ok"),
        ('{"status":"unresolved","message":"No.","did_you_mean":[]}', True, "unresolved"),
        ('{"status":"duplicate","message":"Done before.","result":1}', True, "duplicate"),
        ('{"status":"pending","message":"Ships soon","order":"o_1"}', False, None),
        ('{"status":"pending","id":"o_1"}', False, None),
        ('{"error":"no such order"}', True, None),
        ('{"error":null,"id":"o_1"}', False, None),
        ('{"success":false,"message":"No order o_1"}', True, None),
        ('{"success":true,"id":"o_1"}', False, None),
        ("{'error': 'no such order'}", True, None),
        ("Error: no such order", True, None),
        ("KeyError('o_1')", True, None),
        ("No o_1\n\nFix the errors and try again.", True, None),
        ("Errors this week: 0", False, None),
    ],
)
def test_what_counts_as_a_failed_result(text, failed, status):
    result = read_history([asks("a"), answers("a", text)])[1]
    assert (result.failed, result.status) == (failed, status)


def test_a_role_is_read_in_any_letter_case():
    assert read_history([{"role": "Assistant", "content": "Hi"}])[0].role == "model"


def test_a_note_is_not_the_user_speaking():
    [note] = read_history([{"role": "user", "content": NOTE_PREFIX + "Did you mean o_2?"}])
    assert (note.role, note.failed) == ("note", True)


def test_a_history_that_was_read_reads_the_same_again():
    history = read_history([("user", "Hi"), asks("a"), answers("a")])
    assert read_history(history) == history


@pytest.mark.parametrize("history", ["Hello", {"role": "user"}, None, [7], [{"role": "pilot"}], [{}]])
def test_anything_else_is_refused(history):
    with pytest.raises(UsageError, match="Pass"):
        read_history(history)


@pytest.mark.parametrize(
    "message",
    [
        {"role": "assistant", "content": [{"toolUse": {"name": "pay", "input": {}}}]},
        {"role": "user", "content": [{"toolResult": {"content": [{"text": "paid"}]}}]},
        {"role": "model", "parts": [{"type": "step", "function_call": {"name": "pay", "args": {}}}]},
        {"role": "assistant", "content": [{"type": "tool-call", "toolCallId": "1", "toolName": "pay"}]},
    ],
)
def test_calls_in_a_form_that_is_not_read_are_refused_and_not_lost(message):
    with pytest.raises(UsageError, match="Convert it"):
        read_history([message])
