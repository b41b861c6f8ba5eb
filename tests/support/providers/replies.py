"""A turn in each format: the whole reply, the events of its stream, and how many of those end it."""

import hashlib
import json

INPUT, CACHED, OUTPUT = 100, 40, 20


def pieces(text, size=7):
    return [text[start : start + size] for start in range(0, len(text), size)]


def numbered(turn, number):
    """The ids name their turn, so that the rules can tell which signature must come back with them."""
    return [
        (name, arguments, f"call_turn{number}_{place}" if call_id is None else call_id)
        for place, (name, arguments, call_id) in enumerate(turn.calls)
    ]


def binding(body):
    system = body.get("system") or ""
    words = system if isinstance(system, str) else "".join(block["text"] for block in system)
    text = json.dumps([words, body.get("tools")], sort_keys=True)
    return hashlib.sha256(text.encode()).hexdigest()[:12]


def responses(turn, body, number, reasoning):
    output = []
    if reasoning:
        secret = f"sealed{number}"
        output.append({"type": "reasoning", "id": f"rs_{number}", "summary": [], "encrypted_content": secret})
    if turn.text:
        part = {"type": "output_text", "text": turn.text, "annotations": [], "logprobs": []}
        content = [{"type": "refusal", "refusal": turn.text} if turn.stop == "refusal" else part]
        said = {"type": "message", "id": f"msg_{number}", "role": "assistant", "status": "completed"}
        output.append(said | {"content": content})
    for name, arguments, call_id in numbered(turn, number):
        item = {"type": "function_call", "id": f"fc_{number}_{len(output)}", "status": "completed"}
        output.append(item | {"call_id": call_id, "name": name, "arguments": arguments})
    cut = turn.stop == "cut_off"
    reply = {
        "id": f"resp_{number}",
        "object": "response",
        "created_at": 1700000000,
        "model": body["model"],
        "status": turn.reason or ("incomplete" if cut else "completed"),
        "incomplete_details": {"reason": "max_output_tokens"} if cut else None,
        "error": None,
        "output": output,
        "tools": body.get("tools", []),
        "tool_choice": "auto",
        "parallel_tool_calls": True,
        "usage": {
            "input_tokens": INPUT,
            "output_tokens": OUTPUT,
            "total_tokens": INPUT + OUTPUT,
            "input_tokens_details": {"cached_tokens": CACHED, "cache_write_tokens": 0},
            "output_tokens_details": {"reasoning_tokens": 0},
        },
    }
    return reply, responses_events(reply), 1


def responses_events(reply):
    def events():
        yield "created", {"response": reply | {"status": "in_progress", "output": [], "usage": None}}
        for index, item in enumerate(reply["output"]):
            blank = {"arguments": "", "content": [], "encrypted_content": "partial"}
            started = {key: blank.get(key, value) for key, value in item.items()}
            at = {"item_id": item["id"], "output_index": index}
            yield "output_item.added", {"output_index": index, "item": started}
            for piece in pieces(item.get("arguments", "")):
                yield "function_call_arguments.delta", at | {"delta": piece}
            for part in item.get("content", []):
                key = "refusal" if part["type"] == "refusal" else "text"
                yield "content_part.added", at | {"content_index": 0, "part": part | {key: ""}}
                for piece in pieces(part[key]):
                    yield f"{part['type']}.delta", at | {"content_index": 0, "delta": piece, "logprobs": []}
            yield "output_item.done", {"output_index": index, "item": item}
        yield (
            reply["status"] if reply["status"] in ("incomplete", "failed") else "completed",
            {"response": reply},
        )

    return (
        {"type": f"response.{kind}", "sequence_number": n, **data} for n, (kind, data) in enumerate(events())
    )


