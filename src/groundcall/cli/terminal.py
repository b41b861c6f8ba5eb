"""Output for a terminal, where text from users, models and tools must stay text."""

import re
from typing import Any

from rich.console import Console

from groundcall.core.jsontext import dumps

# Escape sequences could repaint the screen, direction marks could reorder an amount, and invisible
# characters could hide inside an account number. The two joiners stay, as real text needs them.
_CONTROLS = re.compile(
    "[\x00-\x08\x0b-\x1f\x7f-\x9f\u061c\u200b\u200e\u200f\u2028-\u202e\u2060-\u2069\ud800-\udfff\ufeff"
    "\U000e0000-\U000e007f]"
)

out = Console(markup=False, highlight=False, emoji=False)
err = Console(markup=False, highlight=False, emoji=False, stderr=True)


def plain(value: object) -> str:
    """The value as text, with control characters spelled out as JSON would."""
    return _CONTROLS.sub(_spelled_out, str(value))


def _spelled_out(match: re.Match[str]) -> str:
    return "\\u" + match[0].encode("utf-16-be", "surrogatepass").hex(" ", 2).replace(" ", "\\u")


def print_json(value: Any) -> None:
    print(plain(dumps(value)))
