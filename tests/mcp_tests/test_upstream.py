"""The tools of another MCP server, a real process, behind a gate and an agent."""

import asyncio
import json
import os
import signal
import sys
import time
from urllib.parse import urlsplit

import pytest
from mcp import Client

from groundcall import Agent, DeclarationError, Gate, Source, Unchecked, UsageError
from groundcall.integrations.mcp import Upstream, create_server
from groundcall.testing import ScriptedModel, call
from tests.mcp_tests.clients import BANK, effects, listening
from tests.support.shop import said

ANN = {"user": "ann"}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("bank")


@pytest.fixture(scope="module")
def bank(folder):
    with Upstream(BANK, cwd=folder) as upstream:
        yield upstream


@pytest.fixture
def gate(bank, folder, tmp_path):
    (folder / "effects.txt").unlink(missing_ok=True)
    return Gate(declared(bank), ledger=tmp_path / "ledger.db")


def accounts_of(bank):
    arguments = {"owner": "$scope.user"}
    return bank.source("account", "list_accounts", arguments=arguments, records="accounts", label="name")


def declared(bank, **paying):
    accounts = accounts_of(bank)
    cards = bank.source("card", "list_cards", arguments={"account_id": "$account_id"}, pattern=r"^\* (\d+)")
    return bank.tools(
        {
            "pay": {"effect": "write", "ground": {"account_id": accounts}, **paying},
            "block_cards": {"effect": "write", "ground": {"account_id": accounts, "cards[].*": cards}},
            "list_accounts": {"effect": "read", "fixed": {"owner": "$scope.user"}},
            "server.pid": "read",
            "statement": "read",
            "search_accounts": None,
        }
    )


def ask(gate, tool, **arguments):
    return gate.call(tool, arguments, scope=ANN, history=Unchecked, format="plain")


def test_a_tool_is_irreversible_whatever_its_server_says(gate, bank, folder):
    assert bank.tool("statement").effect == gate.tools["close_account"].effect == "irreversible"
    assert "search_accounts" not in gate.tools
    invented = gate.call("close_account", {"account_id": "acc_9"}, history=said("Close it"))
    waiting = gate.call("close_account", {"account_id": "acc_100"}, history=said("Close acc_100"))
    assert (invented.status, waiting.status, effects(folder)) == ("unconfirmed", "pending", [])
    gate.ledger.approve(waiting.id, by="sam")
    assert gate.resume(waiting.id).result == "closed"


def test_a_read_tool_grounds_an_argument_within_the_scope(gate, folder):
    assert ask(gate, "pay", account_id="ACC_100", amount=5).status == "ok"
    theirs = ask(gate, "pay", account_id="acc_200", amount=5)
    assert [str(one) for one in theirs.did_you_mean] == ["acc_100 (Checking)", "acc_101 (Savings)"]
    unscoped = gate.call("pay", {"account_id": "acc_200", "amount": 5}, history=Unchecked)
    assert (unscoped.status, effects(folder)) == ("failed", ["acc_100 5"])


def test_a_nested_number_is_looked_up_in_text_under_its_parent(gate, folder):
    assert ask(gate, "block_cards", account_id="acc_101", cards=[{"id": 41}]).status == "unresolved"
    assert ask(gate, "block_cards", account_id="acc_100", cards=[{"id": 41}]).arguments["cards"] == [
        {"id": 41}
    ]
    assert effects(folder) == ["blocked [{'id': 41}]"]


@pytest.mark.parametrize(
    ("value", "status"),
    [("acc_100", "ok"), ("acc_1", "unresolved"), ("acc_200", "unresolved"), ("nothing", "unresolved")],
)
def test_a_search_resolves_only_the_very_key_and_only_where_it_may(bank, value, status):
    found = bank.source(
        "account", "search_accounts", arguments={"query": "$value"}, where={"owner": "$scope.user"}
    )
    gate = Gate([bank.tool("list_cards", effect="read", ground={"account_id": found})])
    assert ask(gate, "list_cards", account_id=value).status == status


@pytest.mark.parametrize(
    ("reading", "statuses"),
    [
        ({"pattern": r"^\[FILE\] (.+)$"}, ["ok", "unresolved"]),
        ({"records": "content", "pattern": r"\] (?P<name>.+)", "key": "name"}, ["ok", "ok"]),
        ({"records": "files"}, ["failed", "failed"]),
    ],
)
def test_text_inside_a_structured_result(bank, reading, statuses):
    files = bank.source("file", "list_documents", **reading)
    gate = Gate([bank.tool("list_cards", effect="read", ground={"account_id": files})])
    assert [ask(gate, "list_cards", account_id=name).status for name in ("may.pdf", "old")] == statuses


def test_a_fixed_argument_is_hidden_and_cannot_be_overridden(gate):
    assert gate.tools["list_accounts"].parameters["properties"] == {}
    assert len(ask(gate, "list_accounts").result["accounts"]) == 2
    assert ask(gate, "list_accounts", owner="bob").status == "invalid"


def test_an_argument_that_the_server_would_ignore_does_not_make_a_repeat_new(gate, folder):
    changes = [{}, {"then": ""}, {"attempt": 2}]
    calls = [ask(gate, "pay", account_id="acc_100", amount=5, **change) for change in changes]
    assert [made.status for made in calls] == ["ok", "duplicate", "invalid"]
    assert effects(folder) == ["acc_100 5"]


def test_an_error_is_a_failure_but_a_broken_server_is_a_doubt(gate):
    refused = ask(gate, "pay", account_id="acc_100", amount=5000)
    assert refused.status == "failed"
    assert "Insufficient funds" in refused.message
    assert ask(gate, "pay", account_id="acc_100", amount=5, then="break").status == "unknown"


