"""Whether a text mentions a value, however people write it. A different value never counts.

Text and value are brought to one form: unescaped, case-blind, with the digits of every script as 0 to 9.
The value must then stand in the text with nothing that continues it on either side, or be the same number
in other groups. Every pattern here is bounded or possessive, so the cost is linear in the text.
"""

import bisect
import html
import re
import unicodedata
from collections.abc import Iterator
from functools import lru_cache
from urllib.parse import unquote

from groundcall.core.cached import cached_property
from groundcall.core.jsontext import storable
from groundcall.grounding import digit_groups

Span = tuple[int, int]

_EXCERPT = 160

_ESCAPE = re.compile(r"\\\\*+(?:u([0-9a-fA-F]{4})|x([0-9a-fA-F]{2})|([nrt])|([^\w\s]|_))?")
# A value arrives decoded. One that still holds `\'` or `\u00e9` is a bad copy, and no record has it.
_BAD_COPY = re.compile(r"""\\(?:['"]|u[0-9a-fA-F]{4})""")
_ENTITY = re.compile(r"&#?\w{2,8};")
_WHOLE_NUMBER = re.compile(r"(\d++)\.0+")
_NUMERO = re.compile("\u2116|(?<![a-zA-Z])[nN]\\.?\u00ba")
_FOREIGN_DIGIT = re.compile(r"[^\x00-\x7f\D]")
# Each choice opens with a character, so that a search can skip to those.
_DASH = re.compile("\u2012|\u2212|\u2013(?<=\\d\u2013)(?=\\d)")
# Phones and right-to-left pages put these around a number that is copied.
_DIRECTION_MARK = re.compile("[\u061c\u200e\u200f\u202a-\u202e\u2066-\u2069]")
_ENCODED = re.compile(r"%[0-9a-fA-F]{2}")
_LINK = re.compile(r"""(?:[/?]|mailto:|tel:|sms:)[^\s"<>]++""", re.IGNORECASE)
_SPACE_IN_QUERY = re.compile(r"(?<=[^\W_])\+")

# Scripts that put no spaces between words cannot continue a token.
_WORD = re.compile(r"[^\W_\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af]")
# A joiner between two word characters continues one: `ord_1` is not in `ord_1-b`, nor `7` in `7.5`.
_JOINERS = ("-", "_", ".", "@", "+")
_NUMBER_SIGN = re.compile(r"(?<=\bn[or]\.)|(?<=\bn[uú]m\.)|(?<=\btel\.)")
_ZERO_DECIMALS = re.compile(r"\.0++")
_APOSTROPHE_IN_NAME = re.compile(rf"(?<={_WORD.pattern}')")
# In prose, a short number is also part of `1,250` and of `12:30`.
_LATER_PART = re.compile(r"(?<=\d,)\d{3}|(?<=\d:)\d\d")
_EARLIER_PART = re.compile(r"(?:,\d{3}|:\d\d)(?!\d)")
_DIGIT = re.compile(r"\d")
_MORE_GROUPS = re.compile(rf" [a-z]{{0,3}}\d| ?{digit_groups.CURRENCY}")
# Listed, since anything else after a dot may be the rest of a host's name or of the value.
_EXTENSION = (
    r"\.(?:pdf|csv|tsv|txt|json|xml|html?|docx?|xlsx?|pptx?|od[ts]|rtf|eml|png|jpe?g|gif|heic|tiff?|zip)"
)
_REST_OF_FILE_NAME = re.compile(rf"(?:[-_][a-z]{{4,20}}){{0,4}}{_EXTENSION}(?![\w@]|[-.]\w)")
_WORD_IN_FILE_NAME = re.compile(r"(?<=[a-z]{4}[-_])")
# Case is gone by now, so `orderId` must pass while `paid` and `valid` must not.
_ID_FIELD = re.compile(
    r"(?:id(?<!paid)(?<!valid)(?<!\bbid)(?<!\bgrid)s?|number|no(?<![a-z]no)|key(?<![a-z]key))_?"
    r"""["']? ?[:=]\s{0,80}+(\[[^\[\]{}]*+\]|["']?#?\d[\w.:@+-]{0,40}+|(?:- ["']?\d[\w.:-]*+["']?\s*+)++)"""
)


def token(value: object) -> str:
    """A value's name in digests and sets. Empty for a value that can never count as mentioned.

    Ledgers hold digests of these, so the token of a value must never change.
    """
    return _bare(_fold(_unescape(_as_text(value))))


def same_value(value: object) -> str:
    """As `token`, but equal for two spellings of one IBAN or one phone, card or account number."""
    text = Wanted(value).text
    return digit_groups.as_iban(text) or digit_groups.as_number(text, surely=True) or token(value)


def normalize(text: str) -> str:
    """The form in which a text is searched. An encoded link is followed by its decoded form."""
    text = _unescape(text)
    if ("+" in text and "?" in text) or ("%" in text and _ENCODED.search(text)):
        text = _LINK.sub(_with_decoded, text)
    return _fold_further(text)


