"""What only a browser can show: forms, cookies, the content policy and the layout."""

import shutil
from decimal import Decimal

import pytest
from starlette.responses import HTMLResponse

from groundcall.console.local import LocalConsole
from groundcall.testing import call as asks
from tests.console.staff import lose_the_answer, serving
from tests.support.shop import ANN, Shop, said

pytestmark = pytest.mark.heavy("playwright, and chromium on PATH")

_FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
MARKUP = "</bdi><img src=x onerror=\"document.title='ran'\"><script>document.title='ran'</script>{{ 7*7 }}"


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    assert shutil.which("chromium"), "chromium is not on PATH"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=_FLAGS)


@pytest.fixture
def page(browser, shop):
    """Signed in as Maria. The test fails if a page breaks the content policy, or loads anything."""
    console, problems = LocalConsole(shop.ledger), []
    with serving(console) as url, browser.new_context(base_url=url) as context:
        page = context.new_page()
        page.on("console", lambda note: "Security Policy" in note.text and problems.append(note.text))
        page.on("request", lambda request: request.is_navigation_request() or problems.append(request.url))
        page.goto(f"/login?token={console.token}")
        page.get_by_label("Your name").fill("Maria")
        page.get_by_role("button", name="Sign in").click()
        page.get_by_role("heading", name="Overview").wait_for()
        yield page
    assert problems == []


def open_first(page, queue, button):
    page.locator("header").get_by_role("link", name=queue).click()
    page.get_by_role("link", name=button, exact=True).first.click()


def test_approve_one_and_deny_the_next(page, shop):
    first, second = shop.ask(amount=150), shop.ask("ord_1002", 250)

    open_first(page, "Approvals", "Review")
    page.get_by_role("button", name="Approve refund_order").click()
    assert "approved by Maria" in page.get_by_role("status").inner_text()
    open_first(page, "Approvals", "Review")
    page.get_by_label("Reason to deny").fill("Too much")
    page.keyboard.press("Enter")  # It must not press Approve.
    assert "denied by Maria" in page.get_by_role("status").inner_text()

    assert [shop.gate.resume(call.id).status for call in (first, second)] == ["ok", "denied"]
    assert shop.refunds == [("ord_1001", Decimal(150))]


@pytest.mark.parametrize(("answer", "status"), [("It happened", "ok"), ("It did not happen", "failed")])
def test_settle(page, shop, answer, status):
    call = Shop(shop.ledger, pay=lose_the_answer).ask()

    open_first(page, "Unknown", "Settle")
    page.get_by_label(answer).check()
    page.get_by_role("button", name="Settle").click()

    assert f"{status} by Maria" in page.get_by_role("status").inner_text()
    assert shop.ledger.call(call.id).status == status


def test_sign_out(page):
    page.get_by_role("button", name="Sign out").click()
    page.get_by_role("heading", name="Sign in").wait_for()

    assert page.goto("/approvals").status == 401


def test_markup_stays_text_and_no_page_overflows(page, shop):
    text = f"{MARKUP} {'w' * 300}"
    turns = [
        asks("add_note", order_id="ord_1001", text=text),
        asks("get_order", order=text),
        asks(text),
        text,
    ]
    run = shop.agent(*turns).run(f"ord_1001 {text}", conversation=text, scope=ANN)
    waiting = shop.ask(amount=150, history=said(f"Refund ord_1001 {text}"))
    lists = ["/approvals", "/calls", "/runs", f"/runs/{run.id}"]

    for width in (1280, 360):
        page.set_viewport_size({"width": width, "height": 800})
        for path in ["/", *lists, *(f"/calls/{call.id}" for call in (*run.calls, waiting))]:
            page.goto(path)
            assert page.locator("img, script").count() == 0
            assert page.evaluate("document.documentElement.scrollWidth") <= width, path
            assert path == "/" or "<img src=x" in page.inner_text("main")
    page.goto(f"/calls/{run.calls[0].id}")
    assert page.locator(".arguments .value").all_inner_texts() == ["ord_1001", text]


def test_a_page_on_another_port_cannot_approve_even_with_the_token(page, shop):
    call = shop.ask(amount=150)
    page.goto(f"/calls/{call.id}")
    fields = page.locator("form[action$=approve]").inner_html()

    with serving(HTMLResponse(f'<form method="post" action="{page.url}/approve">{fields}</form>')) as other:
        tab = page.context.new_page()
        tab.goto(other)
        tab.get_by_role("button").click()
        tab.get_by_text("did not come from this console").wait_for()

    assert shop.ledger.call(call.id).status == "pending"
