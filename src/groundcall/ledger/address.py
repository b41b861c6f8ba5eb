"""Reading the URL or the path that names a ledger.

Almost any text is a legal file name. A mistyped server address that was taken for one would give each
machine a ledger of its own, and each would repeat the others' effects. So text that does not plainly name a
file is refused. It may hold a password, so no refusal quotes it.
"""

import os
import re
from pathlib import Path
from typing import NamedTuple

import sqlalchemy as sa

from groundcall.core.errors import LedgerError

Address = str | os.PathLike[str] | sa.URL

_MEMORY = ":memory:"
_USE_A_URL = "Write a URL, as in postgresql://user:password@host:5432/name or sqlite:///ledger.db."
_USE_A_URL_OR_PATH = f"{_USE_A_URL} If you mean a file, start its path with ./"


class _Mistake(NamedTuple):
    pattern: str
    cause: str
    advice: str


_COPIED_BADLY = (
    _Mistake(
        r"^\s*$",
        "is empty",
        "Check the variable or setting that it comes from. For a ledger in memory, pass ':memory:'.",
    ),
    _Mistake(r"^[\s\ufeff]|\s$|[\x00-\x1f]", "has blanks around it, or a control character", "Remove them."),
    _Mistake(
        r"""^(['`]).*\1$|^["\u2018\u201c]|["\u2019\u201d]$""",
        "has quotes around it",
        "Remove them. Some readers of .env files keep quotes as part of the value.",
    ),
)

_UNFILLED = (
    _Mistake(
        r"\$[{(a-z_]|%[a-z_]\w+%|\{\{|\{\w*\}|<[\w -]+>",
        "holds a variable or a placeholder that was not filled in",
        "Put its value there. If a file really has that name, pass a pathlib.Path.",
    ),
    _Mistake(
        r"^(none|null|nil|undefined|true|false)$",
        "is a word such as None or null, which a missing setting leaves behind",
        "Set it to a URL or a path.",
    ),
)

_OTHER_NOTATIONS = (
    _Mistake(r"^jdbc:", "is a JDBC URL", _USE_A_URL),
    _Mistake(r"^file:", "is a file: URI", "Give the file's plain path, or ':memory:'."),
)

# The first that matches is reported, so the general ones come last.
_NOT_A_PATH = (
    *_OTHER_NOTATIONS,
    _Mistake(r"^:?memory:?$", "is nearly ':memory:'", "Write it so, in lower case and with both colons."),
    _Mistake(r"^\w[\w ]*=", "is written as keyword=value, as libpq's strings are", _USE_A_URL_OR_PATH),
    _Mistake(
        r"^(postgres|postgresql|sqlite|sqlite3)(\+\w+)?(:|//|$)",
        "starts as a URL does, but without ://",
        _USE_A_URL,
    ),
    _Mistake(
        # A colon before the first slash, other than a Windows drive's.
        r"^(?![a-z]:[\\/])[^\\/]*:"
        # A password, or a user and a host.
        r"|:[^\\/]*@|^[^\\/]*@(?!.*\.(db|sqlite3?)$)"
        r"|^(localhost|\d+\.\d+\.\d+\.\d+)(/|$)",
        "looks like a server's, but has no postgresql:// before it",
        _USE_A_URL_OR_PATH,
    ),
)

_NOT_A_FILE_NAME = (
    *_UNFILLED,
    _Mistake(r"\?\w+=", "is a path with options after it", "Give the path alone."),
)

# They tune the application's own connections to a file. Any other may change which database is meant.
_IGNORED_SQLITE_OPTIONS = {
    "cached_statements",
    "check_same_thread",
    "detect_types",
    "isolation_level",
    "timeout",
}


def parse_address(address: Address | None, *, folder: Path = Path()) -> sa.URL:
    """The one URL for what `address` names. A ledger in memory has a URL with no database.

    A relative path counts from `folder`. It is made absolute now, so that a later change of directory does
    not start a second ledger. Raises `LedgerError` for what is neither a URL nor plainly a path.
    """
    if address is None:
        return sa.URL.create("sqlite")
    if isinstance(address, sa.URL):
        return _database_url(address, folder)
    if isinstance(address, os.PathLike):
        return _file_url(os.fsdecode(address), folder, surely_a_path=True)
    if not isinstance(address, str):
        raise LedgerError(
            f"A ledger is named by a URL or a path, and {type(address).__name__} is neither. "
            "For a SQLAlchemy engine, pass engine.url."
        )
    if "://" in address:
        return _database_url(_read_url(address), folder)
    return _file_url(address, folder)


