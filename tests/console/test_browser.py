"""What only a browser can show: forms, cookies, the content policy and the layout."""

import shutil
from decimal import Decimal

import pytest
from starlette.responses import HTMLResponse

from groundcall import Gate, tool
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
def is_deployed():
    return False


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
    assert "Approved by Maria" in page.get_by_role("status").inner_text()
    page.get_by_role("link", name="Next call").click()
    page.get_by_label("Reason to deny").fill("Too much")
    page.keyboard.press("Enter")  # It must not press Approve.
    assert "Denied by Maria" in page.get_by_role("status").inner_text()

    assert [shop.gate.resume(call.id).status for call in (first, second)] == ["ok", "denied"]
    assert shop.refunds == [("ord_1001", Decimal(150))]


@pytest.mark.parametrize(("answer", "status"), [("It happened", "ok"), ("It did not happen", "failed")])
def test_settle(page, shop, answer, status):
    call = Shop(shop.ledger, pay=lose_the_answer).ask()

    open_first(page, "Unknown", "Settle")
    page.get_by_label(answer).check()
    page.get_by_role("button", name="Settle").click()

    assert f"Maria found that {answer.lower()}" in page.get_by_role("status").inner_text()
    assert shop.ledger.call(call.id).status == status


def test_a_browser_sends_back_only_the_argument_that_was_changed(page, shop):
    @tool(effect="write", needs_approval=True)
    def credit(amount: Decimal, title: str, memo: str):
        """Give a credit."""

    asked = {"amount": Decimal(9), "title": ' "a"\u200b\t&amp; ', "memo": "\n</textarea>\r\n\rb"}
    call = Gate([credit], ledger=shop.ledger).call("credit", asked, conversation="c")

    page.goto(f"/calls/{call.id}")
    page.get_by_text("Change the arguments").click()
    page.get_by_label("amount").fill("7.50")
    page.get_by_role("button", name="Approve with these changes").click()
    page.get_by_role("heading", name="Changed by staff").wait_for()

    edit = shop.ledger.call(shop.ledger.call(call.id).replaced_by)
    assert (edit.edited, edit.arguments) == (("amount",), asked | {"amount": Decimal("7.50")})


# A link that is stretched over its row is as large as the row, and a radio button as its label.
_SMALL_TARGETS = """() => [...document.querySelectorAll("a, button, input, select, textarea, summary")]
    .filter(it => it.checkVisibility() && !it.closest("svg") && getComputedStyle(it).pointerEvents != "none")
    .map(it => it.closest("label.option") || (it.matches(".main") && it.closest("tr")) || it)
    .filter(it => Math.min(it.offsetWidth, it.offsetHeight) < 44).map(it => it.outerHTML)"""


def test_on_a_phone_the_queue_is_short_and_every_target_is_large(page, shop):
    calls = [shop.ask("ord_1003", 101 + n) for n in range(25)]
    unknown = Shop(shop.ledger, pay=lose_the_answer).ask()
    run = shop.agent(asks("get_order", order="ord_9"), "Sorry.").run("Where is ord_9?", scope=ANN)
    page.set_viewport_size({"width": 360, "height": 740})

    pages = [f"/calls/{calls[0].id}", f"/calls/{unknown.id}", f"/runs/{run.id}", "/conversation?id=c1"]
    for path in ["/", "/unknown", "/stuck", "/calls", "/runs", *pages, "/approvals?tool=refund_order"]:
        page.goto(path)
        page.evaluate("document.querySelectorAll('details').forEach(it => it.open = true)")
        assert page.evaluate(_SMALL_TARGETS) == [], path
        assert page.evaluate("document.documentElement.scrollWidth") <= 360, path
    assert page.evaluate("document.documentElement.scrollHeight") < 4000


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
    shop.ledger.deny(shop.ask("ord_1002", 150, conversation="c3").id, by=text, reason=text, note=text)
    shop.ask("ord_1003", 150, conversation="c4", scope=ANN | {text: text})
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
