"""What another server's tool returned, as a plain value."""

from typing import Any

from mcp import types

from groundcall.core.errors import ToolError
from groundcall.core.states import Status
from groundcall.results import read_result


class Mixed(list[Any]):
    """Text, and a note for each image or file. Their bytes stay out of the ledger and the model's text."""

    def __init__(self, blocks: list[types.ContentBlock]) -> None:
        super().__init__(map(_noted, blocks))
        self.attachments = [block for block in blocks if _is_binary(block)]


class ServerRefusal(ToolError):
    """The server's tool ran, and set `isError`."""


def value_of(result: types.CallToolResult, *, is_write: bool) -> Any:
    """Raises `ServerRefusal` if the result has `isError`, unless its text leaves a write in doubt."""
    texts = [block.text for block in result.content if isinstance(block, types.TextContent)]
    if result.is_error:
        meaning = read_result({"isError": True, "message": "\n".join(texts)}, is_write=is_write)
        if meaning.status is Status.UNKNOWN:
            raise TimeoutError(f"The server's tool may have run: {meaning.doubt}.")
        raise ServerRefusal(meaning.message)
    structured = result.structured_content
    if structured is not None and not any(map(_is_binary, result.content)):
        # How the Python SDK wraps whatever is not an object.
        is_wrapped = isinstance(structured, dict) and structured.keys() == {"result"}
        return structured["result"] if is_wrapped else structured
    if len(texts) < len(result.content):
        return Mixed(result.content)
    return texts if len(texts) > 1 else "".join(texts)


def _is_binary(block: types.ContentBlock) -> bool:
    return isinstance(block, types.ImageContent | types.AudioContent) or (
        isinstance(block, types.EmbeddedResource) and isinstance(block.resource, types.BlobResourceContents)
    )


def _noted(block: Any) -> Any:
    if isinstance(block, types.TextContent):
        return block.text
    without = {"data": True, "resource": {"blob"}}
    return block.model_dump(mode="json", by_alias=True, exclude_none=True, exclude=without)