def _refusal(cause: str, advice: str) -> LedgerError:
    return LedgerError(f"The ledger's address {cause}. {advice}")


def _refuse_any(mistakes: tuple[_Mistake, ...], text: str) -> None:
    for pattern, cause, advice in mistakes:
        if re.search(pattern, text, re.IGNORECASE):
            raise _refusal(cause, advice)


def _read_url(text: str) -> sa.URL:
    _refuse_any(_COPIED_BADLY + _OTHER_NOTATIONS, text)
    try:
        url = sa.make_url(text)
    except (sa.exc.ArgumentError, ValueError):
        raise _refusal("cannot be read as a URL", _USE_A_URL) from None
    # The rest of such a password is read as the host or the database, which messages show.
    if url.password is not None and "@" in f"{url.host}{url.database}" and text.count("@") > 1:
        raise _refusal("has an @ too many", "Write an @ in a password as %40.")
    # SQLAlchemy drops an option that has no value, which would here mean another ledger.
    if re.search(r"[?&]schema=?(&|$)", text):
        return url.update_query_dict({"schema": ""})
    return url


def _database_url(url: sa.URL, folder: Path) -> sa.URL:
    backend = url.get_backend_name()
    if backend in ("postgresql", "postgres"):
        return _postgres_url(url)
    if backend == "sqlite":
        return _sqlite_url(url, folder)
    raise LedgerError(f"A ledger cannot be kept in '{backend}'. Use SQLite or PostgreSQL.")


def _postgres_url(url: sa.URL) -> sa.URL:
    _refuse_any(_UNFILLED, url.host or "")
    schema = url.query.get("schema")
    if isinstance(schema, tuple):
        raise _refusal("has schema= more than once", "Keep one.")
    if schema == "":
        raise _refusal("has schema= with no name", "Name the schema, or leave the option out.")
    if schema is not None:
        _refuse_any(_COPIED_BADLY + _UNFILLED, schema)
    return url.set(drivername="postgresql+psycopg")


def _sqlite_url(url: sa.URL, folder: Path) -> sa.URL:
    if url.host or url.port or url.username or url.password:
        raise _refusal(
            "is a SQLite URL with a host or a user",
            "Write sqlite:///relative.db with three slashes, or sqlite:////absolute.db with four.",
        )
    options = sorted(url.query.keys() - _IGNORED_SQLITE_OPTIONS)
    if options:
        raise _refusal(
            f"has the SQLite option {options[0]!r}, which a ledger cannot follow",
            "Give the file's plain path, or ':memory:'.",
        )
    return _file_url(_MEMORY if url.database is None else url.database, folder)


def _file_url(text: str, folder: Path, *, surely_a_path: bool = False) -> sa.URL:
    if text == _MEMORY:
        return sa.URL.create("sqlite")
    path = (folder / os.path.expanduser(text)).absolute()
    if not os.path.isfile(path):
        _check_new_file(text, path, surely_a_path=surely_a_path)
    return sa.URL.create("sqlite", database=str(path))


def _check_new_file(text: str, path: Path, *, surely_a_path: bool) -> None:
    """`text` is what the user wrote, and `path` is where that leads."""
    if not os.path.isdir(path.parent):
        _refuse_any(_COPIED_BADLY + _NOT_A_PATH + _NOT_A_FILE_NAME, text)
        may_hold_a_password = "@" in text or "=" in text
        named = "folder" if may_hold_a_password else f"folder {path.parent}"
        raise LedgerError(f"The ledger's {named} does not exist. Create it, or name another path.")
    if not surely_a_path:
        # A folder that exists is meant, whatever its name. Only the file's own name is then in doubt.
        in_a_folder = bool(os.path.dirname(text))
        _refuse_any(_COPIED_BADLY if in_a_folder else _COPIED_BADLY + _NOT_A_PATH, text)
        _refuse_any(_NOT_A_FILE_NAME, path.name)
    if os.path.isdir(path) or text.endswith(("/", os.sep)):
        raise _refusal("is a folder", "Name a file in it, such as ledger.db.")