def mentions(text: str, value: object, *, in_result: bool = False) -> bool:
    """`Passage.find`, for a text that is searched only once."""
    return Passage(text).find(Wanted(value), in_result=in_result) is not None


class Wanted:
    """A value, prepared to be looked for in many texts."""

    __slots__ = ("iban", "is_short", "key", "number", "text")

    def __init__(self, value: object) -> None:
        text = _bare(_fold_further(_unescape(_as_text(value))))
        self.text = text if any(map(str.isalnum, text)) else ""
        """Empty for a value that can never count as mentioned."""
        self.iban = digit_groups.as_iban(text)
        self.number = digit_groups.as_number(text)
        self.key = self.iban or self.number or self.text
        """Equal for all of its spellings."""
        self.is_short = len(text) <= 3 and text.isdecimal()

    @property
    def keys(self) -> tuple[str, ...]:
        """The keys that mention it. A `+` may be left out but not added, which would invent a country."""
        return (self.key, f"+{self.key}") if self.number.isdecimal() else (self.key,)


class Passage:
    """A text, prepared to be searched for many values."""

    def __init__(self, written: str) -> None:
        self.written = written
        self.text = normalize(written)

    def find(self, wanted: Wanted, *, in_result: bool = False) -> Span | None:
        """Where the value stands in `text`.

        A result is full of small numbers, so with `in_result` one counts only as the value of an id field.
        """
        if wanted.text and wanted.text in self.text:
            if wanted.is_short and in_result:
                return self._in_id_field(wanted.text)
            if span := self._as_written(wanted.text):
                return span
        if wanted.iban and wanted.iban in self.squeezed:
            return self._iban(wanted.iban)
        # The end alone, since `(0)` may stand after a country code.
        if wanted.number and wanted.number[-digit_groups.FEWEST_DIGITS :] in self.squeezed:
            return self._number(wanted)
        return None

    def excerpt(self, span: Span) -> str:
        """The words around what `find` found, as they were written, on one line."""
        start, end = self._place(span[0]), self._place(span[1])
        margin = max(20, (_EXCERPT - (end - start)) // 2)
        start, end = max(0, start - margin), min(end, start + 2 * _EXCERPT) + margin
        words = " ".join(self.written[start:end].split())
        return storable(("…" if start else "") + words + ("…" if end < len(self.written) else ""))

    @cached_property
    def squeezed(self) -> str:
        """The text without the separators of numbers."""
        return digit_groups.squeeze(self.text)

    @cached_property
    def numbers(self) -> dict[str, Span]:
        """Its long numbers, by their `Wanted.key`."""
        return {each.number: (each.start, each.end) for each in reversed(self._grouped)}

    @cached_property
    def _grouped(self) -> list[digit_groups.Grouped]:
        return digit_groups.grouped_numbers(self.text)

    def _as_written(self, value: str) -> Span | None:
        for span in _occurrences(self.text, value):
            is_free = _stands_free(self.text, span) or _is_in_file_name(self.text, span)
            if is_free and not _is_part_of_amount(self.text, span) and not self._is_among_groups(span):
                return span
        return None

    def _in_id_field(self, value: str) -> Span | None:
        for field in _ID_FIELD.finditer(self.text):
            for start, end in _occurrences(field[1], value):
                if _stands_free(field[1], (start, end)):
                    return field.start(1) + start, field.start(1) + end
        return None

    def _is_among_groups(self, span: Span) -> bool:
        """Whether it is only a part of a number that is written in groups."""
        start, end = span
        if not _DIGIT.search(self.text[max(0, start - 3) : start] + self.text[end : end + 3]):
            return False
        after = bisect.bisect_right(self._grouped, (start, len(self.text) + 1))
        if not after:
            return False
        around = self._grouped[after - 1]
        if end > around.end:
            return False
        return bool(
            _DIGIT.search(self.text, around.start, start) or _DIGIT.search(self.text, end, around.end)
        )

    def _number(self, wanted: Wanted) -> Span | None:
        for key in wanted.keys:
            span = self.numbers.get(key)
            # Unlike a plus, two zeros may be digits of an account's number, so they cannot be left out.
            if span and (key == wanted.key or "+" in self.text[span[0] : span[1]]):
                return span
        return None

    def _iban(self, iban: str) -> Span | None:
        # Right check digits show where it ends. Without them, digits that follow may be groups that it lacks.
        adds_up = digit_groups.iban_adds_up(iban)
        groups = iban if adds_up else digit_groups.fours(iban)
        for match in re.finditer(r"[ \n.-]{0,2}".join(groups), self.text):
            is_complete = adds_up or match[0] == iban or not _MORE_GROUPS.match(self.text, match.end())
            if is_complete and _stands_free(self.text, match.span()):
                return match.span()
        return None

    def _place(self, at: int) -> int:
        """About where a place in `text` is in `written`. Each step halves what is left, so this is linear."""
        low, high = 0, len(self.written)
        while high - low > 8:
            middle = (low + high) // 2
            # A cut at a space leaves links and escapes whole.
            middle = self.written.rfind(" ", (low + middle) // 2, middle) + 1 or middle
            size = len(normalize(self.written[low:middle]))
            if size <= at:
                low, at = middle, at - size
            else:
                high = middle
        return min(low + at, high)


def _as_text(value: object) -> str:
    if value is None or isinstance(value, bool):
        return ""
    text = str(value)
    return "" if "\\" in text and _BAD_COPY.search(text) else text


def _unescape(text: str) -> str:
    if "\\" in text:
        text = _ESCAPE.sub(_unescaped, text)
        if not text.isascii():  # JSON escapes an emoji as two halves, which this joins.
            text = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    if "&" in text:
        text = _ENTITY.sub(lambda match: html.unescape(match[0]), text)
    return text


def _unescaped(match: re.Match[str]) -> str:
    wide, narrow, blank, mark = match.groups()
    if code := wide or narrow:
        return chr(int(code, 16))
    return " " if blank else mark or "\\"


def _fold(text: str) -> str:
    """Part of `token`, so it must not change. New rules go into `_fold_further`."""
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text).replace("\u2019", "'").replace("\u2010", "-")
    return text.casefold()


def _fold_further(text: str) -> str:
    if text.isascii():
        return text.lower()
    text = _DIRECTION_MARK.sub("", text)
    # A number sign goes first, since folding would make it the letters "no".
    if "\u2116" in text or "\u00ba" in text:
        text = _NUMERO.sub("#", text)
    return _DASH.sub("-", _FOREIGN_DIGIT.sub(lambda digit: str(int(digit[0])), _fold(text)))


def _bare(text: str) -> str:
    text = text.strip().removeprefix("#")
    whole = _WHOLE_NUMBER.fullmatch(text) if text.endswith("0") else None
    return whole[1] if whole else text


def _with_decoded(match: re.Match[str]) -> str:
    link = match[0]
    path, mark, query = link.partition("?")
    if "@" not in unquote(query):  # In an address, a plus is a plus.
        query = _SPACE_IN_QUERY.sub(" ", query)
    decoded = unquote(path + mark + query)
    return link if decoded == link else f"{link} {decoded}"


def _occurrences(text: str, value: str) -> Iterator[Span]:
    start = text.find(value)
    while start >= 0:
        yield start, start + len(value)
        start = text.find(value, start + len(value))


def _stands_free(text: str, span: Span) -> bool:
    start, end = span
    value = text[start:end]
    if value.isdecimal() and (zeros := _ZERO_DECIMALS.match(text, end)):
        end = zeros.end()
    if _continues(text[end : end + 4], value) or (text.startswith("%", end) and _ENCODED.match(text, end)):
        return False
    return _starts_free(text, start, value)


def _starts_free(text: str, start: int, value: str) -> bool:
    if start and _ENCODED.match(text, start - 1):
        return False
    if "@" in value and _APOSTROPHE_IN_NAME.match(text, start):
        return False
    if not _continues(text[max(0, start - 4) : start][::-1], value):
        return True
    return "@" not in value and bool(_NUMBER_SIGN.match(text, start) and _DIGIT.search(value))


def _continues(outward: str, value: str) -> bool:
    """Whether the characters beside a value, nearest first, make it part of something longer."""
    joiner = outward[0] if outward.startswith(_JOINERS) else ""
    beside = outward.removeprefix(joiner)
    if not _WORD.match(beside):
        return False
    script = _script(beside[0])
    if script in ("", "LATIN") or script in map(_script, value):
        return True
    if beside[0].islower():  # Codes are made of Greek and Cyrillic letters too, so it takes a word.
        return bool(joiner) or len(beside) < 3 or not beside[:3].isalpha()
    return bool(joiner) and (joiner != "-" or "@" in value)  # Hebrew joins its prefixes by a hyphen.


@lru_cache(1024)
def _script(character: str) -> str:
    return unicodedata.name(character, "").partition(" ")[0] if character.isalpha() else ""


def _is_part_of_amount(text: str, span: Span) -> bool:
    start, end = span
    is_short = end - start <= 3 and text[start:end].isdecimal()
    return is_short and bool(_LATER_PART.match(text, start) or _EARLIER_PART.match(text, end))


def _is_in_file_name(text: str, span: Span) -> bool:
    """As in `invoice_INV-1001.pdf`. The rest must be words: `b` or `2` may be more of the value."""
    start, end = span
    value = text[start:end]
    if not _REST_OF_FILE_NAME.match(text, end) or len(value) < 4:
        return False
    if "." in value or "@" in value or not _DIGIT.search(value):
        return False
    is_set_apart = text.endswith("_", 0, start) and "-" in value and "_" not in value
    return is_set_apart or bool(_WORD_IN_FILE_NAME.match(text, start)) or _starts_free(text, start, value)
