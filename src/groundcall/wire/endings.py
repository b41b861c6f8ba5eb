"""What a provider's reason for ending a reply means. Only a reason known to be ordinary lets a call run."""

from typing import Literal

Ending = Literal["done", "refusal", "cut_off"]
"""`cut_off` is any ending short of `done` that is no refusal: a limit, a failure or an unknown reason."""

_DONE = {
    # Chat Completions, with vLLM, llama.cpp, Ollama and Mistral. Gemini has `STOP`.
    *("stop", "tool_calls", "function_call"),
    # Together, and Hugging Face's TGI.
    *("eos", "eos_token"),
    # Anthropic and Bedrock.
    *("end_turn", "tool_use", "stop_sequence"),
    # Cohere and pydantic-ai.
    *("complete", "tool_call"),
    # Responses.
    "completed",
}
_REFUSED = {
    *("content_filter", "refusal"),
    # Bedrock.
    *("content_filtered", "guardrail_intervened"),
    # Gemini.
    *("safety", "recitation", "blocklist", "prohibited_content", "spii"),
    # Z.AI.
    "sensitive",
}


def ending_of(reason: str | None) -> Ending:
    """The ending of a reply that has arrived whole. Some servers give no reason for an ordinary one."""
    if not reason or reason.lower() in _DONE:
        return "done"
    # Gemini adds the filter's own reason after a colon.
    return "refusal" if reason.lower().partition(":")[0] in _REFUSED else "cut_off"
