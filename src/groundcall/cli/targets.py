"""Finding what a command line names: a ledger, a file, or the user's own object as `module:name`."""

import importlib
import sys
import sysconfig
import traceback
from collections.abc import Sequence
from functools import reduce
from pathlib import Path
from typing import TYPE_CHECKING, Any

from groundcall.core.errors import GroundcallError, UsageError
from groundcall.core.jsontext import loads

if TYPE_CHECKING:
    from groundcall import Gate, Ledger


def open_ledger(url: str | None) -> "Ledger":
    """One that exists. A mistyped path would otherwise be a new ledger, with nothing waiting in it."""
    from groundcall import Ledger

    ledger = Ledger(url)
    if ledger.in_memory:
        raise UsageError("Name the ledger: pass --ledger with its path or URL, or set GROUNDCALL_LEDGER.")
    require_existing(ledger)
    return ledger


def require_existing(ledger: "Ledger") -> None:
    if not ledger.exists():
        raise UsageError(
            f"There is no ledger at {ledger.address}. Check the path or URL, or run your application first."
        )


def read_text(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except (OSError, UnicodeError) as error:
        raise UsageError(f"Cannot read {path}: {error}. Name a UTF-8 text file.") from None


def parse_scope(entries: Sequence[str]) -> dict[str, Any]:
    """From `--scope KEY=TEXT` options, or a JSON object."""
    scope: dict[str, Any] = {}
    for entry in entries:
        key, equals, value = entry.partition("=")
        try:
            if entry.lstrip().startswith("{"):
                scope |= loads(entry)
                continue
        except ValueError:
            equals = ""
        if not equals or not key.strip():
            raise UsageError(
                f"--scope takes KEY=TEXT, as in customer_id=c_17, or a JSON object; not {entry!r}."
            )
        scope[key.strip()] = value
    return scope


def load_gate(target: str) -> "Gate":
    """A gate, or an agent's."""
    from groundcall import Gate

    found = load_target(target)
    gate = getattr(found, "gate", found)
    if not isinstance(gate, Gate):
        raise UsageError(f"{target} is a {type(found).__name__}. Name a Gate or an Agent.")
    return gate


def load_target(target: str) -> object:
    location, _, attribute = target.rpartition(":")
    if not location or not attribute:
        raise UsageError(f"'{target}' is not of the form module:name. For `agent` in app.py, say app:agent.")
    path = Path(location)
    folder, name = (path.parent, path.stem) if path.suffix == ".py" else (Path(), location)
    sys.path.insert(0, str(folder.resolve()))
    try:
        module = importlib.import_module(name)
    except GroundcallError:
        raise
    except Exception as error:
        raise UsageError(_import_failure(name, folder, error)) from error
    try:
        return reduce(getattr, attribute.split("."), module)
    except AttributeError:
        raise UsageError(f"{name} defines no '{attribute}'. Check the name after the colon.") from None


def _import_failure(name: str, folder: Path, error: Exception) -> str:
    if isinstance(error, ModuleNotFoundError) and f"{name}.".startswith(f"{error.name}."):
        return f"There is no module '{name}' in {folder.resolve()}. Run from its folder, or give its path."
    if isinstance(error, ImportError) and "attempted relative import" in str(error):
        return (
            f"{name} is part of a package, as it has a relative import. "
            f"Run from the folder above the package, and name it as in {folder.resolve().name}.{name}:NAME."
        )
    frame = _last_of_the_users(traceback.extract_tb(error.__traceback__))
    where = "" if isinstance(error, SyntaxError) else f" ({frame.filename}, line {frame.lineno})"
    return f"Importing {name} raised {type(error).__name__}: {error}{where}. Fix that and try again."


def _last_of_the_users(frames: traceback.StackSummary) -> traceback.FrameSummary:
    """A line of Python's own, or of an installed package, is not the one to fix."""
    installed = ("<", str(Path(__file__).parents[1]), *map(sysconfig.get_path, ["stdlib", "purelib"]))
    return next((each for each in reversed(frames) if not each.filename.startswith(installed)), frames[-1])
