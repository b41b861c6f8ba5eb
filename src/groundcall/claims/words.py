"""A sentence as the rules see it: its plain text, its words, its keys and its amounts."""

from decimal import Decimal

from groundcall.claims import english
from groundcall.claims.patterns import Pattern
from groundcall.claims.verbs import SAME_THING

WORD = Pattern(r"[\w']+")
_NAME_PART = Pattern(r"[A-Z]+s?(?![a-z])|[A-Z]?[a-z]+")
_UNDERSCORES = Pattern(r"(?<!\w)_+|(?<!_)_++(?!\w)")
_MARKUP = Pattern(r"</?\w+>")
_TOKEN = Pattern(r"[$\u20ac\u00a3#]?\w[\w@.-]*+")
_NUMBERED = Pattern(r"([A-Za-z_-]*+)(\d++)")
_NUMBER = r"\d{1,12}(?:[.,]\d{1,3}){0,5}"
_ANY_NUMBER = Pattern(rf"(?<![\w.,]){_NUMBER}")
_AMOUNT = Pattern(
    rf"""(?:[$\u20ac\u00a3\u00a5]|\b(?i:usd|eur|gbp)) ?({_NUMBER})
    |(?<![\w.,])({_NUMBER}) ?(?:[\u20ac\u5143\u5186]|(?i:usd|eur|gbp|dollars|euros?|pounds)\b)"""
)


def plain(sentence: str) -> str:
    """Without emphasis or a list's mark, and with one kind of space and of quote."""
    if mark := english.LIST_MARK.regex.match(sentence):
        sentence = sentence[mark.end() :]
    if not sentence.isascii():
        sentence = sentence.replace("\u2019", "'").replace("\u201c", '"').replace("\u201d", '"')
    if "_" in sentence:
        sentence = _UNDERSCORES.regex.sub("", sentence)
    # A reply in JSON has its line breaks escaped.
    return " ".join(sentence.replace("\\n", "; ").replace("*", "").replace("`", "").split())


def words_of(text: str) -> list[str]:
    """In the case that `text` has them."""
    return WORD.regex.findall(text)


def content_words(lowered: str) -> list[str]:
    """The words that say what a text is about."""
    return [word for word in words_of(lowered) if word not in english.VAGUE]


def words_of_name(name: str) -> list[str]:
    """Of a tool's name in any style, in lower case."""
    return [word.lower() for word in _NAME_PART.regex.findall(name)]


def noun(word: str) -> str:
    """One spelling for a thing, in the singular or the plural."""
    singular = word.removesuffix("es") if word.endswith("sses") else word
    if not singular.endswith("ss"):
        singular = singular.removesuffix("s")
    return SAME_THING.get(singular, singular)


def is_english(sentence: str) -> bool:
    """Whether enough of its words are English for certain. Names and numbers say nothing either way."""
    known = unknown = capitalized = 0
    for word in words_of(_MARKUP.regex.sub("", sentence)):
        lowered = word.lower()
        if lowered in english.COMMON or (len(word) > 6 and lowered.endswith(english.ENDINGS)):
            known += 1
        elif not word.isascii() and not word.istitle():
            unknown += 3
        elif word.isalpha() and not word.islower():
            capitalized += 1
        elif word.isalpha() and len(word) > 2:
            unknown += 1
    if known or unknown:
        return known * 3 >= unknown
    # "Desk Lamp: $20" is data in any language. "Tamam!" is a sentence in some other.
    return not capitalized or ((":" in sentence[:-1] or "," in sentence) and sentence[-1] not in ".!")


def keys_in(text: str) -> dict[str, str]:
    """The identifiers, in lower case, each with its shape. Keys of one shape name records of one sort."""
    keys = {}
    for token in _TOKEN.regex.findall(text):
        key = token.rstrip(".-").removeprefix("#")
        if shape := _shape(key, has_number_sign=token[0] == "#"):
            keys[key.lower()] = shape
    return keys


def _shape(key: str, *, has_number_sign: bool) -> str | None:
    if key.isalpha():
        return f"code of {len(key)}" if key.isupper() and len(key) >= 6 else None
    if "@" in key:
        return "address"
    if numbered := _NUMBERED.regex.fullmatch(key):
        prefix, digits = numbered.groups()
        if prefix:
            return prefix.lower()
        return f"number of {len(digits)}" if has_number_sign or len(digits) >= 4 else None
    if "_" in key:
        return key.partition("_")[0].lower() + "_"
    return f"code of {len(key)}" if key.isalnum() and key.isupper() and len(key) >= 5 else None


def amounts_in(text: str) -> set[Decimal]:
    """The numbers that stand beside a currency."""
    return {_decimal(before or after) for before, after in _AMOUNT.regex.findall(text)}


def numbers_in(text: str) -> set[Decimal]:
    """With or without a currency."""
    return {_decimal(number) for number in _ANY_NUMBER.regex.findall(text)}


def _decimal(number: str) -> Decimal:
    """A last group of three digits is thousands, so 1,200.50 and 1.200,50 are the same."""
    *groups, last = number.replace(",", ".").split(".")
    if not groups or len(last) == 3:
        return Decimal("".join(groups) + last)
    return Decimal("".join(groups) + "." + last)
