import contextlib

import pytest

from groundcall.console import Console
from tests.console.staff import Person, named_in_header, serving
from tests.support.postgres import ledger_url, postgres_url  # noqa: F401


@pytest.fixture
def visit():
    """Serves an app or a ledger's console, and gives a client of it."""
    with contextlib.ExitStack() as stack:

        def visit(served, name="maria"):
            app = served if callable(served) else Console(served, authenticate=named_in_header)
            return stack.enter_context(Person(stack.enter_context(serving(app)), name))

        yield visit


@pytest.fixture
def maria(visit, shop):
    return visit(shop.ledger)
