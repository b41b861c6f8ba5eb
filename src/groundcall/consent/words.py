"""Cutting a text into words and marks, in the one form that replies, questions and the lexicon share."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

COMMA, STOP, QUESTION_MARK = ",", ".", "?"
MARKS = frozenset({COMMA, STOP, QUESTION_MARK})

_SAME_MARK = {
    **dict.fromkeys(",;:()[]-\u2013\u2014\u3001\u060c~\u301c", COMMA),
    **dict.fromkeys(".!\n\u3002\u0964\u00a1", STOP),
    **dict.fromkeys("?\u061f", QUESTION_MARK),
}
_IGNORED = re.compile(
    "['`\u2018\u2019\u02bc"  # Apostrophes, which people leave out as often as not.
    "\ufe0e\ufe0f\U0001f3fb-\U0001f3ff"  # An emoji's style and skin tone.
    "\u200b-\u200f\ufeff"  # Invisible joiners and marks of direction.
    "\u05b0-\u05c7\u0640\u064b-\u0652"  # Hebrew and Arabic vowel signs, which are optional.
    "\u0307]"  # The dot that a Turkish capital I leaves behind in lower case.
)
# Quotation marks, emphasis, and what joins the parts of a name such as `cancel_order` or `go-ahead`.
_AS_SPACE = re.compile(r'["\u201c\u201d\u201e\u00ab\u00bb\u300c\u300d\u00bf*_]|(?<=\w)-(?=\w)')
# Greek asks with a semicolon.
_GREEK_QUESTION = re.compile(r"(?<=[\u0370-\u03ff]) ?;")
# Thai, Japanese and Chinese put no spaces between words, so each character counts as one.
_UNSPACED = r"\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff"
_LETTER = rf"(?:[^\W\d{_UNSPACED}]|[\u0300-\u036f\u0900-\u0963])"
_WORD = re.compile(
    rf"""
      (?P<number> -?\d++ (?:,\d{{3}}(?!\d))*+ (?:[.:]\d++)*+ ) (?P<suffix> (?:st|nd|rd|th|k)\b )?
    | {_LETTER}++
    | \.\.++ | ~~ | [:;]-?[()/]   # Trailing off, striking out and faces say something, unlike other marks.
    | \S | \n
    """,
    re.VERBOSE,
)


@dataclass(frozen=True, slots=True)
class Sentence:
    words: tuple[str, ...]
    """With its commas, and without the mark that ends it."""
    asks: bool


def words_of(text: str) -> list[str]:
    """Words, numbers, symbols and `MARKS`, in lower case. `$1,200.00` is `$` and `1200`."""
    text = unicodedata.normalize("NFKC", text).casefold().replace("\u0131", "i")
    text = _GREEK_QUESTION.sub("?", _AS_SPACE.sub(" ", _IGNORED.sub("", text)))
    return [_plain(match) for match in _WORD.finditer(text)]


def _plain(match: re.Match[str]) -> str:
    if not match["number"]:
        return _SAME_MARK.get(match[0], match[0])
    digits = "".join(str(unicodedata.decimal(char, char)) for char in match["number"] if char != ",")
    return digits.removesuffix(".00").removesuffix(".0") + (match["suffix"] or "")


def is_number(word: str) -> bool:
    return word.lstrip("-")[:1].isdecimal()


def is_plain_word(word: str) -> bool:
    """Whether it is spelt as an English word could be."""
    return word.isascii() and word.isalpha()


def sentences_of(words: Iterable[str]) -> Iterator[Sentence]:
    """A sentence asks if any of the marks that end it is a question mark, as in "yes!?"."""
    current: list[str] = []
    ending: set[str] = set()
    for word in words:
        if word in (STOP, QUESTION_MARK):
            ending.add(word)
            continue
        if ending:
            yield Sentence(tuple(current), asks=QUESTION_MARK in ending)
            current, ending = [], set()
        current.append(word)
    yield Sentence(tuple(current), asks=QUESTION_MARK in ending)
