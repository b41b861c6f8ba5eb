"""What the names in a log suggest, where no declarations say."""

from collections.abc import Iterable
from fnmatch import fnmatchcase
from functools import lru_cache

from groundcall.tools.names import names_identifier
from groundcall.tools.names import words as words

_PROSE = {"query", "subject", "title", "body", "text", "content", "message", "description", "note", "reason"}
_SECRETS = {"password", "passphrase", "secret", "token", "pin", "cvv"}


@lru_cache(4096)
def sounds_like_identifier(argument: str) -> bool:
    return names_identifier(argument.rpartition(".")[2], or_likely=True)


def sounds_like_list(argument: str) -> bool:
    return sounds_like_identifier(argument) and argument.endswith("s")


def matches(name: str, patterns: Iterable[str]) -> bool:
    """Shell patterns, but `[]` stands for itself and may be left out."""
    return any(fnmatchcase(name.replace("[]", ""), each.replace("[]", "")) for each in patterns)


def sounds_like_prose(argument: str) -> bool:
    """Text that a model composes, and secrets, which a report must not show."""
    parts = words(argument.rpartition(".")[2])
    return not _PROSE.isdisjoint(parts[-1:]) or not _SECRETS.isdisjoint(parts)
