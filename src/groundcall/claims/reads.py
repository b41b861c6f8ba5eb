"""Whether a read shows that something has been done to a record."""

import re
from collections.abc import Iterator, Mapping, Sequence

from groundcall.claims import verbs
from groundcall.claims.deeds import Deed
from groundcall.claims.patterns import Pattern
from groundcall.claims.words import keys_in
from groundcall.core.cached import cached_property

_RECORD_REACH = 4000
_MOST_PLACES = 20
_DENIED_AFTER = Pattern(
    r"""\w*["']?\s*[:=]\s*["']?(?:false|null|none|no\b|0(?:\.0+)?(?![\d.])|\[\]|["']["',}])"""
)
_DENIED_BEFORE = Pattern(r"(?:\bnot|\bnever|n't|\bbe|\bif|\bonce)[ _-](?:yet |been )*\Z")


class Reads:
    """The results of a conversation's reads. Each question about them is answered once."""

    def __init__(self, results: Sequence[str]) -> None:
        self._results = results
        self._answers: dict[tuple[tuple[str, ...], str | None], bool] = {}

    def show(self, deed: Deed, keys: Mapping[str, str]) -> bool:
        """Whether they tell of `deed`: for one of `keys` of each shape, or anywhere if there are none."""
        signs = _signs(deed)
        if not keys:
            return self._show(signs, None, "")
        shown = {shape for key, shape in keys.items() if self._show(signs, key, shape)}
        return bool(shown) and all(self._show(signs, key, keys[key]) for key in keys if keys[key] in shown)

    @cached_property
    def _lowered(self) -> list[str]:
        return [result.lower() for result in self._results]

    def _show(self, signs: tuple[str, ...], key: str | None, shape: str) -> bool:
        if (signs, key) not in self._answers:
            texts = self._lowered if key is None else self._records(key, shape)
            self._answers[signs, key] = any(_affirms(text, sign) for text in texts for sign in signs)
        return self._answers[signs, key]

    def _records(self, key: str, shape: str) -> Iterator[str]:
        """What is said of `key`: from the start of its line or object to the next key of its shape."""
        for result in self._lowered:
            for start in _places(result, key):
                if result[start + len(key) : start + len(key) + 1].isalnum():
                    continue
                head = re.split(r"[{\n;]|\. ", result[max(0, start - _RECORD_REACH) : start])[-1]
                tail = result[start : start + _RECORD_REACH]
                others = [each for each, its in keys_in(head + tail).items() if its == shape and each != key]
                if any(other in head for other in others):
                    head = ""
                ends = [end for other in others if (end := tail.find(other, 1)) > 0]
                if ends:
                    tail = tail[: min(ends)]
                    tail = tail.rpartition("{")[0] or tail
                yield head + tail


def _signs(deed: Deed) -> tuple[str, ...]:
    """The words by which a record would say the same."""
    if deed.verb in verbs.CARRIERS or verbs.KIND_OF_VERB.get(deed.verb) == verbs.ANY:
        spoken_of = {deed.verb, *deed.kinds}
    else:
        spoken_of = {deed.verb}
    signs = [past for verb in sorted(spoken_of) for past in verbs.past_forms(verb)]
    if "refund" in deed.kinds:
        # A history of payments lists a refund by its noun.
        signs = [*verbs.past_forms("refund"), ': "refund"', ':"refund"', *(signs * (deed.verb != "pay"))]
    return tuple(signs)


def _affirms(text: str, sign: str) -> bool:
    """`"refunded": false`, "unpaid" and "can be refunded" do not."""
    for start in _places(text, sign):
        before = text[max(0, start - 20) : start]
        if sign[0].isalpha() and before[-1:].isalpha():
            continue
        if not _DENIED_BEFORE.found_in(before) and not _DENIED_AFTER.regex.match(text, start + len(sign)):
            return True
    return False


def _places(text: str, part: str) -> Iterator[int]:
    start = -1
    for _ in range(_MOST_PLACES):
        start = text.find(part, start + 1)
        if start < 0:
            return
        yield start