def chat(turn, body, number, reasoning):
    said = "refusal" if turn.stop == "refusal" else "content"
    message = {"role": "assistant", "content": None, "refusal": None, "tool_calls": None}
    message[said] = turn.text or None
    if turn.calls:
        message["tool_calls"] = [
            {"id": call_id, "type": "function", "function": {"name": name, "arguments": arguments}}
            for name, arguments, call_id in numbered(turn, number)
        ]
    if reasoning:
        message["reasoning_content"] = f"Thinking about turn {number}."
        for call in (message["tool_calls"] or [])[:1]:
            call["extra_content"] = {"google": {"thought_signature": f"sealed{number}"}}
    finish = "length" if turn.stop == "cut_off" else "tool_calls" if turn.calls else "stop"
    finish = turn.reason or finish
    head = {"id": f"chatcmpl-{number}", "created": 1700000000, "model": body["model"]}
    usage = {"prompt_tokens": INPUT, "completion_tokens": OUTPUT, "total_tokens": INPUT + OUTPUT}
    usage["prompt_tokens_details"] = {"cached_tokens": CACHED}
    counted = (body.get("stream_options") or {}).get("include_usage")

    def events():
        chunk = head | {"object": "chat.completion.chunk"}
        for delta in chat_deltas(message):
            yield chunk | {"choices": [{"index": 0, "delta": delta, "finish_reason": None}]}
        yield chunk | {"choices": [{"index": 0, "delta": {}, "finish_reason": finish}]}
        if counted:
            yield chunk | {"choices": [], "usage": usage}
        yield "[DONE]"

    choice = {"index": 0, "message": message, "finish_reason": finish}
    return (
        head | {"object": "chat.completion", "choices": [choice], "usage": usage},
        events(),
        2 + bool(counted),
    )


def chat_deltas(message):
    yield {"role": "assistant", "content": None}
    for key in ("reasoning_content", "content", "refusal"):
        for piece in pieces(message.get(key) or ""):
            yield {key: piece}
    for index, call in enumerate(message["tool_calls"] or []):
        yield {"tool_calls": [call | {"index": index, "function": call["function"] | {"arguments": ""}}]}
        for piece in pieces(call["function"]["arguments"]):
            yield {"tool_calls": [{"index": index, "function": {"arguments": piece}}]}


def anthropic(turn, body, number, reasoning):
    content = []
    if reasoning:
        content.append({"type": "thinking", "thinking": "", "signature": f"sealed{number}.{binding(body)}"})
    if turn.text:
        content.append({"type": "text", "text": turn.text})
    for name, arguments, call_id in numbered(turn, number):
        content.append({"type": "tool_use", "id": call_id, "name": name, "input": arguments})
    done = "tool_use" if turn.calls else "end_turn"
    reply = {
        "id": f"msg_{number}",
        "type": "message",
        "role": "assistant",
        "model": body["model"],
        "content": [
            block | {"input": parsed(block["input"])} if "input" in block else block for block in content
        ],
        "stop_reason": turn.reason
        or {"done": done, "refusal": "refusal", "cut_off": "max_tokens"}[turn.stop],
        "stop_sequence": None,
        "usage": {"input_tokens": INPUT - CACHED, "cache_read_input_tokens": CACHED, "output_tokens": OUTPUT},
    }
    return reply, anthropic_events(reply, content), 2


def parsed(arguments):
    try:
        return json.loads(arguments)
    except ValueError:
        return {}


def anthropic_events(reply, content):
    opening = {"content": [], "stop_reason": None, "usage": reply["usage"] | {"output_tokens": 1}}
    yield {"type": "message_start", "message": reply | opening}
    yield {"type": "ping"}
    for index, block in enumerate(content):
        key, blank, kind, field = {
            "thinking": ("signature", "", "signature_delta", "signature"),
            "text": ("text", "", "text_delta", "text"),
            "tool_use": ("input", {}, "input_json_delta", "partial_json"),
        }[block["type"]]
        yield {"type": "content_block_start", "index": index, "content_block": block | {key: blank}}
        for piece in [block[key]] if key == "signature" else ["", *pieces(block[key])]:
            yield {"type": "content_block_delta", "index": index, "delta": {"type": kind, field: piece}}
        yield {"type": "content_block_stop", "index": index}
    ending = {"stop_reason": reply["stop_reason"], "stop_sequence": None}
    yield {"type": "message_delta", "delta": ending, "usage": {"output_tokens": OUTPUT}}
    yield {"type": "message_stop"}
