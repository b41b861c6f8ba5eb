"""What `ask`, `demo` and `chat` share: reading the user's words, and showing a run as it happens."""

import re
import sys
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import suppress
from functools import partial

from rich.cells import cell_len
from rich.console import Console
from rich.status import Status as Spinner

from groundcall.agent.agent import Agent
from groundcall.cli.terminal import err, out, plain
from groundcall.cli.views import INDENT, found, label, row, short
from groundcall.core.answers import Answer
from groundcall.core.errors import UsageError
from groundcall.core.jsontext import dumps
from groundcall.core.states import Status
from groundcall.ledger.records import Call, Run
from groundcall.models import Model, resolve_model

_WAITING = {Status.APPROVED, Status.RUNNING, Status.UNCONFIRMED}


def at_terminal() -> bool:
    return sys.stdin.isatty() and sys.stdout.isatty()


def read(prompt: str) -> str | None:
    """The user's next line, or None at the end of the input. Only a terminal is shown the prompt."""
    if at_terminal():
        with suppress(ImportError):
            import readline  # noqa: F401 (importing it gives `input` arrow keys and history)
    elif sys.stdin.isatty():
        err.print(prompt, end="")
    try:
        return input(prompt if at_terminal() else "").removeprefix("\ufeff").strip()
    except EOFError:
        if at_terminal():
            out.print()
        return None
    except UnicodeDecodeError:
        raise UsageError(
            f"The input is not {sys.stdin.encoding} text. Save it as that and try again."
        ) from None


def ready(model: str | Model) -> Model:
    """The model, loaded if it is local, so that a download shows its progress before any spinner does."""
    from groundcall.models.local import LocalModel

    resolved = resolve_model(model)
    if isinstance(resolved, LocalModel):
        resolved.start()
    return resolved


def follow(
    events: Iterable[str | Call | Run],
    *,
    calls_to: Console = out,
    speaker: str = "",
    seen: Collection[str] = (),
) -> Run:
    """Show each call and the text as they come. Of a call that was `seen` before, only the outcome."""
    spinner, speech = err.status("", spinner="simpleDots"), _Speech(speaker)
    try:
        _spin(spinner, True)
        for event in events:
            _spin(spinner, False)
            if isinstance(event, str):
                speech.add(event)
                continue
            speech.end()
            if isinstance(event, Run):
                run = event
                continue
            if event.id not in seen:
                _show_request(event, calls_to)
            _show_outcome(event, calls_to)
            _spin(spinner, True)
    finally:
        _spin(spinner, False)
        speech.end()
    return run


class _Speech:
    """Streamed text. A speaker's lines are indented, so that none can pass for a line about a call."""

    def __init__(self, speaker: str) -> None:
        self._speaker, self._indent = speaker, INDENT if speaker else 0
        self._column: int | None = None
        self._word = ""
        """Held back until it is whole, to know whether it fits the line."""

    def add(self, text: str) -> None:
        *whole, self._word = re.split(r"(?<=\s)", self._word + plain(text))
        for word in whole:
            self._write(word)

    def end(self) -> None:
        if self._word:
            self._write(self._word)
        if self._column is not None:
            out.print()
        self._column, self._word = None, ""

    def _write(self, word: str) -> None:
        if self._column is None:
            out.print(label(self._speaker) if self._speaker else "", end="")
            self._column = self._indent
        overflows = self._column + cell_len(word) > out.width
        if out.is_terminal and overflows and self._column > self._indent:
            self._break()
        out.file.write(word.removesuffix("\n"))
        self._column += cell_len(word)
        if word.endswith("\n"):
            self._break()
        out.file.flush()

    def _break(self) -> None:
        out.file.write("\n" + " " * self._indent)
        self._column = self._indent


def resume(agent: Agent, run: Run, *, speaker: str = "") -> Run:
    """Take a run up after a decision, and show what has changed."""
    return follow_step(partial(agent.resume, run.id), earlier=run.calls, speaker=speaker)


def follow_step(step: Callable[[], Run], *, earlier: Iterable[Call] = (), speaker: str = "") -> Run:
    """Take a step that does not stream, and show its text and the calls that differ from `earlier`."""
    before = {call.id: call.status for call in earlier}

    def events() -> Iterator[str | Call | Run]:
        after = step()
        yield from (call for call in after.calls if before.get(call.id) is not call.status)
        yield from (after.text, after)

    return follow(events(), speaker=speaker, seen=before)


def _spin(spinner: Spinner, on: bool) -> None:
    if err.is_terminal:
        spinner.start() if on else spinner.stop()


def _show_request(call: Call, console: Console) -> None:
    """What the model asked for, and what each lookup found."""
    row("asked", f"{call.tool}({_arguments(call)})", console=console)
    for lookup in call.lookups:
        row("lookup", found(lookup), "green" if lookup.outcome == "resolved" else "yellow", console)


def _show_outcome(call: Call, console: Console) -> None:
    if call.status is Status.OK:
        row("ran", f"{call.tool} -> {short(call.result_json or 'null')}", "green", console)
    elif call.status in (Status.UNRESOLVED, Status.AMBIGUOUS):
        row("stopped", f"{call.status}: the function did not run", "red", console)
    elif call.status is Status.PENDING:
        row("held", "pending: the function runs only after an approval", "yellow", console)
    elif call.status is Status.UNCONFIRMED and call.held:
        said = {None: "has not agreed yet", Answer.NO: "did not agree"}
        why = said.get(call.last_answer, "gave no clear yes")
        row("held", f"unconfirmed: the user {why}, so the function did not run", "yellow", console)
    else:
        colour = "yellow" if call.status in _WAITING else "red"
        row(str(call.status), call.message, colour, console)


def prompt(name: str) -> str:
    return label(name).plain


def _arguments(call: Call) -> str:
    """As the model wrote them: `call.arguments` has the keys that they resolved to."""
    supplied = call.arguments | {
        lookup.argument: lookup.value
        for lookup in call.lookups
        if lookup.argument in call.arguments and lookup.key not in (None, lookup.value)
    }
    return short(", ".join(f"{name}={dumps(value)}" for name, value in supplied.items()))
