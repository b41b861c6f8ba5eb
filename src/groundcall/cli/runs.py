"""`groundcall runs`."""

from cyclopts import App

from groundcall.cli import views
from groundcall.cli.options import Flag, Json, Stray, refuse_stray
from groundcall.cli.targets import open_ledger
from groundcall.cli.terminal import out, print_json
from groundcall.cli.views import pick, row, short, when
from groundcall.core.jsontext import JsonObject, dumps
from groundcall.core.states import Status
from groundcall.gate.notices import describe
from groundcall.gate.verdict import conclude
from groundcall.ledger.records import Run, RunStatus

runs = App(name="runs", help="List and show runs.")


@runs.default
@runs.command(name="list")
def list_(
    *words: Stray,
    ledger: str | None = None,
    status: RunStatus | None = None,
    conversation: str | None = None,
    limit: int = 20,
    after: str | None = None,
    as_json: Json = False,
) -> None:
    """List runs as they last ended, newest first. This is the default.

    Args:
        ledger: Its path or URL. GROUNDCALL_LEDGER by default.
        status: Only those that ended like this.
        conversation: Only this conversation's.
        limit: How many to list.
        after: Go on after the run with this id.
        as_json: Print JSON.
    """
    refuse_stray("runs", words)
    opened = open_ledger(ledger)
    found, following = views.page(
        lambda most: opened.runs(
            status=status, conversation=conversation, limit=most, after=after, newest_first=True
        ),
        limit,
    )
    if as_json:
        print_json({"runs": [_json(run) for run in found], "next": following})
        return
    for run in found:
        out.print(f"{run.id}  {when(run.created_at)}  {run.status}", style="bold", soft_wrap=True)
        if run.text:
            row("text", short(" ".join(run.text.split())))
    if not found:
        is_narrowed = status or conversation or after
        out.print("No runs match." if is_narrowed else "No runs. An Agent makes them; a Gate alone does not.")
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
        calls = [views.call_json(call) for call in run.calls]
        print_json({**_json(run), "calls": calls, "messages": list(map(views.message_json, messages))})
        return
    _show(run)
    for call in run.calls:
        out.print()
        row("call", call.id, "bold")
        row(call.status, describe(call), "green" if call.status is Status.OK else "yellow")
        if detail := call.result_json if call.status is Status.OK else call.message:
            row("", detail if full else short(detail), "dim")
    views.show_messages(run.conversation, messages, full=full)


def _show(run: Run) -> None:
    row("run", run.id, "bold")
    row("status", f"{run.status}: {run.reason}" if run.reason else run.status)
    if run.phase == "ended" and conclude(run).status != run.status:
        row("", "Its calls have moved since. Resuming it brings its status and text up to date.", "yellow")
    row("started", when(run.created_at))
    if run.ended_at:
        row("ended", when(run.ended_at))
    row("model", f"{run.model} (requests: {run.usage.requests:,}, tokens: {run.usage.total_tokens:,})")
    if run.text:
        row("text", run.text)
    if run.output is not None and run.output_json != run.text:
        row("output", dumps(run.output))


def _json(run: Run) -> JsonObject:
    return {
        **pick(run, "id conversation status reason text model_text output model prompt_version"),
        **pick(run, "created_at ended_at"),
        "notices": [pick(notice, "kind text call") for notice in run.notices],
        "usage": pick(run.usage, "requests input_tokens output_tokens cached_tokens"),
    }
