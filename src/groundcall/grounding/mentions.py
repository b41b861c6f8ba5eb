"""Whether a text mentions a value: as a whole token, case-blind, unescaped, with 7.0 equal to 7."""

import html
import re
import unicodedata
from collections.abc import Callable

_ESCAPE = re.compile(r"\\+(?:u([0-9a-fA-F]{4})|([nrt])|([^\w\s]|_))")
_ENTITY = re.compile(r"&#?\w{2,8};")
_WHOLE_NUMBER = re.compile(r"(\d+)\.0+")
_IBAN = re.compile(r"[a-z]{2}\d{2}[a-z0-9]{11,30}")
_SHORT_NUMBER = re.compile(r"\d{1,3}")

# Scripts that put no spaces between words cannot continue a token.
_WORD = r"[^\W_\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af]"
# A joiner between two word characters continues one: `ord_1` is not in `ord_1-b`, nor `7` in `7.5`.
_CONTINUED_FROM = re.compile(rf"(?<={_WORD})|(?<={_WORD}[-_.@+])|(?<=\d[,:])(?=\d\d\d?(?!\d))")
_CONTINUED_BY = re.compile(rf"{_WORD}|[-_.@+]{_WORD}|(?<=\d)(?:,\d{{3}}|:\d\d)(?!\d)")
_ZERO_FRACTION = re.compile(r"(?<=\d)\.0+(?!\d)")
_ID_FIELD = r"(?:\b|_|(?<=[a-z]))(?:ids?|number|no|key)_?[\"']?\s*[:=]\s*(?:\[[^\]]{0,2000}?)?[\"']?$"
_AFTER_ID_FIELD = re.compile(_ID_FIELD)


def normalize(text: str) -> str:
    """The form in which texts and values are compared."""
    if "\\" in text:
        text = _ESCAPE.sub(_unescape, text)
    if "&" in text:
        text = _ENTITY.sub(lambda match: html.unescape(match[0]), text)
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text)
    return text.casefold()


def _unescape(match: re.Match[str]) -> str:
    code, blank, mark = match.groups()
    return chr(int(code, 16)) if code else " " if blank else mark


def token(value: object) -> str:
    """What to look for. Empty for a value that can never count as mentioned."""
    if value is None or isinstance(value, bool):
        return ""
    text = normalize(str(value)).strip().removeprefix("#")
    whole = _WHOLE_NUMBER.fullmatch(text)
    return whole[1] if whole else text


def mentions(text: str, wanted: str, *, in_result: bool = False) -> bool:
    """`text` is normalized and `wanted` is a token.

    A result is full of small numbers, so one counts there only as the value of an id field.
    """
    if not wanted:
        return False
    if in_result and _SHORT_NUMBER.fullmatch(wanted):
        return _occurs(text, wanted, lambda at: _is_id_value(text, at))
    if _occurs(text, wanted):
        return True
    # People write an IBAN in groups of four, and a bank's API takes it without the spaces.
    if wanted[:4] in text and _IBAN.fullmatch(wanted):
        return _occurs(text, " ".join(wanted[at : at + 4] for at in range(0, len(wanted), 4)))
    return False


def _occurs(text: str, wanted: str, accept: Callable[[int], bool] | None = None) -> bool:
    start = text.find(wanted)
    while start >= 0:
        end = start + len(wanted)
        if fraction := _ZERO_FRACTION.match(text, end):
            end = fraction.end()
        whole = not _CONTINUED_FROM.match(text, start) and not _CONTINUED_BY.match(text, end)
        if whole and (accept is None or accept(start)):
            return True
        start = text.find(wanted, start + 1)
    return False


def _is_id_value(text: str, start: int) -> bool:
    return _AFTER_ID_FIELD.search(text, max(0, start - 400), start) is not None
