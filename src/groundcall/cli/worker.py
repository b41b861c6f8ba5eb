"""`groundcall worker`."""

import contextlib
import logging
import os
import queue
import signal
import sys
import time
from collections.abc import Callable, Iterator
from typing import Any

from groundcall.cli import views
from groundcall.cli.json_views import call_json
from groundcall.cli.options import Flag, Json
from groundcall.cli.targets import load_gate, load_target
from groundcall.cli.terminal import plain, print_json
from groundcall.core.errors import LedgerError, UsageError
from groundcall.core.states import Status
from groundcall.gate.gate import Gate
from groundcall.ledger.records import Call

log = logging.getLogger("groundcall.worker")

_LONGEST_PAUSE = 30.0
_LONGEST_POLL = 86_400


def worker(
    target: str, /, *, once: Flag = False, every: float = 1, deps: str | None = None, as_json: Json = False
) -> None:
    """Execute approved calls and reconcile unknown ones, one at a time. Any number may run at once.

    Args:
        target: A Gate or an Agent, as module:name or path/to/file.py:name. Its own ledger is used.
        once: Do what is ready and exit, as from cron.
        every: Seconds between looks at the ledger.
        deps: The object that tools get as ctx.deps, as module:name.
        as_json: Print each call as a line of JSON.
    """
    if not 0 < every <= _LONGEST_POLL:
        raise UsageError(f"--every is a number of seconds above zero, and at most {_LONGEST_POLL:,}.")
    gate = load_gate(target)
    if gate.ledger.in_memory:
        raise UsageError(
            f"{target} keeps its ledger in memory, where no call can reach a worker. "
            "Give it ledger=, or set GROUNDCALL_LEDGER."
        )
    work = _Work(gate, load_target(deps) if deps else None, _print_json if as_json else _print_line, every)
    # Only where the application has set up no logging of its own.
    handler = logging.StreamHandler()
    handler.setFormatter(_Plain("groundcall: %(message)s"))
    logging.basicConfig(handlers=[handler])
    with _on_signals(work.stop), contextlib.closing(gate.ledger):
        if once:
            work.take_ready()
            return
        gate.ledger.catch_up()  # Later outages are waited out, but one now is more likely a wrong URL.
        views.hint(f"Executing approved calls from {gate.ledger.address}. Stop with Ctrl-C.")
        work.until_stopped()


class _Work:
    def __init__(self, gate: Gate, deps: Any, report: Callable[[Call], None], every: float) -> None:
        self._gate, self._deps, self._report, self._every = gate, deps, report, every
        # Unlike an Event, this may be written to from a signal handler.
        self._stops: queue.SimpleQueue[None] = queue.SimpleQueue()
        self._tried: dict[tuple[str, Status], tuple[float, float]] = {}
        """When each call that has not moved is next due, and the pause before that."""

    def stop(self) -> None:
        self._stops.put(None)

    def until_stopped(self) -> None:
        is_down = False
        while True:
            try:
                self.take_ready()
            except LedgerError as error:
                if not is_down:
                    log.error("%s The worker keeps trying.", error)
                is_down = True
            else:
                if is_down:
                    log.warning("The ledger is back.")
                is_down = False
            with contextlib.suppress(queue.Empty):
                return self._stops.get(timeout=self._every)

    def take_ready(self) -> None:
        before, self._tried = self._tried, {}

        def is_due(call: Call) -> bool:
            """A call that does not move is tried less and less often, to spare the systems behind it."""
            key, now = (call.id, call.status), time.monotonic()
            due, pause = self._tried[key] = before.get(key, (now, self._every / 2))
            if now < due or not self._stops.empty():
                return False
            pause = min(pause * 2, _LONGEST_PAUSE)
            self._tried[key] = now + pause, pause
            return True

        self._gate.resume_ready(deps=self._deps, only=is_due, on_call=self._report)


@contextlib.contextmanager
def _on_signals(stop: Callable[[], None]) -> Iterator[None]:
    def handle(number: int, _: object) -> None:
        stop()
        # A second SIGTERM means nothing, as some supervisors send one to both the process and its group.
        signal.signal(signal.SIGINT, signal.SIG_DFL)
        with contextlib.suppress(OSError):
            os.write(2, b"Stopping after any call in hand. Ctrl-C now would leave its outcome unknown.\n")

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
