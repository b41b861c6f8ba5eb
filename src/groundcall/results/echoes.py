"""Whether a result only repeats what the call was given: `set_status("failed")` may return "failed"."""

from collections.abc import Iterator, Mapping
from typing import Any

from groundcall.core.cached import cached_property
from groundcall.results.objects import unwrapped


class Echoes:
    """A call's arguments, at every depth. They are only looked at once a result has a sign to explain."""

    def __init__(self, arguments: Mapping[str, Any]) -> None:
        self._arguments = arguments

    def names_of(self, value: object) -> list[str]:
        """The names of the arguments that have this text or number for their value, in any case."""
        return self._names_by_text.get(str(value).strip().casefold(), [])

    def has(self, name: str, value: object) -> bool:
        """Whether an argument has this name and value. `notify=False` does not explain `success: false`."""
        return any(type(given) is type(value) and given == value for given in self._values.get(name, ()))

    def opens(self, text: str) -> bool:
        """Whether the text is an argument, or starts with one.

        A lone word must be the whole text, or a search for "Error" would explain every error away.
        """
        folded = text.casefold()
        phrases = tuple(given for given in self._names_by_text if " " in given)
        return folded in self._names_by_text or folded.startswith(phrases)

    @cached_property
    def _values(self) -> dict[str, list[Any]]:
        values: dict[str, list[Any]] = {}
        for name, value in _at_every_depth("", self._arguments):
            values.setdefault(name, []).append(value)
        return values

    @cached_property
    def _names_by_text(self) -> dict[str, list[str]]:
        names: dict[str, dict[str, None]] = {}
        for name, values in self._values.items():
            for value in values:
                if isinstance(value, str | int) and not isinstance(value, bool):
                    names.setdefault(str(value).strip().casefold(), {})[name] = None
        return {text: list(found) for text, found in names.items()}


def _at_every_depth(name: str, value: Any) -> Iterator[tuple[str, Any]]:
    value = unwrapped(value)
    yield name, value
    if isinstance(value, Mapping):
        for key, member in value.items():
            yield from _at_every_depth(str(key), member)
    elif isinstance(value, list | tuple):
        for member in value:
            yield from _at_every_depth(name, member)
