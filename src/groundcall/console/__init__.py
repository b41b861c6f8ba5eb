"""The web console: an ASGI app to mount behind your own authentication."""

from importlib.util import find_spec

from groundcall.core.errors import MissingExtraError

if not all(map(find_spec, ("starlette", "uvicorn", "python_multipart"))):
    raise MissingExtraError("The console", "console")

from groundcall.console.app import Console

__all__ = ["Console"]
