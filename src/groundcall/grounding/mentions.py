"""Whether a text mentions a value: as a whole token, case-blind, unescaped, with 7.0 equal to 7.

Every pattern here is bounded or possessive, so the cost is linear in the text.
"""

import html
import re
import unicodedata

_ESCAPE = re.compile(r"\\\\*+(?:u([0-9a-fA-F]{4})|x([0-9a-fA-F]{2})|([nrt])|([^\w\s]|_))?")
# A value arrives decoded. One that still holds `\'` or `\u00e9` is a bad copy, and no record has it.
_BAD_COPY = re.compile(r"""\\(?:['"]|u[0-9a-fA-F]{4})""")
_ENTITY = re.compile(r"&#?\w{2,8};")
_WHOLE_NUMBER = re.compile(r"(\d++)\.0+")
_IBAN = re.compile(r"[a-z]{2}\d{2}[a-z0-9]{11,30}")

# Scripts that put no spaces between words cannot continue a token.
_WORD = r"[^\W_\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af]"
# A joiner between two word characters continues one: `ord_1` is not in `ord_1-b`, nor `7` in `7.5`.
_START = rf"(?<!{_WORD})(?<!{_WORD}[-_.@+])"
_END = rf"(?!{_WORD}|[-_.@+]{_WORD})"
_NUMBER_END = rf"(?:\.0++)?+{_END}"
_TEXT_EDGES = re.compile(_START), re.compile(_END)
_EMAIL_EDGES = re.compile(rf"{_START}(?<!{_WORD}')"), _TEXT_EDGES[1]
_NUMBER_EDGES = _TEXT_EDGES[0], re.compile(_NUMBER_END)
_LAST_GROUP_EDGES = _TEXT_EDGES[0], re.compile(rf"(?! [a-z]{{0,3}}\d){_END}")
# In prose, a short number is also part of `1,250` and of `12:30`.
_SHORT_EDGES = (
    re.compile(rf"{_START}(?!(?<=\d,)\d{{3}}|(?<=\d:)\d\d)"),
    re.compile(rf"(?!(?:,\d{{3}}|:\d\d)(?!\d)){_NUMBER_END}"),
)
# Case is gone by now, so `orderId` must pass while `paid` and `valid` must not.
_ID_FIELD = re.compile(
    r"(?:id(?<!paid)(?<!valid)(?<!\bbid)(?<!\bgrid)s?|number|no(?<![a-z]no)|key(?<![a-z]key))_?"
    r"""["']? ?[:=]\s{0,80}+(\[[^\[\]{}]*+\]|["']?#?\d[\w.:@+-]{0,40}+|(?:- ["']?\d[\w.:-]*+["']?\s*+)++)"""
)


def normalize(text: str) -> str:
    """The form in which texts and values are compared."""
    if "\\" in text:
        text = _ESCAPE.sub(_unescape, text)
        if not text.isascii():  # JSON escapes an emoji as two halves, which this joins.
            text = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    if "&" in text:
        text = _ENTITY.sub(lambda match: html.unescape(match[0]), text)
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text).replace("\u2019", "'").replace("\u2010", "-")
    return text.casefold()


def _unescape(match: re.Match[str]) -> str:
    wide, narrow, blank, mark = match.groups()
    if code := wide or narrow:
        return chr(int(code, 16))
    return " " if blank else mark or "\\"


def token(value: object) -> str:
    """What to look for. Empty for a value that can never count as mentioned."""
    if value is None or isinstance(value, bool):
        return ""
    text = str(value)
    if "\\" in text and _BAD_COPY.search(text):
        return ""
    text = normalize(text).strip().removeprefix("#")
    whole = _WHOLE_NUMBER.fullmatch(text) if text.endswith("0") else None
    return whole[1] if whole else text


def mentions(text: str, wanted: str, *, in_result: bool = False) -> bool:
    """`text` is normalized and `wanted` is a token.

    A result is full of small numbers, so one counts there only as the value of an id field.
    """
    if wanted not in text:
        return len(wanted) >= 15 and bool(_IBAN.fullmatch(wanted)) and _occurs_in_groups(text, wanted)
    if not wanted.isdecimal():
        edges = _EMAIL_EDGES if "@" in wanted else _TEXT_EDGES
        return any(map(str.isalnum, wanted)) and _occurs(text, wanted, *edges)
    if len(wanted) > 3:
        return _occurs(text, wanted, *_NUMBER_EDGES)
    if not in_result:
        return _occurs(text, wanted, *_SHORT_EDGES)
    return any(_occurs(field[1], wanted, *_NUMBER_EDGES) for field in _ID_FIELD.finditer(text))


def _occurs_in_groups(text: str, iban: str) -> bool:
    """People write an IBAN in groups of four, and a bank's API takes it without the spaces."""
    grouped = " ".join(iban[at : at + 4] for at in range(0, len(iban), 4))
    adds_up = int("".join(str(int(mark, 36)) for mark in iban[4:] + iban[:4])) % 97 == 1
    # Digits after it are an amount if its checksum is right, and else may be the groups that it lacks.
    return _occurs(text, grouped, *(_TEXT_EDGES if adds_up else _LAST_GROUP_EDGES))


def _occurs(text: str, wanted: str, starts: re.Pattern[str], ends: re.Pattern[str]) -> bool:
    start = text.find(wanted)
    while start >= 0:
        end = start + len(wanted)
        if starts.match(text, start) and ends.match(text, end):
            return True
        start = text.find(wanted, end)
    return False
