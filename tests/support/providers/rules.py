"""What each provider refuses in a request. Each function yields the faults that it finds."""

import json
import re
from functools import lru_cache

from tests.support.providers.replies import binding
from tests.support.strict_rules import anthropic_counts, anthropic_violations, objects, openai_violations

COMMON = "model tools tool_choice stream temperature top_p metadata service_tier"
OPENAI = f"{COMMON} store parallel_tool_calls stream_options user safety_identifier top_logprobs"
OPENAI += " prompt_cache_key prompt_cache_options prompt_cache_retention"
NO_SAMPLING = r"claude-(opus-4-[78]|opus-5|sonnet-5|haiku-5-5|fable-5|mythos-5)"
FIELDS = {
    "responses": f"{OPENAI} input instructions include text reasoning max_output_tokens truncation",
    "chat": f"{OPENAI} messages response_format max_tokens max_completion_tokens reasoning_effort seed stop",
    "anthropic": f"{COMMON} messages system max_tokens output_config thinking top_k stop_sequences"
    " cache_control",
}


def is_name(text, longest):
    return isinstance(text, str) and re.fullmatch(rf"[A-Za-z0-9_-]{{1,{longest}}}", text)


def turn_of(call_id):
    """The number of the turn in which this server made up the id, if it did."""
    found = re.fullmatch(r"call_turn(\d+)_\d+", call_id)
    return found and found[1]


def is_object(text):
    try:
        return isinstance(json.loads(text), dict)
    except (ValueError, TypeError):
        return False


@lru_cache(maxsize=4096)
def violations(check, schema):
    return check(json.loads(schema))


def literal_violations(schema):
    words = [
        word for _, node in objects(schema) for word in [*node.get("properties", ()), *node.get("enum", ())]
    ]
    refused = [word for word in words if isinstance(word, str) and re.search('["\n]', word)]
    return [f"{word!r} is not allowed in string literals" for word in refused]


def key_violations(schema):
    keys = [key for _, node in objects(schema) for key in node.get("properties", ())]
    refused = [key for key in keys if not re.fullmatch(r"[a-zA-Z0-9_.-]{1,64}", key)]
    return [f"Property keys should match pattern, and {key!r} does not" for key in refused]


def definitions(tools, key, check, longest=64):
    names = [tool.get("name") for tool in tools]
    if len(set(names)) < len(names):
        yield "tool names must be unique"
    for tool in tools:
        if not is_name(tool.get("name"), longest):
            yield f"invalid name {tool.get('name')!r}"
        if tool.get("strict"):
            for violation in violations(check, json.dumps(tool[key])):
                yield f"invalid schema for {tool['name']}: {violation}"
        if tool.get("strict") and check is openai_violations:
            yield from violations(literal_violations, json.dumps(tool[key]))


def faults(request, reasoning):
    body = request.body
    for name in body.keys() - set(FIELDS[request.format].split()):
        yield f"unknown parameter {name}"
    if request.format != "responses" and body.get("tool_choice") and not body.get("tools"):
        yield "tool_choice is only allowed with tools"
    yield from {"responses": responses, "chat": chat, "anthropic": anthropic}[request.format](
        request, reasoning
    )


def responses(request, reasoning):
    body, items = request.body, request.history
    yield from definitions(request.tools, "parameters", openai_violations, 128)
    if (output := (body.get("text") or {}).get("format") or {}).get("type") == "json_schema":
        yield from definitions([output], "schema", openai_violations)
    if body.get("include") and re.match(r"(ft:)?gpt-4", body["model"]):
        yield "Encrypted content is not supported with this model."
    asked, answered, thought = [], set(), set()
    for item, following in zip(items, [*items[1:], {}], strict=True):
        match item.get("type"):
            case "reasoning":
                number = item["id"].removeprefix("rs_")
                thought.add(number)
                if body.get("store") is False and item.get("encrypted_content") != f"sealed{number}":
                    yield f"item {item['id']} not found: it was not stored"
                if following.get("type") != "function_call" and following.get("role") != "assistant":
                    yield f"reasoning {item['id']} came without its following item"
            case "function_call":
                asked.append(item["call_id"])
                yield from responses_call(
                    item, reasoning and turn_of(item["call_id"]) not in {None, *thought}
                )
            case "function_call_output":
                answered.add(item["call_id"])
                if item["call_id"] not in asked:
                    yield f"no tool call found for output {item['call_id']}"
    for call_id in set(asked) - answered:
        yield f"no tool output found for function call {call_id}"


def responses_call(item, lacks_reasoning):
    if not 1 <= len(item["call_id"]) <= 64 or not is_name(item["name"], 128):
        yield "invalid call_id or name in a function call"
    if not isinstance(item["arguments"], str):
        yield "arguments must be a string"
    if lacks_reasoning:
        yield f"function call {item['call_id']} came without its reasoning item"


def chat(request, reasoning):
    body = request.body
    yield from definitions(request.tools, "parameters", openai_violations)
    if body.get("tools") == [] or len(request.tools) > 128:
        yield "tools must have 1 to 128 entries"
    if output := (body.get("response_format") or {}).get("json_schema"):
        yield from definitions([output], "schema", openai_violations)
    waiting = []
    for message in [*request.history, {"role": "end"}]:
        if message["role"] == "tool":
            if any(block["type"] != "text" for block in blocks_of(message)):
                yield "a tool message takes only text"
            if message["tool_call_id"] not in waiting:
                yield "a tool message must answer a preceding tool call"
            waiting = [call_id for call_id in waiting if call_id != message["tool_call_id"]]
            continue
        if waiting:
            yield f"tool calls without a response: {waiting}"
        waiting = [call["id"] for call in message.get("tool_calls") or []]
        if message["role"] == "assistant":
            yield from chat_turn(message, body["model"], reasoning)


