"""What the names in a log suggest, where no declarations say."""

import re
from collections.abc import Iterable
from fnmatch import fnmatchcase
from functools import lru_cache

_WORDS = re.compile(r"[A-Z]+s?(?![a-z])|[A-Z]?[a-z]+")
_READS = """get list search find read lookup look fetch query check calculate compute show view describe
    retrieve count validate verify preview estimate suggest recommend prepare compare think load browse"""
_WRITES = """create add insert update modify edit change set put patch write save delete remove cancel send
    post publish reply forward share invite book reserve schedule reschedule pay refund charge transfer
    return exchange place submit approve reject assign close issue append upload move rename archive apply
    grant revoke reset register subscribe unsubscribe enable disable suspend buy purchase sell withdraw
    deposit merge deploy notify mark upgrade downgrade renew activate deactivate make process execute"""
_IS_WRITE = dict.fromkeys(_READS.split(), False) | dict.fromkeys(_WRITES.split(), True)
_PROSE = {"query", "subject", "title", "body", "text", "content", "message", "description", "note", "reason"}
_SECRETS = {"password", "passphrase", "secret", "token", "pin", "cvv"}
_HANDOFF = re.compile(r"transfer_?to", re.IGNORECASE)


@lru_cache(4096)
def words(name: str) -> tuple[str, ...]:
    return tuple(word.lower() for word in _WORDS.findall(name))


@lru_cache(4096)
def sounds_like_write(tool: str) -> bool:
    """The first known verb decides. Frameworks name their handoffs `transfer_to_...`."""
    verdict = next((_IS_WRITE[word] for word in words(tool) if word in _IS_WRITE), False)
    return verdict and not (_HANDOFF.match(tool) and {"account", "wallet", "bank"}.isdisjoint(words(tool)))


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
