from tests.storage.conftest import _quick_second_look, bank, ledger_url, postgres_url  # noqa: F401
