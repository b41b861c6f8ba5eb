import pytest

from groundcall.gate import reconcile
from tests.support.children import Bank
from tests.support.postgres import ledger_url, postgres_url  # noqa: F401


@pytest.fixture
def bank(tmp_path):
    return Bank(tmp_path / "paid")


@pytest.fixture(autouse=True)
def _quick_second_look(monkeypatch):
    monkeypatch.setattr(reconcile, "_SECOND_LOOK", 0.01)
