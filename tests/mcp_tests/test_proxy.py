"""`groundcall mcp proxy`: its file, and real servers behind it."""

import asyncio
import json
import sqlite3
import subprocess
import sys

import pytest
import sqlalchemy as sa

from groundcall import Ledger, Unchecked, UsageError
from groundcall.integrations.mcp import Upstream
from groundcall.integrations.mcp.config import Config
from groundcall.integrations.mcp.proxy import open_proxy
from tests.mcp_tests.clients import BANK, NO, YES, User, effects, over_stdio, reply
from tests.support.postgres import postgres_url  # noqa: F401

GUARD = f"""\
server:
  command: {json.dumps(BANK[0])}
  args: {json.dumps(BANK[1:])}
ledger: ledger.db
database: bank.db
scope:
  user: ann
sources:
  account:
    sql: SELECT id, name FROM accounts WHERE id = :value AND owner = :owner
    suggest: SELECT id, name FROM accounts WHERE owner = :owner
    arguments: {{owner: $scope.user}}
    label: "{{name}} account"
  card:
    tool: list_cards
    arguments: {{account_id: $account_id}}
    pattern: '^\\* (\\d+)'
tools:
  list_cards: read
  search_accounts: hidden
  pay:
    effect: write
    ground:
      account_id: account
  block_cards:
    ground: {{account_id: account, "cards[].*": card}}
"""


@pytest.fixture
def guard(tmp_path):
    with sqlite3.connect(tmp_path / "bank.db") as database:
        database.execute("CREATE TABLE accounts (id, owner, name)")
        rows = [("acc_100", "ann", "Checking"), ("acc_200", "bob", "Checking")]
        database.executemany("INSERT INTO accounts VALUES (?, ?, ?)", rows)
    database.close()
    (tmp_path / "guard.yaml").write_text(GUARD)
    return tmp_path / "guard.yaml"


@pytest.fixture(scope="module")
def listing(tmp_path_factory):
    with Upstream(BANK, cwd=tmp_path_factory.mktemp("bank")) as bank:
        bank.names()
        return bank._listing


@pytest.fixture
def listed_once(listing, monkeypatch):
    """For tests that only read the file, which would otherwise each wait for the same server to start."""
    monkeypatch.setattr(Upstream, "_listed", lambda _: listing)


async def test_the_proxy_grounds_holds_and_executes_what_is_approved(guard, tmp_path_factory):
    user, elsewhere = User(NO, YES), tmp_path_factory.mktemp("elsewhere")
    async with over_stdio(elsewhere, "proxy", guard, elicitation_callback=user) as client:
        tools = {tool.name: tool.annotations for tool in (await client.list_tools()).tools}
        assert "search_accounts" not in tools
        assert (tools["close_account"].read_only_hint, tools["close_account"].destructive_hint) == (
            False,
            True,
        )
        for value in ("acc_200", "x' OR '1'='1"):
            stopped = await reply(client, "pay", account_id=value, amount=5)
            assert stopped["did_you_mean"] == [{"key": "acc_100", "label": "Checking account"}]
        for status in ("unconfirmed", "ok"):
            assert (await reply(client, "pay", account_id="acc_100", amount=5))["status"] == status
        waiting = await reply(client, "block_cards", account_id="acc_100", cards=[{"id": 42}])
        assert effects(guard.parent) == ["acc_100 5"]
        await approved_and_done(guard.parent / "ledger.db", waiting["call"])
    assert effects(guard.parent) == ["acc_100 5", "blocked [{'id': 42}]"]


