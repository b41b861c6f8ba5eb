"""Output for a terminal, where text from users, models and tools must stay text."""

import re
from typing import Any

from rich.console import Console

from groundcall.core.jsontext import dumps

# Escape sequences could repaint the screen, and direction overrides could reorder an amount.
_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")

out = Console(markup=False, highlight=False, emoji=False)
err = Console(markup=False, highlight=False, emoji=False, stderr=True)


def plain(value: object) -> str:
    """The value as text, with control characters spelled out."""
    return _CONTROLS.sub(lambda match: f"\\u{ord(match[0]):04x}", str(value))


def print_json(value: Any) -> None:
    print(plain(dumps(value)))
