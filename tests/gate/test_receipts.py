"""What a rule can rely on when it reads `ctx.receipts`, and what a `Limit` costs in its place."""

import contextlib
import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest

from groundcall import DeclarationError, Gate, Limit, ToolError, UsageError, tool
from tests.support.children import around_commits, eventually
from tests.support.library import NORTH, SOUTH, Library, answer


def within_a_dollar(cents, ctx):
    """Of the whole branch, so that it reads receipts of loans which the call does not lock."""
    return cents + sum(receipt.arguments["cents"] for receipt in ctx.receipts(tool="waive")) <= 100


@pytest.mark.parametrize("name", ["waives", "Waive", "", 7, print, ["waive"]], ids=repr)
def test_receipts_of_no_tool_are_an_error_and_not_an_empty_list(ledger_path, caplog, name):
    library = Library(ledger_path)
    library.ask(1)
    library.deploy(check=lambda ctx: not ctx.receipts(tool=name))

    assert (library.ask().error, library.waived) == ("UsageError", [1])
    assert isinstance(caplog.records[-1].exc_info[1], UsageError)


def test_receipts_are_narrowed_to_a_tool_however_it_is_named(ledger_path):
    library, seen = Library(ledger_path), []

    @tool(effect="write")
    def renew(days: int):
        """A tool of another service, which shares the ledger."""

    def note(ctx):
        names = [None, "waive", library.tool, library.tool.function, "renew"]
        seen[:] = [[receipt.id for receipt in ctx.receipts(tool=name)] for name in names]

    first, second = library.ask(1).id, library.ask(2).id
    renewal = Gate([renew], ledger=library.ledger).call("renew", {"days": 7}, scope=NORTH).id
    library.ask(3, scope=SOUTH)
    library.deploy(check=note)
    library.ask(4)

    assert seen == [[first, second, renewal], *[[first, second]] * 3, [renewal]]


@pytest.mark.parametrize(("happened", "then"), [(True, "rejected"), (False, "ok")])
def test_a_rule_does_not_count_past_an_unknown_write(ledger_path, happened, then):
    library = Library(ledger_path, check=within_a_dollar)
    lost = library.lost(60, "ln_1")

    assert (library.ask(70, "ln_2").blocked_by, library.waived) == (lost.id, [60])
    assert library.ask(70, "ln_3", scope=SOUTH).status == "ok"
    library.ledger.settle(lost.id, happened=happened, by="maria")
    assert library.ask(70, "ln_2").status == then


def test_nor_past_one_that_was_made_before_there_was_a_rule(ledger_path):
    library = Library(ledger_path)
    lost = library.lost(60, "ln_1")
    library.deploy(check=within_a_dollar)

    assert (library.ask(70, "ln_2").blocked_by, library.waived) == (lost.id, [60])


def test_a_plain_read_is_not_held_up_by_the_receipts_that_its_check_reads(ledger_path):
    library, answers = Library(ledger_path), [True]
    library.lost()
    library.deploy(effect="read", check=lambda ctx: not ctx.receipts() and answers.pop())

    assert library.ask().status == "ok"


@pytest.mark.parametrize("first_has_the_rule", [True, False])
@pytest.mark.parametrize(("outcome", "then"), [(None, "rejected"), (ToolError("No."), "ok")], ids=repr)
def test_a_rule_waits_for_a_running_write_that_it_would_count(ledger_path, first_has_the_rule, outcome, then):
    library = Library(ledger_path, check=within_a_dollar if first_has_the_rule else None)
    may_end, asked, commits, outcomes = threading.Event(), [], [], [None, outcome]
    library.provider = lambda: may_end.wait(30) and answer(outcomes.pop())

    with ThreadPoolExecutor() as pool:
        pool.submit(library.ask, 60, "ln_1")
        eventually(lambda: library.waived)
        library.deploy(check=lambda cents, ctx: asked.append(cents) or within_a_dollar(cents, ctx))
        around_commits(library.ledger, after=lambda durable: asked and commits.append(durable))
        second = pool.submit(library.ask, 70, "ln_2")
        eventually(lambda: len(commits) > 3 or second.done())  # It has tried for its locks more than once.
        waived_meanwhile = list(library.waived)
        may_end.set()

    assert (waived_meanwhile, second.result().status) == ([60], then)


