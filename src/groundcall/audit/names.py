"""What the names in a log suggest, where no declarations say."""

import re
from collections.abc import Iterable
from fnmatch import fnmatchcase
from functools import lru_cache

_WORDS = re.compile(r"[A-Z]+s?(?![a-z])|[A-Z]?[a-z]+")
_PROSE = {"query", "subject", "title", "body", "text", "content", "message", "description", "note", "reason"}
_SECRETS = {"password", "passphrase", "secret", "token", "pin", "cvv"}


@lru_cache(4096)
def words(name: str) -> tuple[str, ...]:
    return tuple(word.lower() for word in _WORDS.findall(name))


@lru_cache(4096)
def sounds_like_identifier(argument: str) -> bool:
    last = words(argument.rpartition(".")[2])[-1:]
    return bool(last) and last[0].removesuffix("s") in ("id", "uuid", "guid", "sku", "iban")


def sounds_like_list(argument: str) -> bool:
    return sounds_like_identifier(argument) and argument.endswith("s")


def matches(name: str, patterns: Iterable[str]) -> bool:
    """Shell patterns, but `[]` stands for itself and may be left out."""
    return any(fnmatchcase(name.replace("[]", ""), each.replace("[]", "")) for each in patterns)


def sounds_like_prose(argument: str) -> bool:
    """Text that a model composes, and secrets, which a report must not show."""
    parts = words(argument.rpartition(".")[2])
    return not _PROSE.isdisjoint(parts[-1:]) or not _SECRETS.isdisjoint(parts)
