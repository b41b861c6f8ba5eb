"""Clients for hosted models, and the local model."""

from groundcall.core.errors import UsageError
from groundcall.models.base import Model
from groundcall.models.bridge import PydanticAI
from groundcall.models.hosted import AnthropicMessages, OpenAIChat, OpenAIResponses

__all__ = ["AnthropicMessages", "Model", "OpenAIChat", "OpenAIResponses", "PydanticAI", "resolve_model"]

_HOSTED = {kind.prefix: kind for kind in (OpenAIResponses, OpenAIChat, AnthropicMessages)}


def resolve_model(model: str | Model) -> Model:
    """The model that a string such as `openai:gpt-4o` names. Nothing is opened until it is asked."""
    if isinstance(model, Model):
        return model
    if not isinstance(model, str):
        raise UsageError(
            f"A {type(model).__name__} is not a model. Give a string such as 'openai:gpt-4o', "
            "wrap an SDK client: OpenAIResponses('gpt-4o', client=client), "
            "or wrap a pydantic-ai model: PydanticAI(model)."
        )
    prefix, _, name = (part.strip() for part in model.partition(":"))
    if prefix == "local":
        from groundcall.models.local import LocalModel

        return LocalModel(name) if name else LocalModel()
    if prefix == PydanticAI.prefix:
        return PydanticAI(name)
    if prefix in _HOSTED and name:
        return _HOSTED[prefix](name)
    raise UsageError(
        f"{model!r} does not name a model. Write openai:NAME, openai-chat:NAME (also for Ollama, vLLM "
        "and other compatible servers), anthropic:NAME, pydantic-ai:PROVIDER:NAME or local."
    )
