"""Turning names, descriptions and requests into terms that can be matched."""

import re
import unicodedata

_JOINTS = re.compile(r"[_.\-]+|(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
_UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"  # Thai, Japanese, Chinese, Korean
_CODE = re.compile(r"`?\w+(?:[.\-]\w+)*")
_WORD = re.compile(rf"[^\W\d_{_UNSPACED}][^\W_{_UNSPACED}]+")
_PAIR = re.compile(rf"(?=([{_UNSPACED}]{{2}}))")

# The words of English grammar, by kind. "On", "off", "up", "down" and "out" are not among them, since they
# are all that tells turn_on from turn_off.
_GRAMMAR = {
    "determiners": "the an this that these those all any both each few more most no other own same some such",
    "pronouns": "me my myself we our ours ourselves you your yours yourself yourselves he him his himself "
    "she her hers herself it its itself they them their theirs themselves",
    "questions": "what which who whom when where why how",
    "auxiliaries": "be am is are was were been being have has had having do does did doing can will should",
    "halves of contractions": "ll re ve ain aren isn wasn weren haven hasn hadn don doesn didn won wouldn "
    "shan shouldn couldn mightn mustn needn",
    "prepositions": "about above after against at before below between by during for from in into of over "
    "through to under until with",
    "conjunctions": "and as because but if nor or so than while",
    "adverbs": "again further here just not now once only then there too very",
}
_FILLER = frozenset(" ".join(_GRAMMAR.values()).split())

# Requests hold values, and tools name their kinds: "on 3 March" should find a tool that takes a date.
_KINDS = {
    "date": re.compile(
        r"\b(?:\d{4}[-./]\d\d?[-./]\d\d?|\d\d?[./]\d\d?[./]\d{2,4}|january|february|march|april|june|july"
        r"|august|september|october|november|december|tomorrow|yesterday"
        r"|(?:mon|tues|wednes|thurs|fri|satur|sun)day)\b"
    ),
    "time": re.compile(r"\b\d\d?(?::\d\d| ?[ap]m)\b"),
    "url": re.compile(r"https?://"),
    "email": re.compile(r"\w@[\w-]+\.\w"),
    "amount": re.compile(r"[$€£] ?\d"),
}


def spaced(name: str) -> str:
    """`getHTTPStatus` or `get_http-status` as separate words."""
    return _JOINTS.sub(" ", name)


def name_words(name: str) -> list[str]:
    return spaced(name).casefold().split()


def mentioned_names(text: str) -> list[str]:
    """The words of a text that are written as code is: `get_order`, `getOrder`, or in backticks."""
    return [word.strip("`") for word in _CODE.findall(text) if word[0] == "`" or spaced(word) != word]


def terms(text: str) -> list[str]:
    """The stems of the words that carry meaning. Scripts without spaces give pairs of characters."""
    return [term for term, _ in spelled_terms(text)]


def spelled_terms(text: str) -> list[tuple[str, str]]:
    """Each term with the word that it came from."""
    from Stemmer import Stemmer

    text = spaced(unicodedata.normalize("NFKC", text)).casefold()
    words = [word for word in _WORD.findall(text) if word not in _FILLER] + _PAIR.findall(text)
    # A stemmer is cheap to make, and cannot be shared between threads.
    return list(zip(Stemmer("english", 0).stemWords(words), words, strict=True))


def request_terms(request: str) -> dict[str, str]:
    """As `spelled_terms`, once each, and with the kinds of the values in the request."""
    lowered = request.lower()
    kinds = [kind for kind, pattern in _KINDS.items() if pattern.search(lowered)]
    return dict(spelled_terms(" ".join([request, *kinds])))
