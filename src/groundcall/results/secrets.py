"""Secrets, known by a field's name or by their form in an error's text.

Whole words of a name count, so `secretary` and `hashtag` are ordinary. A record that somebody else shaped
loses all that may be a secret. Data that the author built loses only what is unmistakably a credential.
"""

import functools
import itertools
import re
from dataclasses import dataclass, field
from typing import Any

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_SECRET_WORD = re.compile(
    r"passwd|pwd|passphrase|passcode|credentials?|hash|hashed|salt|cvv|cvc|ssn|otp|totp|jwt|bearer"
    r"|auth|authorization|cookies?|sessionid"
    # Words are also run together, as in `accesstoken`.
    r"|\w*(?:passwords?|passwordhash|secrets?|token|(?:api|private|access|secret)keys?)"
)
_SECRET_PAIR = re.compile(
    r"(?:api|private|access|signing|encryption|session|master) keys?"
    r"|(?:api|access|refresh|session) tokens|pass (?:word|phrase|code)|security code|connection string"
)
# A model needs these to ask for the next page, or to name what it means.
_HARMLESS_PAIR = re.compile(
    r"\b(?:(?:page|next|continuation|pagination) token|token (?:count|usage|limit)"
    r"|(?:commit|tx|transaction|block|content|file) hash)\b"
)
_CREDENTIAL = re.compile(
    r"(?:.* )?(?:pass ?(?:word|phrase)|passwd|(?:client|api|app|webhook|signing) ?secret"
    r"|(?:api|private|secret|secret access) ?key|(?:access|refresh|bearer) ?token)"
    r"|(?:proxy )?authorization|(?:set |session )?cookies?"
)
_CREDENTIAL_CLUES = ("pass", "secret", "key", "token", "authorization", "cookie")

_HIDDEN = "***"
_URL_USER = re.compile(r"(?<=://)[^\s/?#]*(?=@)")
_QUERY_PARAMETER = re.compile(r"([?&;#]([\w.%\[\]-]{1,64})=)[^&\s'\"#<>]+")
_SECRET_PARAMETER = re.compile(r"(?i)key|sig|pass|appid|.*signature|subscription-key")
_SETTING = re.compile(r"""(?<![\w-])(?P<name>[\w-]{1,64})(?:=["']?|["']: ?["'])""")
_SETTING_VALUE = re.compile(r"""(?<=["'])[^"']+|[^\s"'&,;)]+""")
_TOKEN = re.compile(
    # In "Bearer token is missing", what follows is a word.
    r"(?<=\b[Bb]earer )(?![A-Z]?[a-z]{1,14}\b(?![.~+/=-]\w))[\w.~+/=-]+"
    r"|(?i:(?<=authorization: basic )|(?<=authorization: token )|(?<=api-key: ))\S+|(?i:(?<=cookie: ))\S+=.*"
    r"|\b(?:sk_|rk_live_|rk_test_|whsec_|gh[pousr]_|xox[abp]-)[\w*-]{6,}|\bsk-[\w*-]{16,}"
    r"|\b(?:pi|seti)_[A-Za-z0-9]+_secret_\w+|(?<![\w-])eyJ[\w-]{8,}\.[\w-]+\.[\w-]*"
)


@dataclass(frozen=True, slots=True)
class Revealed:
    """A result, or a value in one, that the model and the ledger are meant to get though it is a credential.

    As in `return {"client_secret": Revealed(intent.client_secret)}`.
    """

    value: Any = field(repr=False)


@functools.lru_cache(4096)
def is_secret(name: str) -> bool:
    """Whether a field of this name is left out. It may be in snake_case, camelCase or Header-Case."""
    words = [word.lower() for word in _WORD.findall(name)]
    if any(_SECRET_PAIR.fullmatch(" ".join(pair)) for pair in itertools.pairwise(words)):
        return True
    others = _HARMLESS_PAIR.sub("", " ".join(words)).split()
    return any(map(_SECRET_WORD.fullmatch, others))


@functools.lru_cache(4096)
def is_credential(name: str) -> bool:
    """Whether a field of this name can hold nothing else. `token` can, and so can `api_key_id`."""
    return _CREDENTIAL.fullmatch(" ".join(_WORD.findall(name)).lower()) is not None


def may_name_credential(text: str) -> bool:
    """A quick test that spares most JSON text from being parsed."""
    return any(map(text.lower().__contains__, _CREDENTIAL_CLUES))


def without_credentials(error: str) -> str:
    """An error's text, with `***` for credentials in its URLs, for tokens, and for `password=...`."""
    error = _URL_USER.sub(_HIDDEN, error)
    error = _QUERY_PARAMETER.sub(_hide_parameter, error)
    return _TOKEN.sub(_HIDDEN, _hide_settings(error))


def _hide_parameter(match: re.Match[str]) -> str:
    lead, name = match.groups()
    return lead + _HIDDEN if is_secret(name) or _SECRET_PARAMETER.fullmatch(name) else match[0]


def _hide_settings(error: str) -> str:
    """As in `password=x`, and in a printed dict of headers."""
    kept, position = [], 0
    for setting in _SETTING.finditer(error):
        if setting.start() < position or not is_credential(setting["name"]):
            continue
        value = _SETTING_VALUE.match(error, setting.end())
        if value is not None:
            kept += [error[position : value.start()], _HIDDEN]
            position = value.end()
    return "".join(kept) + error[position:]