async def approved_and_done(path, call):
    ledger = Ledger(path)
    ledger.approve(call, by="sam")
    async with asyncio.timeout(30):
        while ledger.call(call).status in ("approved", "running"):  # noqa: ASYNC110
            await asyncio.sleep(0.1)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("server:", "sever:", "line 1 (sever): There is no such setting. Did you mean 'server'?"),
        (
            "    effect:",
            "    efect:",
            "line 22 (tools.pay.efect): There is no such setting. Did you mean 'effect'?",
        ),
        (
            ": write",
            ": wirte",
            "line 22 (tools.pay.effect): It should be 'read', 'write' or 'irreversible', not",
        ),
        ("  pay:", "  pya:", "line 21 (tools.pya): The server has no tool 'pya'. Did you mean 'pay'?"),
        ("  pay:", "  list_cards:", "line 21: 'list_cards' is already set on line 19"),
        (
            "      account_id: account",
            "      account_id: acount",
            "line 24 (tools.pay.ground.account_id): There",
        ),
        ("      account_id:", "      account:", "line 21 (tools.pay): Tool 'pay': ground names 'account'"),
        ("      account_id:", "      then:", "line 21 (tools.pay): 'account_id' looks like an identifier"),
        ("      account_id: account\n", "", "line 23 (tools.pay.ground): Expected lines of the form"),
        ("    effect:", "\teffect:", "line 22: not valid YAML"),
        (
            "list_cards: read",
            "list_cards: write",
            "line 15 (sources.card.tool): A lookup must change nothing",
        ),
        (
            "FROM accounts WHERE id",
            "FROM acounts WHERE id",
            "(sources.account): The query failed: no such table",
        ),
        ("= :value", "= ':value'", "a :parameter takes no quotes"),
        ("id = :value AND", "", "The query never uses the identifier"),
        ("AND owner = :owner", "AND owner = :user", "Nothing fills :user"),
        ("{owner: $scope.user}", "{owner: $scope.user, value: acc_100}", ":value is always the identifier"),
        (
            GUARD,
            "server:\n  url: http://[::1\n",
            "line 2 (server.url): The MCP server's URL has no valid host",
        ),
        ("sql: SELECT id, name FROM", "sql: DELETE FROM", "A source only reads"),
        ("{name}", "{nmae}", "no column 'nmae'. There are: id, name"),
        (
            "    label:",
            "    where: {a: b}\n    label:",
            "line 13 (sources.account.where): This has no effect",
        ),
        ("$account_id", "$acount_id", "asks for 'acount_id', which matches nothing"),
        ("(\\d+)", "(\\d+", "line 14 (sources.card): Source 'card': its pattern is not valid"),
        ("bank.db", "bnak.db", "line 5 (database): There is no database at"),
        ("ledger: ledger.db", "", "(ledger): Receipts and approvals must outlive the proxy"),
        ("ledger.db", "${NOT_SET}", "line 4 (ledger): The environment variable NOT_SET is not set"),
        ("user: ann", "user: &a [*a]", "More than 30 levels"),
        ("user: ann", "user: " + "[" * 600, "nested more than 30 deep"),
        (GUARD, "", "has no settings"),
    ],
    ids=lambda text: text[:20],
)
def test_a_mistake_gives_its_place_and_cause(guard, listed_once, old, new, message):
    assert old in GUARD
    guard.write_text(GUARD.replace(old, new))
    with pytest.raises(UsageError) as refused, open_proxy(Config(guard)):
        pass
    assert message in str(refused.value)


@pytest.mark.parametrize(
    "saved",
    [GUARD.encode("utf-8-sig"), GUARD.encode("utf-16"), GUARD.replace("\n", " \r\n").encode()],
    ids=["bom", "utf-16", "crlf"],
)
def test_a_file_reads_the_same_however_it_was_saved(guard, saved):
    clean = Config(guard).settings
    guard.write_bytes(saved)
    assert Config(guard).settings == clean


def test_values_stay_as_they_were_typed(guard, monkeypatch):
    monkeypatch.setenv("BANK_KEY", "k: 1")
    guard.write_text(
        "server: {command: a, args: [1.10, true], env: {KEY: 'x ${BANK_KEY}'}}\n"
        "scope: {customer: 007, shop: 12, country: NO, since: 2024-01-02}\n"
        "sources:\n"
    )
    settings = Config(guard).settings
    assert (settings.server.args, settings.server.env) == (["1.10", "true"], {"KEY": "x k: 1"})
    assert settings.scope == {"customer": "007", "shop": 12, "country": "NO", "since": "2024-01-02"}


