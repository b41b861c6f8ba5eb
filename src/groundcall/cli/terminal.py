"""Output for a terminal, where text from users, models and tools must stay text."""

import logging
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from rich.console import Console

from groundcall.core.jsontext import dumps

# Escape sequences could repaint the screen, direction marks could reorder an amount, and invisible
# characters could hide inside an account number. The two joiners stay, as real text needs them.
_CONTROLS = re.compile(
    "[\x00-\x08\x0b-\x1f\x7f-\x9f\u061c\u200b\u200e\u200f\u2028-\u202e\u2060-\u2069\ud800-\udfff\ufeff"
    "\U000e0000-\U000e007f]"
)


class _Console(Console):
    def on_broken_pipe(self) -> None:
        """Rich would exit with 1, which from `audit` or `check` means that the check failed."""
        self.quiet = True
        raise BrokenPipeError


out = _Console(markup=False, highlight=False, emoji=False)
err = _Console(markup=False, highlight=False, emoji=False, stderr=True)


def plain(value: object) -> str:
    """The value as text, with control characters spelled out as JSON would."""
    return _CONTROLS.sub(_spelled_out, str(value))


def _spelled_out(match: re.Match[str]) -> str:
    return "\\u" + match[0].encode("utf-16-be", "surrogatepass").hex(" ", 2).replace(" ", "\\u")


def one_line(text: str) -> str:
    """The start of a text, which cannot pose as further lines of a report."""
    return plain(text[:500]).replace("\n", "\\n")


@contextmanager
def brief_failures() -> Iterator[None]:
    """A lookup that raises does so for most calls. One line says why, in place of each traceback."""
    log, seen = logging.getLogger("groundcall"), set()

    def show(record: logging.LogRecord) -> bool:
        if record.exc_info and (what := record.getMessage()) not in seen:
            seen.add(what)
            err.print(one_line(f"{what}: {record.exc_info[1]!r}"), soft_wrap=True)
        return not record.exc_info

    log.addFilter(show)
    try:
        yield
    finally:
        log.removeFilter(show)


def agrees(question: str) -> bool:
    """Whether a person at a terminal answers yes. A pipe or a script never does."""
    if not sys.stdin.isatty():
        return False
    err.print(f"{plain(question)} [y/N] ", end="", soft_wrap=True)
    return sys.stdin.readline().strip().lower() in ("y", "yes")


def print_json(value: Any) -> None:
    print(plain(dumps(value)))
