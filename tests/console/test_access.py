import subprocess
import sys
import time

import pytest
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.routing import Mount

from groundcall import UsageError
from groundcall.cli import main
from groundcall.console import Access, Console
from groundcall.console.local import LocalConsole, listen
from tests.console.staff import Person, form, links, named_in_header, words


@pytest.fixture
def is_deployed():
    """These tests mount and serve the console in their own ways."""
    return False


@pytest.fixture
def local(shop):
    return LocalConsole(shop.ledger)


def sign_in(person, token, name="Maria"):
    return person.submit(person.get("/login", params={"token": token}), "login", name=name)


@pytest.mark.parametrize("make", [LocalConsole, lambda ledger: Console(ledger, authenticate=lambda _: None)])
def test_a_stranger_reads_and_decides_nothing(shop, visit, make):
    call, stranger = shop.ask(amount=150), visit(make(shop.ledger), None)

    for path in (
        "/",
        "/approvals",
        "/unknown",
        "/stuck",
        "/find?q=c_ann",
        "/runs",
        "/calls",
        f"/calls/{call.id}",
        "/conversation?id=c1",
    ):
        page = stranger.get(path)
        assert page.status_code == 401
        assert "ord_1001" not in page.text
    fields = {"csrf": stranger.cookies["groundcall_csrf"], "seen": "0"}
    assert stranger.post(f"/calls/{call.id}/approve", data=fields).status_code == 401
    assert shop.ledger.call(call.id).status == "pending"


@pytest.mark.parametrize(
    ("token", "name"), [("", "Maria"), ("wröng", "Maria"), (None, " "), (None, "M" * 201)]
)
def test_a_login_takes_the_token_and_a_name(local, visit, token, name):
    person = visit(local, None)

    refused = sign_in(person, local.token if token is None else token, name)

    assert refused.is_client_error
    assert (local.token in refused.text) == (token is None)
    assert person.get("/").status_code == 401


def test_signing_out_ends_the_login_itself(local, visit):
    person = visit(local, None)
    page = sign_in(person, local.token).raise_for_status()
    cookies = dict(person.cookies)

    person.submit(page, "logout")

    person.cookies = cookies
    assert person.get("/").status_code == 401


def test_a_login_lasts_twelve_hours(local, visit, monkeypatch):
    person = visit(local, None)
    sign_in(person, local.token).raise_for_status()
    later = time.time() + 12 * 3600

    monkeypatch.setattr(time, "time", lambda: later)

    assert person.get("/").status_code == 401


@pytest.mark.parametrize(
    "change",
    [
        {"csrf": ""},
        {"csrf": "gu€ss"},
        {"headers": {"cookie": "other=1"}},
        {"headers": {"sec-fetch-site": "cross-site"}},
        {"headers": {"sec-fetch-site": "same-site"}},
        {"headers": {"origin": "http://127.0.0.1:1"}},
        {"headers": {"origin": "null"}},
        {"headers": {"content-type": "text/plain"}},
    ],
)
def test_a_form_from_elsewhere_changes_nothing(shop, maria, change):
    call = shop.ask(amount=150)

    assert maria.decide(call, "approve", **change).status_code == 403
    assert shop.ledger.call(call.id).status == "pending"


def test_a_link_cannot_approve_and_a_huge_form_is_refused(shop, maria):
    call = shop.ask(amount=150)
    address, fields = form(maria.get(f"/calls/{call.id}"), "approve")

    assert maria.get(address, params=fields).status_code == 404
    assert maria.decide(call, "deny", reason="x" * 70_000).status_code == 413
    assert shop.ledger.call(call.id).status == "pending"


def test_only_named_hosts_are_answered(shop, maria, visit):
    def answers(person, host):
        return person.get("/", headers={"host": host}).status_code == 200

    assert all(answers(maria, host) for host in ("localhost:9000", "[::1]:9000", "127.0.0.1"))
    assert not any(
        answers(maria, host) for host in ("a.example", "localhost.example", "localhost:1@a.example")
    )
    assert "hosts=" in words(maria.get("/", headers={"host": "a.example"}))
    own = visit(Console(shop.ledger, authenticate=named_in_header, hosts="*.Shop.example"))
    assert answers(own, "Admin.shop.example:8443")
    assert not answers(own, "notshop.example")


@pytest.mark.parametrize("path", ["/", "/nowhere"])
def test_a_page_can_run_nothing_and_is_not_framed_or_kept(maria, path):
    response = maria.get(path)

    policy = response.headers["content-security-policy"]
    assert policy.startswith("default-src 'none';")
    assert "frame-ancestors 'none'" in policy
    assert "unsafe" not in policy
    assert response.headers["cache-control"] == "no-store"
    assert "://" not in response.text