def test_no_exception_is_thrown_through_a_hook_to_restart_it(ledger_path):
    thrown = []

    def catches_everything(cents, ctx):
        try:
            return within_a_dollar(cents, ctx)
        except BaseException as error:
            thrown.append(error)
            return True

    library = Library(ledger_path, check=catches_everything)
    library.ask(5, "ln_1")
    lost = library.lost(60, "ln_2")

    assert (library.ask(70, "ln_3").blocked_by, library.waived, thrown) == (lost.id, [5, 60], [])


@pytest.mark.parametrize("rule", ["check", "confirm", "needs_approval"])
def test_a_hook_that_meets_no_other_call_runs_once(ledger_path, rule):
    asked = []

    def hook(loan, cents, ctx):
        asked.append((cents, len(ctx.receipts()), len(ctx.receipts(loan)), len(ctx.receipts(tool="waive"))))
        return rule == "check"

    library = Library(ledger_path, **{rule: hook})
    for cents, loan in [(1, "ln_1"), (2, "ln_2"), (3, "ln_1")]:
        library.ask(cents, loan, history=[{"role": "user", "content": "Waive it"}])

    assert asked == [(1, 0, 0, 0), (2, 1, 0, 1), (3, 2, 1, 2)]


@pytest.mark.parametrize(
    ("unique_within", "other", "is_same_record"),
    [
        ((), SOUTH, True),
        ("branch", SOUTH, False),
        ("branch", NORTH | {"clerk": "bo"}, True),
        (["branch", "clerk"], NORTH | {"clerk": "bo"}, False),
        (("clerk", "branch"), NORTH | {"clerk": "al", "language": "de"}, True),
    ],
    ids=str,
)
def test_unique_within_says_whose_record_a_key_names(ledger_path, unique_within, other, is_same_record):
    library = Library(ledger_path, unique_within=unique_within, check=Limit("cents", 100, per="loan"))
    lost = library.lost(60, scope=NORTH | {"clerk": "al"})

    assert library.ask(1, scope=other).blocked_by == (lost.id if is_same_record else None)
    library.ledger.settle(lost.id, happened=True, by="maria")
    assert library.ask(70, scope=other).status == ("rejected" if is_same_record else "ok")


@pytest.mark.parametrize("unique_within", [None, 3, ["branch", 3]], ids=repr)
def test_unique_within_takes_only_names(ledger_path, unique_within):
    with pytest.raises(DeclarationError, match="unique_within"):
        Library(ledger_path, unique_within=unique_within)


def count_sqlite_steps(ledger):
    """A list that grows by one for each instruction that SQLite runs, and so with every row that it reads."""
    steps, begin = [], ledger.database._begin

    @contextlib.contextmanager
    def counted(writes, durable):
        with begin(writes, durable) as transaction:
            driver = transaction.connection.connection.driver_connection
            driver.set_progress_handler(lambda: steps.append(None), 1)
            yield transaction

    ledger.database._begin = counted
    return steps


@pytest.mark.parametrize("per", ["loan", "branch"])
@pytest.mark.parametrize("within", [None, timedelta(days=1)], ids=["for ever", "in a day"])
def test_a_limit_costs_no_more_after_many_receipts(ledger_path, per, within):
    library = Library(ledger_path, check=Limit("cents", 10**6, per=per, within=within))
    steps, costs = count_sqlite_steps(library.ledger), []

    for cents in range(1, 101):
        steps.clear()
        assert library.ask(cents).status == "ok"
        costs.append(len(steps))

    # Reading one row takes several steps, so a scan of 90 more receipts would add hundreds.
    assert 0 < min(costs[-5:]) < min(costs[5:10]) + 90
