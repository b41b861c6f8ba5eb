import pytest

from tests.support.postgres import ledger_url, postgres_url  # noqa: F401
from tests.watch.traffic import Hook, Traffic


@pytest.fixture
def path(tmp_path):
    return str(tmp_path / "ledger.db")


@pytest.fixture
def traffic(path):
    traffic = Traffic(path)
    yield traffic
    traffic.ledger.close()


@pytest.fixture
def hook():
    with Hook() as hook:
        yield hook
