"""Which schema of a PostgreSQL database holds the ledger.

A new ledger gets a schema of its own, off the search path, where the application's migration tools do not
see it. Release 0.1.0 put its tables on the search path, and there they stay. Joining another application's
ledger and starting a second, empty one both do harm, so where either could be meant, the user is asked.
"""

import re
from dataclasses import dataclass
from urllib.parse import quote

import sqlalchemy as sa

from groundcall.core.errors import LedgerError
from groundcall.ledger import tables

_OWN = "groundcall"
# The usual search path starts with the schema that is named as the role is. For a role named groundcall,
# making that schema would put the ledger on the path, and draw the role's new tables into it.
_OWN_BESIDE_ROLE = "_groundcall"
_LONGEST_NAME = 63  # In bytes. PostgreSQL cuts a longer name, so that two could become one.

_SCHEMAS = sa.text("""
    SELECT nspname,
           EXISTS (SELECT FROM pg_class WHERE relnamespace = n.oid AND relname = :table),
           has_schema_privilege(n.oid, 'USAGE'),
           has_schema_privilege(n.oid, 'CREATE')
    FROM pg_namespace n
""").bindparams(table=tables.version.name)
_SEARCH_PATH = sa.text("""
    SELECT current_schemas(false)::text[], setting, source = 'client', current_user
    FROM pg_settings WHERE name = 'search_path'
""")


@dataclass(frozen=True, slots=True)
class Schema:
    name: str
    exists: bool = False
    has_ledger: bool = False
    may_use: bool = False
    may_create_tables: bool = False


@dataclass(frozen=True, slots=True)
class _Survey:
    """What a database holds, as one role sees it."""

    role: str
    schemas: dict[str, Schema]
    search_path: list[str]
    """As the client, the role or the server has set it."""
    session_path: list[str]
    """Behind a pooler, an earlier client may have left another one."""
    client_setting: str | None
    """The search path as written, if it came with the connection, as from the URL's `options`."""

    def schema(self, name: str) -> Schema:
        return self.schemas.get(name) or Schema(name)

    def first_ledger(self, names: list[str]) -> Schema | None:
        return next((self.schema(name) for name in names if self.schema(name).has_ledger), None)


def find(connection: sa.Connection, url: sa.URL) -> Schema:
    """The schema that holds the ledger of `url`, or that would. It changes the transaction's search path."""
    return _choose(_survey(connection), url)


def create(connection: sa.Connection, url: sa.URL) -> None:
    """See to it that the schema exists, and that this role may make a ledger's tables in it."""
    survey = _survey(connection)
    schema = _choose(survey, url)
    name, role = quoted(schema.name), quoted(survey.role)
    if not schema.exists:
        if not connection.scalar(sa.text("SELECT has_database_privilege(current_database(), 'CREATE')")):
            raise LedgerError(
                f"A new ledger needs the schema {name}, and the role {role} may not create schemas. "
                f"Have an administrator run: CREATE SCHEMA {name} AUTHORIZATION {role}; "
                "or add ?schema=NAME to the ledger's URL, to use a schema that exists."
            )
        # Straight to the driver, since SQLAlchemy would read a % or a colon in the name as a parameter.
        connection.connection.cursor().execute(f"CREATE SCHEMA {name}")
    elif not schema.has_ledger and not schema.may_create_tables:
        raise _not_granted("CREATE", schema, survey.role)


def quoted(name: str) -> str:
    """A name as SQL, whatever characters it has."""
    return '"' + name.replace('"', '""') + '"'


def _survey(connection: sa.Connection) -> _Survey:
    session_path = connection.execute(_SEARCH_PATH).one()[0]
    connection.execute(sa.text("SET LOCAL search_path TO DEFAULT"))
    search_path, setting, is_the_clients, role = connection.execute(_SEARCH_PATH).one()
    schemas = {
        name: Schema(name, exists=True, has_ledger=has_ledger, may_use=may_use, may_create_tables=may_create)
        for name, has_ledger, may_use, may_create in connection.execute(_SCHEMAS)
    }
    return _Survey(role, schemas, search_path, session_path, setting if is_the_clients else None)


def _choose(survey: _Survey, url: sa.URL) -> Schema:
    if "schema" in url.query:
        schema = survey.schema(str(url.query["schema"]))
    elif survey.client_setting is None and "search_path" in str(url.query.get("options", "")).lower():
        raise LedgerError(
            "The search_path in the ledger's URL did not reach the server, as happens behind a pooler. "
            "Name the ledger's schema with ?schema=NAME instead."
        )
    else:
        schema = _choose_unnamed(survey)
    if len(schema.name.encode()) > _LONGEST_NAME or schema.name.startswith("pg_"):
        raise LedgerError(
            f"A schema cannot be named {quoted(schema.name)}. Give the ledger's URL a ?schema=NAME "
            f"of up to {_LONGEST_NAME} bytes that does not start with pg_."
        )
    if schema.exists and not schema.may_use:
        raise _not_granted("USAGE, CREATE", schema, survey.role)
    return schema


def _choose_unnamed(survey: _Survey) -> Schema:
    application = _application_schema(survey.client_setting)
    if application is None:
        own = _default_schema(survey)
        old = survey.first_ledger(survey.search_path)
    else:
        # Applications that keep apart by their search paths keep their ledgers apart too.
        own = survey.schema(application if application.startswith(_OWN) else f"{_OWN}_{application}")
        old = survey.first_ledger([application])

    if old is None:
        in_sight = survey.first_ledger(survey.search_path + survey.session_path)
        if in_sight and not own.has_ledger:
            raise _unclear(
                f"The schema {quoted(in_sight.name)} on the search path holds a ledger", own, in_sight
            )
        return own
    # A ledger on one role's own search path is that role's, whatever other roles have started since.
    is_the_roles = application is None and old.name != "public"
    if own.has_ledger and own != old and not is_the_roles:
        raise _unclear(f"The schemas {quoted(old.name)} and {quoted(own.name)} both hold a ledger", own, old)
    return old


def _application_schema(search_path: str | None) -> str | None:
    """The first schema of a search path as written, unless it is one that every application has."""
    first = re.match(r'\s*(?:"((?:[^"]|"")+)"|([^\s,"]+))', search_path or "")
    if first is None:
        return None
    in_quotes, bare = first.groups()
    # PostgreSQL folds only the ASCII letters of a bare name, as bytes do.
    name = in_quotes.replace('""', '"') if in_quotes else bare.encode().lower().decode()
    return None if name in ("public", "$user") else name


def _default_schema(survey: _Survey) -> Schema:
    """One that exists comes first, so that every role arrives at the same one."""
    names = [_OWN, _OWN_BESIDE_ROLE]
    existing = [survey.schemas[name] for name in names if name in survey.schemas]
    if existing:
        return survey.first_ledger(names) or existing[0]
    return Schema(_OWN_BESIDE_ROLE if survey.role == _OWN else _OWN)


def _unclear(finding: str, own: Schema, other: Schema) -> LedgerError:
    return LedgerError(
        f"{finding}, and it is unclear which ledger is meant. Add ?schema={quote(other.name)} to the "
        f"ledger's URL to go on with that one, or ?schema={quote(own.name)} for a separate one."
    )


def _not_granted(privileges: str, schema: Schema, role: str) -> LedgerError:
    return LedgerError(
        f"The role {quoted(role)} may not keep a ledger in the schema {quoted(schema.name)}. Have an "
        f"administrator run: GRANT {privileges} ON SCHEMA {quoted(schema.name)} TO {quoted(role)}; "
        "or name another schema with ?schema=NAME in the ledger's URL."
    )
