"""What a tool returned: what it means, and how it is written down.

Every part of groundcall that meets a result comes here, so that a call, a history and an audit agree.

`finished` waits for a result that is still on its way. `read_result` then collects the result's signs of
success and failure (`signs.py`, by the tables in `wording.py`) and weighs them (`meaning.py`). Only a plain
failure is `failed`, since that invites another try. A sign that cannot be settled is `unknown`. `as_json`
writes the result for the model and the ledger (`jsonform.py`), without secrets (`secrets.py`).

Other libraries' objects are known by their shape (`objects.py`, `responses.py`), so none is imported.
"""

from groundcall.results.futures import finished, is_unfinished
from groundcall.results.jsonform import as_json, snapshot
from groundcall.results.meaning import UNEXPLAINED, Meaning, read_result

__all__ = ["UNEXPLAINED", "Meaning", "as_json", "finished", "is_unfinished", "read_result", "snapshot"]
