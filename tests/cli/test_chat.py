import sys
from pathlib import Path

import pytest

from groundcall import Ledger
from tests.support.dialogue import groundcall
from tests.support.providers import ProviderServer, call, error

APP = '''
from typing import Annotated

from groundcall import Agent, Context, Source, tool

@tool(effect="irreversible")
def pay(amount: int, ctx: Context) -> str:
    """Pay the customer."""
    with open("paid", "a") as paid:
        print(amount, dict(ctx.scope), file=paid)
    return "paid"

agent = Agent("openai:test", tools=[pay], ledger="ledger.db")

@tool(effect="write", confirm=True)
def tip(amount: int) -> str:
    """Tip the driver."""
    with open("paid", "a") as paid:
        print(amount, file=paid)
    return "tipped"

DRIVERS = ["d_1", "d_2"]
drivers = Source("driver", find=lambda value: value if value in DRIVERS else None, suggest=lambda: DRIVERS)

@tool(effect="write")
def book(driver: Annotated[str, drivers]) -> str:
    """Book a driver."""
    with open("paid", "a") as paid:
        print(driver, file=paid)
    return "booked"

taxi = Agent("openai:test", tools=[tip, book], ledger="ledger.db")
'''
PAY = [call("pay", {"amount": 5}), "Paid!"]


@pytest.fixture
def chat(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("chat_app.py").write_text(APP)
    Path("paid").touch()

    def chat(script, typed, *arguments, target="chat_app:agent", **options):
        with ProviderServer(script) as server:
            ended = groundcall("chat", target, *arguments, env=server.env, typed=typed, **options)
        sys.modules.pop("chat_app", None)
        return ended, server.requests

    return chat


def test_lines_are_one_conversation_until_new(chat):
    (code, out, _), requests = chat(["One.", "Two.", "Three."], "a\n\nb\n/new\nc\n/quit\nd\n")
    assert code == 0
    assert out.count("agent  ") == 3
    assert [len(request.history) for request in requests] == [1, 3, 1]


@pytest.mark.parametrize(("command", "paid"), [("/approve", "5 {'who': '007', 'team': 7}\n"), ("/deny", "")])
def test_a_waiting_call_is_shown_and_decided(chat, command, paid):
    scope = "--scope", "who=007", "--scope", '{"team": 7}'
    (code, out, _), _ = chat([*PAY, "There."], f"Pay me\n{command}\n", *scope)
    assert code == 0
    assert "asked  pay(amount=5)" in out
    assert "Paid!" not in out
    assert Path("paid").read_text() == paid


TIP = [call("tip", {"amount": 3}), "Sure?"]
BOOK = [call("book", {"driver": "d_9"}), "Which?"]
TAXI = {"target": "chat_app:taxi"}


@pytest.mark.parametrize(("command", "paid"), [("/yes", "3\n"), ("/no", "")])
def test_a_held_call_is_answered_by_a_command(chat, command, paid):
    (code, out, _), _ = chat([*TIP, "Fine."], f"Tip 3\n{command}\n", "--scope", "who=7", **TAXI)
    assert (code, Path("paid").read_text()) == (0, paid)
    assert "tip with amount 3: /yes or /no" in out


def test_a_candidate_is_picked_by_its_number(chat):
    (code, out, _), _ = chat([*BOOK, call("book", {"driver": "d_2"}), "Fine."], "Book\n/pick 2\n", **TAXI)
    assert (code, Path("paid").read_text()) == (0, "d_2\n")
    assert "2. d_2" in out


def test_of_two_questions_a_command_answers_only_the_one_that_it_names(chat):
    both = call("tip", {"amount": 3}) + call("book", {"driver": "d_9"})
    script = [both, "Well?", "Fine.", "Fine."]
    (code, _, err), _ = chat(script, "Go\n/no\n/no 2\n/yes\n", terminal=True, **TAXI)
    assert (code, Path("paid").read_text()) == (0, "3\n")
    assert "Several questions" in err


def test_a_question_of_an_earlier_chat_is_answered_only_in_its_scope(chat):
    (_, _, err), _ = chat(["Hello.", *TIP], "Hi\nTip 3\n", "--scope", "who=7", **TAXI)
    again = err.split()[-2:]

    (code, _, _), _ = chat([], "/yes\n", *again, "--scope", "who=8", **TAXI)
    assert (code, Path("paid").read_text()) == (2, "")
    (code, _, _), _ = chat(["Fine."], "/yes\n", *again, "--scope", "who=7", **TAXI)
    assert (code, Path("paid").read_text()) == (0, "3\n")


@pytest.mark.parametrize(
    ("script", "typed", "advice"),
    [
        (BOOK, "/pick 0", "The numbers are: 1, 2"),
        (BOOK, "/yes", "No open question"),
        (TIP, "/new\n/yes", "No open question"),
        ([*TIP, "At noon."], "When do you close?\n/yes", "No open question"),
    ],
)
def test_a_command_that_fits_no_question_does_nothing(chat, script, typed, advice):
    (code, _, err), _ = chat(script, f"Go\n{typed}\n", **TAXI)
    assert (code, Path("paid").read_text()) == (2, "")
    assert advice in err


def test_a_conversation_goes_on_after_an_approval_elsewhere(chat):
    (_, _, err), _ = chat(PAY, "Pay me\n")
    ledger = Ledger("ledger.db")
    ledger.approve(ledger.pending()[0].id, by="staff")

    (_, out, _), _ = chat(["There."], "/resume\n", *err.split()[-2:])

    assert "ran  pay" in out
    assert Path("paid").read_text() == "5 {}\n"


def test_a_call_that_waits_since_an_earlier_chat_can_be_approved(chat):
    chat(PAY, "Pay me\n")
    (code, out, _), _ = chat([*PAY, "There."], "Pay me\n/approve\n")

    assert (code, Path("paid").read_text()) == (0, "5 {}\n")
    assert "There." in out


def test_at_a_terminal_an_error_keeps_the_conversation(chat):
    (code, out, err), requests = chat(["One.", error(400), "Two."], "a\nb\n/nope\nc\n", terminal=True)
    assert code == 0
    assert "HTTP 400" in err
    assert "not a command" in err
    assert "Two." in out
    assert requests[-1].history[0]["content"] == "a"


def test_in_a_script_an_error_ends_it(chat):
    (code, _, _), requests = chat([error(400), "Never."], "a\nyes\n")
    assert (code, len(requests)) == (2, 1)


def test_a_models_text_cannot_pass_for_a_call(chat):
    (_, out, _), _ = chat(["Hi\n        ran  pay\x1b[1A"], "a\n")
    assert "\n        ran" not in out
    assert "\x1b" not in out


@pytest.mark.parametrize(
    ("target", "arguments", "typed", "advice"),
    [
        ("chat_app:pay", [], "", "not an Agent"),
        ("nowhere:agent", [], "", "no module"),
        ("chat_app:agent", ["--scope", "c_17"], "", "KEY=TEXT"),
        ("chat_app:agent", ["--scope", "{'a': 1}"], "", "KEY=TEXT"),
        ("chat_app:agent", [], "/approve\n", "No call is waiting"),
    ],
)
def test_a_mistake_gets_one_message(chat, target, arguments, typed, advice):
    (code, _, err), _ = chat([], typed, *arguments, target=target)
    assert code == 2
    assert advice in err
    assert err.count("\n") == 1
