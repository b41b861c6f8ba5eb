import sys
from pathlib import Path

import pytest

from groundcall import Ledger
from tests.support.dialogue import groundcall
from tests.support.providers import ProviderServer, call, error

APP = '''
from groundcall import Agent, Context, tool

@tool(effect="irreversible")
def pay(amount: int, ctx: Context) -> str:
    """Pay the customer."""
    with open("paid", "a") as paid:
        print(amount, dict(ctx.scope), file=paid)
    return "paid"

agent = Agent("openai:test", tools=[pay], ledger="ledger.db")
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
