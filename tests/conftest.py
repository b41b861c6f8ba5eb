import os
import signal

import pytest
from hypothesis import HealthCheck, settings

# No test may reach a hosted model or a tracing service, whatever the developer's shell holds.
for name in list(os.environ):
    if name.startswith(("OPENAI_", "ANTHROPIC_")) or name == "GROUNDCALL_LEDGER":
        del os.environ[name]
os.environ.update(
    OPENAI_BASE_URL="http://127.0.0.1:9/v1",
    ANTHROPIC_BASE_URL="http://127.0.0.1:9",
    OPENAI_AGENTS_DISABLE_TRACING="1",
    LANGSMITH_TRACING="false",
    LANGCHAIN_TRACING_V2="false",
    PYDANTIC_AI_NO_VERSION_CHECK="1",
    PYDANTIC_AI_NO_BANNER="1",
    HF_HUB_DISABLE_TELEMETRY="1",
    ORT_DISABLE_TELEMETRY="1",
    DO_NOT_TRACK="1",
    NO_PROXY="127.0.0.1,localhost",
    no_proxy="127.0.0.1,localhost",
)

# A shell's background job ignores Ctrl-C, and so would the children that tests send it to.
signal.signal(signal.SIGINT, signal.default_int_handler)

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, suppress_health_check=[HealthCheck.too_slow]
)
settings.load_profile("seeded")


@pytest.fixture
def ledger_path(tmp_path):
    return tmp_path / "ledger.db"


@pytest.fixture
def shop(ledger_path):
    from tests.support.shop import Shop

    return Shop(ledger_path)


def pytest_addoption(parser):
    parser.addoption("--heavy", action="store_true", help="also run tests that need a download or a server")


def pytest_runtest_setup(item):
    marker = item.get_closest_marker("heavy")
    if marker and not item.config.getoption("--heavy"):
        pytest.skip(f"needs {marker.args[0]}; .ci/run provides that and passes --heavy")
