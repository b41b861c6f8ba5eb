"""Local references."""

from typing import Any
from urllib.parse import unquote

from groundcall.core.errors import DeclarationError


def resolve_ref(root: Any, ref: str) -> Any:
    """The subschema of `root` that a local reference such as `#/$defs/Order` points at."""
    node = root
    try:
        for part in unquote(ref).split("/")[1:]:
            node = node[int(part) if isinstance(node, list) else part.replace("~1", "/").replace("~0", "~")]
    except (LookupError, TypeError, ValueError):
        raise DeclarationError(f"The reference {ref!r} points at nothing.") from None
    return node
