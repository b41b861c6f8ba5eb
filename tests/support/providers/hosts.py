"""Where a host departs from the API that it imitates. `ProviderServer(like=NAME)` takes on its ways."""

import json
from dataclasses import replace
from itertools import pairwise

from tests.support.providers.contents import invalid
from tests.support.providers.steps import Turn

INVENTED = '{"order": "invented"}'
"""What a server answers when its output format keeps the model from calling a tool."""

STANDARD_TURN = {"role", "content", "refusal", "tool_calls"}


def constrains_beside_tools(request):
    return bool(request.tools and (request.body.get("response_format") or request.body.get("text")))


def private_fields(request):
    turns = [message for message in request.history if message.get("role") == "assistant"]
    return sorted({name for turn in turns for name in turn} - STANDARD_TURN)


def groq(request):
    if constrains_beside_tools(request):
        yield invalid("json mode cannot be combined with tool/function calling")
    for name in private_fields(request):
        yield invalid(
            f"for 'role:assistant' the following must be satisfied: property '{name}' is unsupported"
        )


def mistral(request):
    if "max_completion_tokens" in request.body:
        detail = {"loc": ["body", "max_completion_tokens"], "msg": "Extra inputs are not permitted"}
        yield invalid({"detail": [detail]}, status=422)
    roles = [message["role"] for message in request.history]
    if ("tool", "user") in pairwise(roles):
        yield invalid("Unexpected role 'user' after role 'tool'")


def azure_plain(request):
    """A deployment, under any name, of a model that does not reason."""
    if "include" in request.body:
        yield invalid("Encrypted content is not supported with this model.", param="include")


def azure_reasoning(request):
    if "max_tokens" in request.body:
        message = "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead."
        yield invalid(message, "unsupported_parameter", param="max_tokens")
    if "temperature" in request.body:
        message = "Unsupported value: 'temperature' does not support 0 with this model."
        yield invalid(message, "unsupported_value", param="temperature")


def small_grammar(request):
    """Anthropic, with schemas that are past its undisclosed limit."""
    if sum(bool(tool.get("strict")) for tool in request.tools) > 6:
        yield invalid("The compiled grammar is too large, which would cause performance issues.")


def bedrock(request):
    """Claude on Bedrock, at its most restricted."""
    if request.body.get("anthropic_version") not in (None, "bedrock-2023-05-31"):
        yield invalid("Invalid API version")
    if any("strict" in tool for tool in request.tools):
        yield invalid("tools.0.custom.strict: Extra inputs are not permitted")
    if "output_config" in request.body:
        yield invalid("output_config.format: Extra inputs are not permitted")
    if "cache_control" in request.body:
        yield invalid("cache_control: Extra inputs are not permitted")


def no_cache(request):
    if "cache_control" in json.dumps(request.body):
        yield invalid("messages.0.content.0.text.cache_control: Extra inputs are not permitted")


def openrouter(request):
    """In front of Claude, whose errors it wraps."""
    for detail in [each for message in request.history for each in message.get("reasoning_details", ())]:
        if detail["type"] == "reasoning.text" and detail.get("signature") != f"signed:{detail.get('text')}":
            raw = json.dumps({"error": {"message": "Invalid `signature` in `thinking` block"}})
            yield invalid("Provider returned error", 400, metadata={"raw": raw})


def silent(request):
    """vLLM and Ollama refuse none of this. See `answered`."""
    return iter(())


HOSTS = {
    rule.__name__: rule
    for rule in (groq, mistral, azure_plain, azure_reasoning, small_grammar, bedrock, no_cache, openrouter)
} | {"vllm": silent, "ollama": silent}


def refusal_of(host, request):
    return next(HOSTS[host](request), None) if host else None


def answered(host, request, step):
    """The step as the host would really take it."""
    if not isinstance(step, Turn):
        return step
    if host in ("vllm", "ollama") and step.calls and constrains_beside_tools(request):
        return Turn(INVENTED)
    if host == "ollama" and len(step.text) > 4 * request.body.get("max_tokens", len(step.text)):
        return replace(step, text=step.text[: 4 * request.body["max_tokens"]], stop="cut_off")
    return step
