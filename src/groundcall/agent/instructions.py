"""What a model is told ahead of the conversation: a text, or a function that writes one for each run."""

from collections.abc import Awaitable, Callable

from groundcall.core.errors import DeclarationError, UsageError
from groundcall.core.hooks import Hook
from groundcall.core.jsontext import digest, storable
from groundcall.tools.context import Context

Instructions = str | Callable[..., str | Awaitable[str]]


def hook_for(instructions: Instructions) -> Hook | None:
    if isinstance(instructions, str):
        return None
    if not callable(instructions):
        raise DeclarationError(
            f"instructions is text or a function of ctx, not a {type(instructions).__name__}."
        )
    hook = Hook("instructions", instructions, first="ctx")
    hook.require(["ctx"], "Agent")
    return hook


def version_of(instructions: Instructions) -> str:
    """A function's is that of its wording, so it stays one whatever is filled in."""
    if isinstance(instructions, str):
        return digest(instructions)[:8]
    code = getattr(instructions, "__code__", None)
    wording = [each for each in code.co_consts if isinstance(each, str)] if code else []
    return digest([getattr(instructions, "__name__", ""), *wording])[:8]


async def written_by(hook: Hook, ctx: Context) -> str:
    text = await hook({"ctx": ctx})
    if not isinstance(text, str):
        raise UsageError(f"The instructions function returned a {type(text).__name__}. Return text.")
    return storable(text)
