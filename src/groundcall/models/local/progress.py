"""What a user sees during the minutes that a first start takes. All of it goes to stderr."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import BarColumn, DownloadColumn, Progress, TimeRemainingColumn

_console = Console(stderr=True, markup=False, highlight=False, emoji=False)


def tell(text: str) -> None:
    _console.print(text, soft_wrap=True)


@contextmanager
def progress(what: str, total: int) -> Iterator[Callable[[int], None]]:
    """A bar at a terminal, and in a log a line for each quarter. Report the bytes done so far."""
    columns = what, BarColumn(), DownloadColumn(), TimeRemainingColumn()
    told = 0
    with Progress(*columns, console=_console, redirect_stdout=False, disable=not _console.is_terminal) as bar:
        task = bar.add_task(what, total=total)

        def report(done: int) -> None:
            nonlocal told
            bar.update(task, completed=done)
            if bar.disable and (quarters := 4 * done // max(total, 1)) > told:
                told = quarters
                tell(f"{what}: {100 * done // total}%")

        yield report