def chat_turn(message, model, reasoning):
    calls = message.get("tool_calls") or []
    if message.get("tool_calls") == [] or (message.get("content") is None and not calls):
        yield "an assistant message needs content or tool calls"
    if "deepseek" in model and message.get("reasoning_content") is None:
        yield "reasoning_content must be passed back"
    for call in calls:
        if not 1 <= len(call["id"]) <= 40 or not is_name(call["function"]["name"], 64):
            yield "invalid id or name in a tool call"
        if not is_object(call["function"]["arguments"]):
            yield "invalid tool call arguments"
    if calls:
        signature = calls[0].get("extra_content", {}).get("google", {}).get("thought_signature")
        number = reasoning and turn_of(calls[0]["id"])
        if (number and signature != f"sealed{number}") or ("gemini" in model and not signature):
            yield "a function call is missing its thought_signature"


def anthropic(request, reasoning):
    body = request.body
    version = request.headers.get("anthropic-version")
    if not version or "max_tokens" not in body:
        yield "anthropic-version and max_tokens are required"
    if version != "2023-06-01" and body.keys() & {"temperature", "top_p", "top_k"}:
        yield "sampling parameters were removed in this version"
    if body.keys() & {"temperature", "top_p", "top_k"} and re.search(NO_SAMPLING, body["model"]):
        yield "`temperature` is deprecated for this model."
    if body.get("max_tokens", 0) <= (body.get("thinking") or {}).get("budget_tokens", 0):
        yield "`max_tokens` must be greater than `thinking.budget_tokens`"
    yield from anthropic_schemas(body, request.tools)
    yield from anthropic_additions(request)
    if not isinstance(body.get("tool_choice", {}), dict):
        yield "tool_choice must be an object"
    turns = [message for message in request.history if message["role"] != "system"]
    if not turns or turns[-1]["role"] != "user":
        yield "the conversation must end with a user message"
    waiting, seen = [], set()
    for message in request.history:
        blocks = blocks_of(message)
        results = [block["tool_use_id"] for block in blocks if block["type"] == "tool_result"]
        leading = [block.get("tool_use_id") for block in blocks[: len(waiting)]]
        if sorted(results) != sorted(waiting) or leading != results:
            yield f"the next message must start with one tool_result for each of {waiting}, and no other"
        waiting = [block["id"] for block in blocks if block["type"] == "tool_use"]
        if seen & set(waiting) or len(set(waiting)) < len(waiting):
            yield "tool_use ids must be unique"
        seen.update(waiting)
        yield from anthropic_blocks(blocks)
        yield from anthropic_thinking(request, blocks, reasoning and waiting and turn_of(waiting[0]))


def anthropic_additions(request):
    deferred = {tool["name"] for tool in request.tools if tool.get("defer_loading")}
    if deferred and len(deferred) == len(request.tools):
        yield "at least one tool must not be deferred"
    for before, message in zip([{}, *request.history], request.history, strict=False):
        if message["role"] == "system" and before.get("role") != "user":
            yield "a system message must follow a user message"
        for block in blocks_of(message):
            if block["type"] != "tool_addition":
                continue
            if "mid-conversation-tool-changes" not in request.headers.get("anthropic-beta", ""):
                yield "tool_addition needs its beta header"
            if block["tool"]["name"] not in deferred:
                yield "tool_addition must refer to a deferred tool"


def blocks_of(message):
    content = message["content"]
    return [{"type": "text", "text": content}] if isinstance(content, str) else content


def anthropic_schemas(body, tools):
    yield from definitions(tools, "input_schema", anthropic_violations, 128)
    for tool in tools:
        yield from violations(key_violations, json.dumps(tool["input_schema"]))
        if tool["input_schema"].get("type") != "object" or {"anyOf", "oneOf", "allOf"} & {
            *tool["input_schema"]
        }:
            yield f"the input_schema of {tool['name']} must be a plain object"
    schemas = [tool["input_schema"] for tool in tools if tool.get("strict")]
    if len(schemas) > 20:
        yield "too many strict tools"
    if output := (body.get("output_config") or {}).get("format"):
        schemas.append(output["schema"])
        yield from anthropic_violations(output["schema"])
    counts = [anthropic_counts(schema) for schema in schemas]
    if sum(optional for optional, _ in counts) > 24 or sum(unions for _, unions in counts) > 16:
        yield "too many optional or union-typed parameters across strict schemas"


def anthropic_blocks(blocks):
    if not blocks or any(block["type"] == "text" and not block["text"].strip() for block in blocks):
        yield "content must not be empty"
    for block in blocks:
        if block["type"] == "tool_use" and not (
            is_name(block["id"], 256) and block["name"] and isinstance(block["input"], dict)
        ):
            yield "invalid id, name or input in tool_use"


def anthropic_thinking(request, blocks, number):
    signatures = [block["signature"] for block in blocks if block["type"] == "thinking"]
    if number and not (signatures and signatures[0].startswith(f"sealed{number}.")):
        yield "a turn that used tools must keep its thinking block"
    escape = (request.body.get("thinking") or {}).get("block_binding")
    if escape and "thinking-binding-controls-2026-08-01" not in request.headers.get("anthropic-beta", ""):
        yield "block_binding needs its beta header"
    dropping = escape == {"prefix_mismatch_behavior": "drop_block"}
    if not dropping and any(not signature.endswith(binding(request.body)) for signature in signatures):
        yield "a thinking block is bound to other tools or another system prompt"