def test_other_tools_can_be_hidden_and_a_list_is_a_source(guard, listed_once):
    server = GUARD.partition("ledger")[0]
    guard.write_text(
        f"{server}ledger: ledger.db\nother_tools: hidden\nsources: {{account: {{values: [acc_100]}}}}\n"
        "tools: {pay: {ground: {account_id: account}}}"
    )
    with open_proxy(Config(guard)) as gate:
        assert list(gate.tools) == ["pay"]
        asked = [
            gate.call("pay", {"account_id": id, "amount": 1}, history=Unchecked) for id in ("acc_100", "b")
        ]
    assert [call.status for call in asked] == ["pending", "unresolved"]


@pytest.mark.heavy("PostgreSQL")
def test_a_value_that_a_column_cannot_hold_matches_nothing(guard, listed_once, postgres_url):  # noqa: F811
    url = sa.make_url(postgres_url).set(drivername="postgresql+psycopg")
    with sa.create_engine(url, poolclass=sa.NullPool).begin() as database:
        database.execute(sa.text("CREATE TABLE accounts AS SELECT 100 AS id, 'ann' AS owner, 'Main' AS name"))
    guard.write_text(GUARD.replace("bank.db", url.render_as_string(hide_password=False)))
    with open_proxy(Config(guard)) as gate:
        values = ("100", "acc_100", "9" * 30, "\0")
        found = [gate.lookups("pay", {"account_id": v, "amount": 1}, scope={"user": "ann"}) for v in values]
    assert [lookup.outcome for (lookup,) in found] == ["resolved", *["unresolved"] * 3]


@pytest.mark.heavy("the mcp-server-git package, and git")
async def test_the_proxy_guards_a_third_party_server(tmp_path):
    def git(*arguments):
        options = ["-c", "user.name=Test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false"]
        return subprocess.check_output(["git", *options, *arguments], cwd=tmp_path, text=True).strip()

    git("init", "-q", "-b", "main")
    git("commit", "-q", "--allow-empty", "-m", "Start")
    git("branch", "release-2")
    (tmp_path / "guard.yaml").write_text(f"""
        server:
          command: {json.dumps(sys.executable)}
          args: [-m, mcp_server_git, --repository, .]
        ledger: ledger.db
        sources:
          branch:
            tool: git_branch
            arguments: {{repo_path: ., branch_type: local}}
            pattern: '^[* ] (\\S+)$'
        tools:
          git_branch: read
          git_checkout:
            effect: write
            fixed: {{repo_path: .}}
            ground: {{branch_name: branch}}
    """)
    user = User(YES, NO)
    async with over_stdio(tmp_path, "proxy", "guard.yaml", elicitation_callback=user) as client:
        # The server itself would take this, and detach HEAD.
        assert (await reply(client, "git_checkout", branch_name="HEAD~0"))["status"] == "unresolved"
        assert {"key": "release-2"} in (await reply(client, "git_checkout", branch_name="release-3"))[
            "did_you_mean"
        ]
        assert git("branch", "--show-current") == "main"
        for status in ("ok", "duplicate"):
            assert (await reply(client, "git_checkout", branch_name="release-2"))["status"] == status
        assert git("branch", "--show-current") == "release-2"
        assert (await reply(client, "git_branch", repo_path="absent", branch_type="local"))[
            "status"
        ] == "failed"

        waiting = await reply(client, "git_create_branch", repo_path=".", branch_name="hotfix")
        assert git("branch", "--list", "hotfix") == ""
        await approved_and_done(tmp_path / "ledger.db", waiting["call"])
    assert git("branch", "--list", "hotfix") == "hotfix"
