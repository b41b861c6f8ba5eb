"""Real processes for tests of races and crashes. They are forked, as a server's workers are."""

import contextlib
import multiprocessing
import os
import signal
import time
import traceback
from pathlib import Path

_fork = multiprocessing.get_context("fork")
Barrier, Event = _fork.Barrier, _fork.Event


class Child:
    """Runs `work` in a process of its own, which is gone when the `with` block ends."""

    def __init__(self, work):
        self._answers, sending = _fork.Pipe(duplex=False)

        def main():
            try:
                sending.send((work(), None))
            except BaseException:
                sending.send((None, traceback.format_exc()))

        self._process = _fork.Process(target=main, daemon=True)
        self._process.start()
        sending.close()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.kill()

    def result(self):
        """What `work` returned, or "killed"."""
        assert self._answers.poll(90), "the child hangs"
        try:
            value, error = self._answers.recv()
        except EOFError:
            self._process.join()
            assert self._process.exitcode == -signal.SIGKILL
            return "killed"
        assert error is None, error
        return value

    def kill(self):
        self._process.kill()
        self._process.join()

    def wait_until_stalled(self):
        _, status = os.waitpid(self._process.pid, os.WUNTRACED)
        assert os.WIFSTOPPED(status)

    def wake(self):
        os.kill(self._process.pid, signal.SIGCONT)


def at_once(*works):
    """Each in its own process, all let go together."""
    line = Barrier(len(works))
    with contextlib.ExitStack() as stack:
        children = [stack.enter_context(Child(lambda work=work: (line.wait(), work())[1])) for work in works]
        return [child.result() for child in children]


def die():
    os.kill(os.getpid(), signal.SIGKILL)
    time.sleep(60)


def stall():
    # Sent to this thread, which could otherwise run on until another one took the signal.
    signal.raise_signal(signal.SIGSTOP)


def eventually(condition, seconds=30):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "it never came true"
        time.sleep(0.02)
    return found


class Bank:
    """A payment provider for `Shop(pay=)` that every process shares, and that does not deduplicate."""

    def __init__(self, path: Path):
        self._path = path
        path.touch()
        self.before = self.after = lambda: None

    def pay(self, order, amount):
        self.before()
        with self._path.open("a") as file:
            file.write(f"{order.id} {amount}\n")
        self.after()
        return {"refunded": str(amount)}

    @property
    def paid(self):
        return self._path.read_text().splitlines()

    def was_paid(self, order, amount):
        return f"{order.id} {amount}" in self.paid


def around_commits(ledger, *, before=lambda durable: None, after=lambda durable: None):
    """Call these on each side of every commit of a write. What `before` raises rolls it back."""
    begin = ledger.database._begin

    @contextlib.contextmanager
    def watched(writes, durable):
        with begin(writes, durable) as transaction:
            yield transaction
            if writes:
                before(durable)
        if writes:
            after(durable)

    ledger.database._begin = watched


def approved(shop, order="ord_1001", amount=150):
    return shop.ledger.approve(shop.ask(order, amount).id, by="maria")


def until_paid(ask):
    """A turn for a model in any process: it asks again for as long as it hears that nothing was done."""
    return lambda request: "Done." if any(m.status not in (None, "failed") for m in request.messages) else ask