def test_a_write_that_takes_too_long_is_unknown(bank, gate):
    slow = Gate(declared(bank, timeout=0.3), ledger=gate.ledger)
    assert ask(slow, "pay", account_id="acc_100", amount=5, then="hang").status == "unknown"


def test_a_server_that_dies_in_a_write_pays_once_and_the_conversation_goes_on(gate, folder):
    dying = call("pay", account_id="acc_100", amount=5, then="die")
    model = ScriptedModel([dying, "Done!", dying, call("pay", account_id="acc_101", amount=7), "Done!"])
    agent = Agent(model, tools=gate.tools.values(), ledger=gate.ledger)
    run = agent.run("Pay 5 from acc_100", scope=ANN)
    assert run.status == "needs_review"
    assert "Done!" not in run.text
    agent.run("Try again, and pay 7 from acc_101", conversation=run.conversation, scope=ANN)
    assert effects(folder) == ["acc_100 5", "acc_101 7"]


def test_a_server_that_dies_in_a_read_or_while_idle_leaves_no_doubt(gate, bank):
    assert ask(gate, "server_pid", die=True).status == "failed"
    pid = ask(gate, "server.pid").result
    os.kill(pid, signal.SIGKILL)
    time.sleep(0.5)
    ungrounded = Gate([bank.tool("pay", effect="write", ground={"*": Unchecked})])
    assert ask(ungrounded, "pay", account_id="acc_100", amount=5).status == "ok"


async def test_async_callers_share_one_server_which_ends_with_the_block(tmp_path):
    async with Upstream(BANK, cwd=tmp_path, prefix="bank_") as bank:
        gate = Gate([bank.tool("server.pid", effect="read")])
        (pid,) = {
            done.result for done in await asyncio.gather(*(gate.acall("bank_server_pid") for _ in range(20)))
        }
    with pytest.raises(ProcessLookupError):
        os.kill(pid, 0)


async def test_an_image_reaches_an_mcp_client_and_not_the_ledger(gate):
    async with Client(create_server(gate)) as client:
        text, image = (await client.call_tool("statement")).content
    assert json.loads(text.text)["result"] == ["Your statement:", {"type": "image", "mimeType": "image/png"}]
    assert image.data not in gate.ledger.calls()[0].reply


def test_over_http_only_a_call_that_was_sent_is_in_doubt(tmp_path):
    with listening(tmp_path, [*BANK, "0"]) as url:
        bank = Upstream(url)
        known = Source.of("account", ["acc_100", "acc_101"])
        gate = Gate([bank.tool("pay", effect="write", ground={"account_id": known})])
        assert ask(gate, "pay", account_id="acc_100", amount=5, then="die").status == "unknown"
    with bank:
        assert ask(gate, "pay", account_id="acc_101", amount=7).status == "failed"
        with listening(tmp_path, [*BANK, str(urlsplit(url).port)]):
            assert ask(gate, "pay", account_id="acc_101", amount=7).status == "ok"
    assert effects(tmp_path) == ["acc_100 5", "acc_101 7"]


PAGED = """
import json, sys
for line in sys.stdin:
    asked = json.loads(line)
    answer = {"error": {"code": -32601, "message": "Unknown"}}
    if asked["method"] == "initialize":
        about = {"name": "paged", "version": "1"}
        answer = {"result": {"protocolVersion": "2025-06-18", "capabilities": {}, "serverInfo": about}}
    if asked["method"] == "tools/list":
        pages = {None: ("a", ""), "": ("not a name", "x"), "x": ("c", None)}
        name, after = pages[asked.get("params", {}).get("cursor")]
        tool = {"name": name, "inputSchema": {"type": "object"}}
        answer = {"result": {"tools": [tool], "nextCursor": after}}
    if "id" in asked:
        print(json.dumps({"jsonrpc": "2.0", "id": asked["id"], **answer}), flush=True)
"""


def test_an_older_server_is_read_page_by_page_and_one_bad_tool_spoils_no_other(caplog):
    with Upstream([sys.executable, "-c", PAGED]) as paged:
        assert [tool.name for tool in paged.tools()] == ["a", "c"]
    assert "'not a name'" in caplog.text


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        (["no-such-program"], "No such file"),
        ([sys.executable, "-c", "pass"], "Connection closed"),
        ([sys.executable, "-c", "import sys; sys.stdin.read()"], "did not answer in 2 seconds"),
    ],
)
def test_a_server_that_does_not_start(command, cause):
    with Upstream([*command, "--key=sk_secret"], timeout=2) as broken, pytest.raises(UsageError) as refused:
        broken.tools()
    assert cause in str(refused.value)
    assert "sk_secret" not in str(refused.value)


@pytest.mark.parametrize(
    ("declare", "cause"),
    [
        (lambda bank: bank.tools({"pya": "read"}), "Did you mean 'pay'"),
        (lambda bank: bank.tool("pay", effect="write"), "'account_id' looks like an identifier"),
        (lambda bank: bank.tool("pay", fixed={"acount_id": 1}), "Did you mean 'account_id'"),
        (lambda bank: bank.source("a", "list_accounts"), "needs 'owner'"),
        (lambda bank: bank.source("a", "list_accounts", arguments={"owner": "is:$value"}), "the whole value"),
        (lambda bank: Upstream("uvx some-server"), "a command as a list"),
    ],
)
def test_mistakes_are_refused_at_declaration(bank, declare, cause):
    with pytest.raises(DeclarationError, match=cause):
        declare(bank)
