import pytest

from groundcall.models.failures import Failure
from tests.support.providers import ProviderServer


@pytest.fixture
def server():
    with ProviderServer(reasoning=True) as server:
        yield server


@pytest.fixture
def waits(monkeypatch):
    """The pauses between attempts, recorded and not waited for."""
    delay, recorded = Failure.delay, []
    monkeypatch.setattr(Failure, "delay", lambda self, attempt: recorded.append(delay(self, attempt)) or 0)
    return recorded
