"""What a tool returned: what it means, and how it is written down.

Every part of groundcall that meets a result comes here, so that a call, a history and an audit agree.

`finished` waits for a result that is still on its way. `read_result` then searches the result (`search.py`)
for signs of success and failure (`signs.py`, `fields.py`, by the tables in `wording.py`) and weighs them
(`meaning.py`). Only a plain failure is `failed`, since that invites another try: one whose cause leaves the
outcome open (`causes.py`) is `unknown`, like any sign that cannot be settled. `read_finding` asks more of a
hook that looked for an effect: its answer must also hold something (`findings.py`). `as_json` writes the
result for the model and the ledger (`jsonform.py`), without secrets (`secrets.py`).

Other libraries' objects are known by their shape (`objects.py`, `responses.py`), so none is imported.
"""

from groundcall.results.findings import is_found, read_finding, tells_of_no_record
from groundcall.results.futures import finished, is_unfinished
from groundcall.results.jsonform import as_json, snapshot
from groundcall.results.meaning import UNEXPLAINED, Meaning, read_result
from groundcall.results.responses import response_in
from groundcall.results.secrets import Revealed, without_credentials

__all__ = [
    "UNEXPLAINED",
    "Meaning",
    "Revealed",
    "as_json",
    "finished",
    "is_found",
    "is_unfinished",
    "read_finding",
    "read_result",
    "response_in",
    "snapshot",
    "tells_of_no_record",
    "without_credentials",
]
