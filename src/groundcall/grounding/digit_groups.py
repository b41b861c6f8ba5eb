"""Numbers that people write in groups: phone, card and account numbers, and IBANs.

`415 555 0123` is one number and `1001 1002` is two, and only shape and context tell them apart. Groups are
joined only on a sign that they belong together. All texts here are normalized, and every pattern is bounded
or possessive, so the cost is linear.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

FEWEST_DIGITS = 6
"""A sort code has six. Anything shorter is compared as it is written."""
CURRENCY = r"(?:[$€£¥%]|(?:usd|eur|gbp|chf|euros?|dollars?|pounds?)\b)"

_MOST_DIGITS = 26
_DAY = r"(?:0?[1-9]|[12]\d|3[01])"
_DATE_OR_AMOUNT = "|".join(
    [
        rf"(?:19|20)\d\d[-./ ](?:0?[1-9]|1[0-2])[-./ ]{_DAY}(?:-\d++)*+",
        rf"(?<!sort code )(?<!sort code: ){_DAY}[-./]{_DAY}[-./](?:19|20)?\d\d",
        r"\d\d?(?::\d\d){1,2}",
        r"\d{1,3}(?:,\d{3}){1,6}(?:\.\d++)?|\d{1,3},\d\d|\d++\.\d++",
        r"\d{1,3}(?:\.\d{1,3}){2,3}",  # Also a version, and a network address.
        rf"(?<=[$€£¥])\d++|\d{{1,3}}(?= ?{CURRENCY})",
    ]
)
_IBAN_IN_FOURS = r"[a-z]{2}\d\d [a-z\d]{4}(?: (?=[a-z]{0,3}\d)[a-z\d]{4}){2,6}(?: \d{1,3})?"
# Digits with no space among them. A slash belongs only after an area code, since paths have slashes too.
_DIGITS = r"(?:(?<!/)0\d{2,4}/)?(?:\(\+?\d{1,5}\)|\+?\d++)(?:[-.]?(?:\(\d{1,5}\)|\d++)){0,12}+"
_PIECE = re.compile(
    r"(?:(?<![a-z\d_%])(?<![a-z\d][-.@+])|(?<=\btel\.)|(?<=\bn[or]\.))"
    rf"(?:(?P<iban>{_IBAN_IN_FOURS})|{_DATE_OR_AMOUNT}|(?P<digits>{_DIGITS}))"
    r"(?![a-z\d_]|[-.@+][a-z\d])"
)
_GAPS = (" ", "  ", " - ", " / ")
_NOT_A_DIGIT = re.compile(r"\D")
_GROUP = re.compile(r"\d+")
_NUMBER_LIKE = re.compile(r"[+(\d][\d ()./+-]{4,60}\d")
_INTERNATIONAL = re.compile(r"00(?=[1-9]\d{8,14}$)")
_IBAN = re.compile(r"[a-z]{2}\d\d[a-z\d]{11,30}", re.ASCII)
_SEPARATORS = str.maketrans("", "", " \n()./-")

# Shapes that are one number wherever they stand, if they have so many digits.
_SURE_SHAPES = (
    (re.compile(r"\(?\+.*"), range(7, 16)),
    (re.compile(r"\(?00[1-9].*"), range(11, 18)),
    (re.compile(r"(?:\d ?)?\(\d{2,5}\).*"), range(8, 13)),
    (re.compile(r"\d++(?:[-.]\d++){2,}"), range(FEWEST_DIGITS, _MOST_DIGITS + 1)),
)
# Shapes that are one number unless a plural, as in "orders", says that a list follows.
_USUAL_SHAPES = (
    (re.compile(r"0[1-9]\d{0,3}\D.*"), range(9, 13)),
    (re.compile(r"(?:1 )?\d{3}\D{1,3}\d{3,4}\D{1,3}\d{4}"), range(10, 12)),
)
_FILLER = r"(?:[\W_]{1,4}(?:number|num|no|nr|is|me|us|him|her|them|at|on|to|s))*+[\W_]{0,6}$"
# Words after which any groups are one number, if it has so many digits.
_LABELS = (
    (r"(?:tele|cell)?phone|tel|tel[eé]fono?|téléphone|mobile|cell|fax|call|text|sms|whatsapp", range(7, 13)),
    (r"account|acct|a/c|konto|kontonummer|compte|cuenta|conta|conto|card|routing|code", range(6, 20)),
    (r"number", range(8, 20)),
)
_LABELLED = [(re.compile(rf"(?<![a-z])(?:{words}){_FILLER}"), digits) for words, digits in _LABELS]
_PLURAL = re.compile(r"(?:\bids|[a-z]{3}(?<![isu])s)\W{1,4}$")


class Grouped(NamedTuple):
    """Where a number stands in a text."""

    start: int
    end: int
    number: str
    """Its digits, after a `+` if it has a country code. Empty for an IBAN, which is looked for by name."""


def squeeze(text: str) -> str:
    """Without separators. A number that is not in this is not in the text, however it is grouped."""
    return text.translate(_SEPARATORS)


def grouped_numbers(text: str) -> list[Grouped]:
    """Each number of the text, in order. Dates, times and amounts are left out."""
    found = []
    for pieces in _runs(text):
        start, end = pieces[0].start(), pieces[-1].end()
        if pieces[0]["iban"]:
            found.append(Grouped(start, end, ""))
        elif _is_one_number(
            text[start:end], before=text[max(0, start - 40) : start], after=text[end : end + 1]
        ):
            found.append(Grouped(start, end, _compact(text[start:end])))
        else:
            alone = (piece for piece in pieces if _is_one_number(piece[0], before="", after=" "))
            found += [Grouped(*piece.span(), _compact(piece[0])) for piece in alone]
    return found


def as_number(value: str, *, surely: bool = False) -> str:
    """A value as `Grouped.number` would have it, or "" if it is no such number.

    An argument is one value, so its groups need no sign that they belong together. `surely` asks for one.
    """
    if value.isdecimal():
        return _compact(value) if len(value) >= FEWEST_DIGITS else ""
    if not _NUMBER_LIKE.fullmatch(value) or _count(value) < FEWEST_DIGITS:
        return ""
    if surely:
        return next((each.number for each in grouped_numbers(value) if each[:2] == (0, len(value))), "")
    runs = list(_runs(value))
    is_whole = len(runs) == 1 and (runs[0][0].start(), runs[0][-1].end()) == (0, len(value))
    return _compact(value) if is_whole else ""


def as_iban(value: str) -> str:
    """A value without its separators if it is an IBAN, else ""."""
    if not 15 <= len(value) <= 50 or not value[2:4].isdecimal():
        return ""
    iban = squeeze(value)
    if not _IBAN.fullmatch(iban):
        return ""
    return iban if value in (iban, " ".join(fours(iban))) or iban_adds_up(iban) else ""


def fours(iban: str) -> list[str]:
    """The groups in which an IBAN is printed."""
    return [iban[at : at + 4] for at in range(0, len(iban), 4)]


def iban_adds_up(iban: str) -> bool:
    """Whether its check digits are right."""
    return int("".join(str(int(mark, 36)) for mark in iban[4:] + iban[:4])) % 97 == 1


def _runs(text: str) -> Iterator[list[re.Match[str]]]:
    """Neighbouring pieces that could be one number."""
    run: list[re.Match[str]] = []
    for piece in _PIECE.finditer(text):
        if run and not (piece["digits"] and _goes_on(text, run, piece)):
            yield from _without_count(run)
            run = []
        if piece["digits"]:
            run.append(piece)
        elif piece["iban"]:
            yield [piece]
    if run:
        yield from _without_count(run)


def _goes_on(text: str, run: list[re.Match[str]], piece: re.Match[str]) -> bool:
    if text[run[-1].end() : piece.start()] not in _GAPS or "+" in piece[0] or len(run) > _MOST_DIGITS:
        return False
    so_far = text[run[0].start() : run[-1].end()]
    digits = _count(so_far)
    if _count(run[-1][0]) >= 7 or (so_far.startswith("+1") and digits >= 11):
        return False
    if _count(piece[0]) >= 7 or piece[0].startswith("("):
        # Only a country or an area code comes before what could be a whole number by itself.
        return digits <= 6 and (so_far[0] in "+(0" or so_far == "1" or _count(piece[0]) == 7 == digits + 4)
    return True


def _without_count(run: list[re.Match[str]]) -> list[list[re.Match[str]]]:
    """The last digit of `415 555 0123 2 times` is a number of its own."""
    return [run[:-1]] if len(run) > 1 and _count(run[-1][0]) == 1 else [run]


def _is_one_number(written: str, *, before: str, after: str) -> bool:
    digits = _count(written)
    if not FEWEST_DIGITS <= digits <= _MOST_DIGITS:
        return False
    if written.isdecimal() or _has_shape(written, digits, _SURE_SHAPES):
        return True
    if any(digits in lengths and label.search(before) for label, lengths in _LABELLED):
        return True
    if _PLURAL.search(before):
        return False
    stands_alone = before[-1:] in "\"'" and after in "\"'"
    if stands_alone and digits >= 8 and len(_GROUP.findall(written)) >= 3:
        return True
    return _has_shape(written, digits, _USUAL_SHAPES) or _is_card(written)


def _has_shape(written: str, digits: int, shapes: tuple[tuple[re.Pattern[str], range], ...]) -> bool:
    return any(digits in lengths and shape.fullmatch(written) for shape, lengths in shapes)


def _is_card(written: str) -> bool:
    """By its length, its first group of four and Luhn's check digit."""
    digits = [int(digit) for digit in reversed(_NOT_A_DIGIT.sub("", written))]
    total = sum(digits[::2]) + sum(sum(divmod(2 * digit, 10)) for digit in digits[1::2])
    return 14 <= len(digits) <= 19 and written.find(" ") == 4 and total % 10 == 0


def _count(written: str) -> int:
    return sum(map(str.isdecimal, written))


def _compact(written: str) -> str:
    if written.lstrip("(").startswith(("+", "00")):
        written = written.replace("(0)", "")  # As in +44 (0)20, where it is dialled only from inside.
    digits = _NOT_A_DIGIT.sub("", written)
    if "+" in written:
        return f"+{digits}"
    return f"+{digits[2:]}" if _INTERNATIONAL.match(digits) else digits