def test_it_works_under_any_mount(shop, visit):
    async def staff(request):
        return f"{request.headers['x-staff']}@{request.path_params['team']}.{request.app.state.domain}"

    app = Starlette(routes=[Mount("/{team}/back office", Console(shop.ledger, authenticate=staff))])
    app.state.domain = "example"
    call, maria = shop.ask(amount=150), visit(app)

    queue = maria.get("/eu/back office/approvals")
    page = maria.submit(maria.get(links(queue, "Review")[0]), "approve")

    assert shop.ledger.call(call.id).approved_by == "maria@eu.example"
    for address in links(page):
        assert address.startswith("/eu/back%20office/")
        maria.get(address).raise_for_status()


def test_authenticate_can_send_a_stranger_to_the_applications_login(shop, visit):
    def staff(request):
        raise HTTPException(303, headers={"location": "/sign-in"})

    stranger = visit(Starlette(routes=[Mount("/console", Console(shop.ledger, authenticate=staff))]))

    assert stranger.get("/console/", follow_redirects=False).headers["location"] == "/sign-in"


@pytest.mark.parametrize("answer", ["", " ", False, True, 7, ("maria", "read"), {"name": "maria"}, object()])
def test_any_answer_but_a_name_or_an_access_denies_and_is_logged(shop, visit, caplog, answer):
    assert visit(Console(shop.ledger, authenticate=lambda _: answer)).get("/").status_code == 401
    assert "authenticate returned" in caplog.text


@pytest.mark.parametrize(
    "limits",
    [{"scopes": [{}]}, {"scopes": {"tenant": None}}, {"scopes": "acme"}, {"tools": [3]}, {"read_only": "no"}],
)
def test_a_limit_that_is_unclear_is_an_error(limits):
    with pytest.raises(UsageError):
        Access("maria", **limits)


@pytest.mark.parametrize("path", ["/calls/{}", "/calls?customer=c_ann&q=ord_1001+pending"])
def test_signing_in_leads_to_the_link_that_was_opened(shop, local, visit, path):
    person, path = visit(local, None), path.format(shop.ask(amount=150).id)

    mistyped = person.submit(person.get(path), "login", name="Mina\u200cz", token="wrong")
    assert form(mistyped, "login")[1]["name"] == "Mina\u200cz"
    page = person.submit(mistyped, "login", token=local.token)

    assert page.url == person.base_url.join(path)
    assert "ord_1001" in words(page)


@pytest.mark.parametrize("wanted", ["//127.0.0.1:9", "http://127.0.0.1:9/", "/\\127.0.0.1:9", "/a\r\nb: c"])
def test_signing_in_never_leads_to_another_site(local, visit, wanted):
    person = visit(local, None)
    address, fields = form(person.get("/login"), "login")

    fields |= {"name": "Maria", "token": local.token, "next": wanted}

    assert person.post(address, data=fields, follow_redirects=False).headers["location"] == "/"


def test_a_console_needs_a_ledger_and_a_function(ledger_path):
    with pytest.raises(UsageError, match="GROUNDCALL_LEDGER"):
        Console(authenticate=named_in_header)
    with pytest.raises(UsageError, match="authenticate"):
        Console(ledger_path, authenticate="maria")


def test_the_command_prints_a_link_that_signs_in(shop, ledger_path):
    call = shop.ask(amount=150)
    command = [sys.executable, "-m", "groundcall", "console", "--ledger", ledger_path, "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            link = next(line.strip() for line in process.stdout if "token=" in line)
            assert link.startswith("http://127.0.0.1:")
            with Person(link.partition("/login")[0]) as person:
                person.submit(person.get(link), "login", name="Zoë O'Neil")
                person.decide(call, "approve")
        finally:
            process.terminate()

    assert shop.ledger.call(call.id).approved_by == "Zoë O'Neil"


def test_the_command_names_what_stops_it(shop, ledger_path, tmp_path, capsys):
    shop.ask()
    (tmp_path / "notes.txt").write_text("Not a database. " * 100)
    with listen(0) as taken:
        for ledger, port, cause in [
            (tmp_path / "typo.db", 0, "There is no ledger"),
            (tmp_path / "notes.txt", 0, "not a database"),
            (ledger_path, taken.getsockname()[1], "Try another --port"),
            (ledger_path, 70_000, "0 to 65535"),
        ]:
            with pytest.raises(SystemExit, match="2"):
                main(["console", "--ledger", str(ledger), "--port", str(port)])
            assert cause in capsys.readouterr().err


def test_a_missing_extra_is_named():
    code = "import sys; sys.modules['starlette'] = None; from groundcall.cli import main; main(['console'])"

    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)

    assert done.returncode == 2
    assert "groundcall[console]" in done.stderr
    assert "Traceback" not in done.stderr
