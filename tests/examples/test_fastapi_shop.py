"""The example as it is deployed: two uvicorn workers, a groundcall worker and a real database."""

import json
import os
import re
import shutil
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

import httpx
import pytest
import sqlalchemy as sa

from groundcall import Ledger
from tests.support.postgres import ledger_url, postgres_url  # noqa: F401
from tests.support.providers import ProviderServer, call, error

pytestmark = pytest.mark.heavy("fastapi, playwright, and chromium on PATH")


GREETING = ["Hello <b>Ana</b>. ", "How can I help?"]


def model(request):
    last = request.user_texts[-1] if request.history[-1].get("role") == "user" else ""
    if last == "Hi":
        return "".join(GREETING)
    if chosen := re.search(r'they mean "(\w+)"', last):
        return call("refund_order", {"amount": "12", "order": chosen[1]})
    if not last.startswith(("Refund", "Fail")):
        return "All done."
    if asked := re.fullmatch(r"Refund (\d+) of (\w+)", last):
        return call("refund_order", {"amount": asked[1], "order": asked[2]})
    return error(400)


class Shop:
    def __init__(self, stack, url):
        provider = stack.enter_context(ProviderServer(model))
        self.url = url
        self.env = {**os.environ, **provider.env, "SHOP_DATABASE": url, "SHOP_MODEL": "openai:any"}
        logins = [tuple(line.split(":")) for line in self.run("fastapi_shop").splitlines()]

        listener = stack.enter_context(socket.create_server(("127.0.0.1", 0)))
        options = "fastapi_shop:app", "--workers=2", f"--fd={listener.fileno()}"
        server = stack.enter_context(self.start("uvicorn", *options, pass_fds=[listener.fileno()]))
        stack.callback(server.terminate)

        base = f"http://127.0.0.1:{listener.getsockname()[1]}"
        self.base, self.passwords = base, dict(logins)
        self.ana, self.ben, self.maria, self.stranger = (
            stack.enter_context(httpx.Client(base_url=base, auth=login, timeout=120))
            for login in [*logins, ("maria", "a guess")]
        )

    def start(self, *command, **options):
        examples = Path(__file__).parents[2] / "examples"
        return subprocess.Popen([sys.executable, "-m", *command], cwd=examples, env=self.env, **options)

    def run(self, *command):
        process = self.start(*command, stdout=subprocess.PIPE, text=True)
        out, _ = process.communicate()
        assert process.returncode == 0
        return out

    def refunds(self):
        with sa.create_engine(self.url, poolclass=sa.NullPool).connect() as connection:
            return connection.execute(sa.text("SELECT order_id, amount FROM refunds ORDER BY amount")).all()


@pytest.fixture
def shop(ledger_url):  # noqa: F811
    with ExitStack() as stack:
        yield Shop(stack, ledger_url)


def say(user, text, key, path="/chats/1"):
    return user.post(path, json={"text": text}, headers={"Idempotency-Key": key})


def streamed(user, text, key):
    body = say(user, text, key, "/chats/1/stream").text
    return [(name, json.loads(data)) for name, data in re.findall(r"event: (.*)\ndata: (.*)", body)]


def press(user, reply, button, **more):
    (question,) = reply["questions"]
    return user.post(f"/calls/{question['call']}", json={"button": button, **more})


def test_each_refund_is_paid_once_and_only_to_its_customer(shop):
    with ThreadPoolExecutor() as threads:
        replies = list(threads.map(lambda _: say(shop.ana, "Refund 10 of ord_7790", "k1").json(), range(4)))
    assert len({reply["run"] for reply in replies}) == 1
    asked = say(shop.ana, "Refund 10 of ord_7790", "k1").json()
    assert press(shop.ben, asked, "confirm").status_code == 404
    assert shop.refunds() == []
    with ThreadPoolExecutor() as threads:
        clicks = list(threads.map(lambda _: press(shop.ana, asked, "confirm").json(), range(4)))
    assert len({click["run"] for click in clicks}) == 1
    assert press(shop.ana, asked, "decline").status_code == 409
    assert say(shop.ana, "Refund 11 of ord_7790", "k1").status_code == 422
    assert say(shop.ben, "Refund 10 of ord_7790", "k1").json()["status"] == "needs_input"
    assert say(shop.stranger, "Hello", "k1").status_code == 401

    *pieces, (last, run) = streamed(shop.ana, "Refund 149 of ord_7841", "k2")
    assert (last, run["status"]) == ("end", "needs_input")
    assert "".join(text for _, text in pieces) == run["text"]
    run = press(shop.ana, run, "confirm").json()
    assert run["status"] == "needs_approval"
    resume = f"/runs/{run['run']}/resume"
    assert shop.ana.post(resume).json() == run
    assert [shop.ben.post(path).status_code for path in (resume, "/runs/run_9/resume")] == [404, 404]

    (page,) = set(re.findall(r"/admin/calls/call_\w+", shop.maria.get("/admin/approvals").text))
    assert [user.get(page).status_code for user in (shop.ana, shop.stranger)] == [401, 401]
    form = dict(re.findall(r'type="hidden" name="(\w+)" value="(.*?)"', shop.maria.get(page).text))
    assert shop.maria.post(f"{page}/approve", data=form).status_code == 303
    assert shop.refunds() == [("ord_7790", 10)]

    shop.run("groundcall", "worker", "fastapi_shop:agent", "--once")
    assert shop.refunds() == [("ord_7790", 10), ("ord_7841", 149)]
    assert shop.ana.post(resume).json() == {**run, "status": "completed", "text": "All done."}
    assert Ledger(shop.url).run(run["run"]).receipts[0].approved_by == "maria"
    assert "Only $0.00" in say(shop.ana, "Refund 1 of ord_7841", "k3").json()["text"]
    assert len(shop.refunds()) == 2

    # The provider's error is not for the customer.
    retry = "Try again with the same Idempotency-Key."
    failed = say(shop.ana, "Fail", "k4")
    assert (failed.status_code, failed.json()) == (503, {"detail": retry})
    assert streamed(shop.ana, "Fail", "k4") == [("error", retry)]


def test_the_page_streams_and_its_buttons_answer(shop, tmp_path):
    from playwright.sync_api import expect, sync_playwright

    assert [text for name, text in streamed(shop.ana, "Hi", "k1") if name == "text"] == GREETING

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        login = {"username": "ana", "password": shop.passwords["ana"]}
        page = browser.new_page(http_credentials=login, viewport={"width": 480, "height": 900})
        page.goto(shop.base)
        newest = page.locator("#log p").last

        def send(text):
            page.get_by_label("Message").fill(text)
            page.get_by_role("button", name="Send").click()

        send("Hi")
        expect(newest).to_have_text("".join(GREETING), timeout=30_000)  # As text, and not as markup.

        send("Refund 5 of ord_7841")
        page.get_by_role("button", name="No", exact=True).click()
        expect(newest).to_contain_text("Not done: Refund $5.00", timeout=30_000)
        send("Refund 12 of ord_1")
        page.get_by_role("button", name="ord_7790").click()
        question = page.get_by_role("group", name="Refund $12.00 of your order ord_7790 from 18 April")
        question.wait_for()
        page.screenshot(path=tmp_path / "page.png")
        assert shop.refunds() == []

        question.get_by_role("button", name="Yes").click()
        expect(question).to_be_hidden(timeout=30_000)
        assert shop.refunds() == [("ord_7790", 12)]
        assert page.locator("#log button").count() == 0
