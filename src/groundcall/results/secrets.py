"""Which fields are named like secrets. Whole words count, so `secretary` and `hashtag` are ordinary."""

import functools
import itertools
import re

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


@functools.lru_cache(4096)
def is_secret(name: str) -> bool:
    """Whether a field of this name is left out. It may be in snake_case, camelCase or Header-Case."""
    words = [word.lower() for word in _WORD.findall(name)]
    if any(_SECRET_PAIR.fullmatch(" ".join(pair)) for pair in itertools.pairwise(words)):
        return True
    others = _HARMLESS_PAIR.sub("", " ".join(words)).split()
    return any(map(_SECRET_WORD.fullmatch, others))
