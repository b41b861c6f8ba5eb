"""The web console: an ASGI app to mount behind your own authentication.

`app` checks each request and asks `authenticate` for the person's `Access`. A page is then handed a `Visit`,
whose only way to the ledger is `permitted.PermittedLedger`, so no page can forget a limit. `overview`,
`queue_pages`, `lists` and `pages` read, and `decisions` records. What is said of a call comes from
`groundcall.staff`, which the command line shares. The pages are plain HTML forms, with no scripts.
"""

from importlib.util import find_spec

from groundcall.core.errors import MissingExtraError

if not all(map(find_spec, ("starlette", "uvicorn", "python_multipart"))):
    raise MissingExtraError("The console", "console")

from groundcall.console.access import Access
from groundcall.console.app import Console

__all__ = ["Access", "Console"]
