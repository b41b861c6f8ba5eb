"""Each test runs as on a laptop, and as deployed: on PostgreSQL, mounted in an application, behind HTTPS."""

import contextlib

import pytest
from starlette.applications import Starlette
from starlette.routing import Mount

from groundcall.console import Console
from tests.console.proxy import https_proxy, make_certificate
from tests.console.staff import MOUNT, Person, named_in_header, serving
from tests.support.postgres import postgres_url  # noqa: F401
from tests.support.shop import Shop

_DEPLOYED = pytest.param(True, id="deployed", marks=pytest.mark.heavy("PostgreSQL and openssl"))


@pytest.fixture(params=[pytest.param(False, id="laptop"), _DEPLOYED])
def is_deployed(request):
    return request.param


@pytest.fixture
def ledger_url(is_deployed, request, ledger_path):
    return request.getfixturevalue("postgres_url") if is_deployed else ledger_path


@pytest.fixture
def shop(ledger_url):
    return Shop(ledger_url)


@pytest.fixture(scope="session")
def certificate(tmp_path_factory):
    return make_certificate(tmp_path_factory.mktemp("tls"))


@pytest.fixture
def visit(is_deployed, request):
    """Serves an app or a ledger's console, and gives a client of it. `person` is a name or an `Access`."""
    with contextlib.ExitStack() as stack:

        def visit(served, person="maria"):
            name = getattr(person, "name", person)
            authenticate = named_in_header if name is person else lambda _: person
            app = served if callable(served) else Console(served, authenticate=authenticate)
            if not is_deployed:
                return stack.enter_context(Person(stack.enter_context(serving(app)), name))
            certificate = request.getfixturevalue("certificate")
            inner = stack.enter_context(serving(Starlette(routes=[Mount(MOUNT, app)])))
            outer = stack.enter_context(https_proxy(inner, certificate))
            return stack.enter_context(Person(outer + MOUNT, name, certificate))

        yield visit


@pytest.fixture
def maria(visit, shop):
    return visit(shop.ledger)
