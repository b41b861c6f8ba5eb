"""`groundcall worker`."""

import contextlib
import logging
import os
import signal
import sys
from collections.abc import Callable, Iterator

from groundcall.cli import views
from groundcall.cli.json_views import call_json
from groundcall.cli.options import Flag, Json
from groundcall.cli.targets import load_gate, load_target, require_existing
from groundcall.cli.terminal import plain, print_json
from groundcall.core.blocking import wait_for
from groundcall.core.errors import UsageError
from groundcall.core.states import Status
from groundcall.gate.worker import Worker, require_concurrency
from groundcall.ledger.records import Call

_LONGEST_POLL = 86_400


def worker(
    target: str,
    /,
    *,
    once: Flag = False,
    concurrency: int = 1,
    every: float = 1,
    deps: str | None = None,
    as_json: Json = False,
) -> None:
    """Execute approved calls and reconcile unknown ones. Any number of workers may run at once.

    Args:
        target: A Gate or an Agent, as module:name or path/to/file.py:name. Its own ledger is used.
        once: Do what is ready and exit, as from cron.
        concurrency: How many calls it runs at once, up to 256. Those on one record still go in order.
        every: Seconds between looks at the ledger.
        deps: The object that tools get as ctx.deps, as module:name.
        as_json: Print each call as a line of JSON.
    """
    if not 0 < every <= _LONGEST_POLL:
        raise UsageError(f"--every is a number of seconds above zero, and at most {_LONGEST_POLL:,}.")
    require_concurrency(concurrency, "--concurrency")
    gate = load_gate(target)
    if gate.ledger.in_memory:
        raise UsageError(
            f"{target} keeps its ledger in memory, where no call can reach a worker. "
            "Give it ledger=, or set GROUNDCALL_LEDGER."
        )
    work = Worker(
        gate.driver,
        deps=load_target(deps) if deps else None,
        concurrency=concurrency,
        on_call=_print_json if as_json else _print_line,
    )
    # Only where the application has set up no logging of its own.
    handler = logging.StreamHandler()
    handler.setFormatter(_Plain("groundcall: %(message)s"))
    logging.basicConfig(handlers=[handler])
    with _on_signals(work.stop), contextlib.closing(gate.ledger):
        if once:
            require_existing(gate.ledger)  # From cron, a relative path would be a new and empty one.
            wait_for(work.work_once())
            return
        if not gate.ledger.exists():
            views.hint("This ledger is new. If your application has one already, correct the path or URL.")
        gate.ledger.catch_up()  # Later outages are waited out, but one now is more likely a wrong URL.
        views.hint(f"Executing approved calls from {gate.ledger.address}. Stop with Ctrl-C.")
        wait_for(work.work_until_stopped(every))


@contextlib.contextmanager
def _on_signals(stop: Callable[[], None]) -> Iterator[None]:
    def handle(number: int, _: object) -> None:
        stop()
        # A second SIGTERM means nothing, as some supervisors send one to both the process and its group.
        signal.signal(signal.SIGINT, signal.SIG_DFL)
        with contextlib.suppress(OSError):
            os.write(2, b"Stopping after any calls in hand. Ctrl-C now would leave their outcomes unknown.\n")

    previous = {number: signal.signal(number, handle) for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        yield
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)


class _Plain(logging.Formatter):
    """An exception's text may quote what a model wrote."""

    def format(self, record: logging.LogRecord) -> str:
        return plain(super().format(record)).replace("\n", "\n  ")


def _print_line(call: Call) -> None:
    """Without the arguments, as this usually goes to a log."""
    move = call.moves[-1]
    by = " (reconciled)" if move.by == "reconcile" else ""
    why = "" if call.status is Status.OK else f": {' '.join((move.reason or call.message).split())}"
    print(plain(f"{views.when(move.at)}  {call.id}  {call.tool}  {call.status}{by}{why}"), flush=True)


def _print_json(call: Call) -> None:
    print_json(call_json(call, now=call.moves[-1].at))
    sys.stdout.flush()
