import pytest

from tests.support.providers import ProviderServer
from tests.support.shop import Shop


@pytest.fixture
def server():
    with ProviderServer() as server:
        yield server
        assert server.refused == []


@pytest.fixture
def shop(tmp_path):
    return Shop(tmp_path / "ledger.db")
