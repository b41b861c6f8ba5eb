from tests.support.postgres import ledger_url, postgres_url  # noqa: F401
