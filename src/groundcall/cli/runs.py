"""`groundcall runs`."""

from cyclopts import App

from groundcall.cli import views
from groundcall.cli.filters import NO_FILTERS, FilterOptions
from groundcall.cli.json_views import call_json, message_json, run_json
from groundcall.cli.options import Flag, Json, Stray, refuse_stray
from groundcall.cli.targets import open_ledger
from groundcall.cli.terminal import out, print_json
from groundcall.cli.views import prose_row, row, short, when
from groundcall.core.jsontext import dumps
from groundcall.gate.verdict import conclude
from groundcall.ledger.records import Delivery, Run, RunStatus
from groundcall.staff.money import dollars

runs = App(name="runs", help="List and show runs.")


@runs.default
@runs.command(name="list")
def list_(
    *words: Stray,
    ledger: str | None = None,
    status: RunStatus | None = None,
    filters: FilterOptions = NO_FILTERS,
    limit: int = 20,
    after: str | None = None,
    as_json: Json = False,
) -> None:
    """List runs as they last ended, newest first. This is the default.

    A run matches --record, --tool and --failing by any call that it made.

    Args:
        ledger: Its path or URL. GROUNDCALL_LEDGER by default.
        status: Only those that ended like this.
        limit: How many to list.
        after: Go on after the run with this id.
        as_json: Print JSON.
    """
    refuse_stray("runs", words)
    opened, wanted = open_ledger(ledger), filters.for_ledger()
    wanted["status"] = status
    found, following = views.page(
        lambda most: opened.runs(limit=most, after=after, newest_first=True, **wanted), limit
    )
    if as_json:
        print_json({"runs": [run_json(run) for run in found], "next": following})
        return
    for run in found:
        out.print(f"{run.id}  {when(run.created_at)}  {run.status}", style="bold", soft_wrap=True)
        if run.usage.requests:
            row("cost", _cost(run))
        name, text = _last_words(run)
        if text:
            prose_row(name, short(" ".join(text.split())))
    if not found:
        out.print("No runs match." if status or filters.is_narrowed or after else "No runs.")
    if following:
        views.hint(f"There are more. Add --after {following}")


@runs.command
def show(id: str, /, *, ledger: str | None = None, full: Flag = False, as_json: Json = False) -> None:
    """Show a run with its calls as they stand now, and its conversation.

    Args:
        id: The run.
        ledger: Its path or URL. GROUNDCALL_LEDGER by default.
        full: Show every message, and results at their full length.
        as_json: Print JSON.
    """
    opened = open_ledger(ledger)
    run = opened.run(id)
    messages = opened.messages(run.conversation)
    if as_json:
        calls = [call_json(call, opened.now()) for call in run.calls]
        print_json({**run_json(run), "calls": calls, "messages": list(map(message_json, messages))})
        return
    _show(run)
    for call in run.calls:
        out.print()
        row("call", call.id, "bold")
        views.show_in_brief(call, opened.now())
        if call.result_json:
            prose_row("result", call.result_json if full else short(call.result_json), "dim")
    views.show_messages(run.conversation, messages, full=full)


def _show(run: Run) -> None:
    row("run", run.id, "bold")
    row("status", f"{run.status}: {run.reason}" if run.reason else run.status)
    if run.phase == "ended" and conclude(run).status != run.status:
        row("", "Its calls have moved since. Resuming it brings its status and text up to date.", "yellow")
    row("started", when(run.created_at))
    if run.ended_at:
        row("ended", when(run.ended_at))
    if run.verdict_on_turn is None:
        row("model", f"{run.model} (requests: {run.usage.requests:,}, tokens: {run.usage.total_tokens:,})")
    if run.usage.requests:
        row("cost", _cost(run))
    for delivery in run.delivered:
        prose_row(_name(delivery), delivery.text)
    if not run.delivered:
        row("delivered", "The ledger has no record that the user was given any text.", "dim")
        if run.text:
            prose_row("text", run.text)
    if run.output is not None and run.output_json != run.text:
        row("output", dumps(run.output))


def _cost(run: Run) -> str:
    usage = run.usage
    return f"{dollars(usage.cost)} ({usage.input_tokens:,} tokens in, {usage.output_tokens:,} out)"


def _last_words(run: Run) -> tuple[str, str]:
    """A label and a text. A run's `text` may never have been returned, as after an outage."""
    if run.delivered:
        return _name(run.delivered[-1]), run.delivered[-1].text
    return "text", run.text and f"(no record that it was delivered) {run.text}"


def _name(delivery: Delivery) -> str:
    return "delivered" if delivery.is_whole else "cut off at"
