"""Where in a conversation so far a value came from.

The rules are the gate's: `grounding.voices` says which texts count, and `Passage.find` whether one holds a
value. The gate's `Transcript` grades an origin by the tools' declarations, which a log does not have. This
only tells results from what was said, and keeps an index, since it is asked about every value of every call.
"""

import re
from collections.abc import Collection, Iterable
from functools import lru_cache
from typing import Literal

from groundcall.core.messages import Message
from groundcall.grounding.digit_groups import fours
from groundcall.grounding.mentions import Passage, Wanted
from groundcall.grounding.voices import is_result, is_said, own_words

Origin = Literal["verified", "copied", "unmentioned", "untraced"]

_SCANNED = 64
_RUN = re.compile(r"[a-z0-9]+")
_LONG_NUMBER = re.compile(r"\d{5,}")
# A browser tool numbers a page's elements so. In JSON, a line starts after a quote or an escape.
_LABEL = re.compile(r"""(?:^|\\n|")(?:[ \t*]|\\t)*+\[(\d{1,3})\] ?[A-Za-z<]""", re.MULTILINE)
_wanted = lru_cache(4096)(Wanted)


class Origins:
    """The texts that can vouch for a value. The model's own words and errors are not among them."""

    def __init__(self) -> None:
        self._texts: list[tuple[Passage, bool, Collection[str]]] = []
        """Each with whether it is a result, and the tokens that it only echoes."""
        self._unread: list[tuple[str, bool, Collection[str]]] = []
        self._by_run: dict[str, list[int]] = {}
        self._indexed = 0
        self._known: dict[str, tuple[Origin, int]] = {}
        """What was found for a token, and in how many texts."""

    def add(self, message: Message, echoes: Collection[str] = ()) -> None:
        """Take the next message. `echoes` are the tokens that a result only repeats from its call."""
        if is_result(message):
            self._unread.append((own_words(message), True, echoes))
        elif is_said(message) or message.author == "model":
            # The gate looks past a nested agent's task to the user's words. Those are in another record.
            self._unread.append((message.text, False, ()))
            self._unread += [(attachment.text, False, ()) for attachment in message.attachments]

    def verify(self, wanted: str) -> None:
        """A read has found something under this token, whether or not its result repeats it."""
        self._known[wanted] = "verified", 0

    def of(self, wanted: str) -> Origin:
        origin, searched = self._known.get(wanted, ("unmentioned", 0))
        if origin == "verified" or not wanted:
            return origin
        # Texts are prepared only when a value is looked for, which spares each conversation's tail.
        if self._unread:
            self._texts += [(Passage(text), result, echoes) for text, result, echoes in self._unread]
            self._unread.clear()
        value = _wanted(wanted)
        for at in self._candidates(value, searched):
            text, result, echoes = self._texts[at]
            if (result or origin != "copied") and (
                text.find(value, in_result=result) or _labels(text, value)
            ):
                if not result:
                    origin = "copied"
                elif wanted not in echoes:
                    origin = "verified"
                    break
        self._known[wanted] = origin, len(self._texts)
        return origin

    def has_core(self, wanted: str) -> bool:
        """Whether the user gave the number in `#W1234567`, or the address that starts with `ann_77`."""
        cores = _LONG_NUMBER.findall(wanted) if "@" not in wanted else []
        if len(cores) == 1 and self.of(cores[0]) == "copied":
            return True
        return len(wanted) > 5 and not wanted.isalpha() and self.spelled(f" {wanted}@", wanted)

    def spelled(self, spelling: str, wanted: str) -> bool:
        """Whether some text has the token with just these marks around it."""
        return any(spelling in self._texts[at][0].text for at in self._candidates(_wanted(wanted), 0))

    def _candidates(self, wanted: Wanted, start: int) -> Iterable[int]:
        """Texts that may hold the token, newest first. An index keeps a long conversation linear."""
        end = len(self._texts)
        if end - start <= _SCANNED or not (runs := _RUN.findall(wanted.text)):
            return range(end - 1, start - 1, -1)
        for at in range(self._indexed, end):
            passage = self._texts[at][0]
            for run in {*_RUN.findall(passage.text), *passage.numbers}:
                self._by_run.setdefault(run, []).append(at)
        self._indexed = end
        rarest = min((self._by_run.get(run, []) for run in runs), key=len)
        if not (wanted.iban or wanted.number):
            return reversed(rarest)
        spellings = list(wanted.keys)
        if wanted.iban:  # It may stand in groups of four.
            spellings.append(min(fours(wanted.iban), key=lambda group: len(self._by_run.get(group, []))))
        regrouped = (at for run in spellings for at in self._by_run.get(run, []))
        return sorted({*rarest, *regrouped}, reverse=True)


def _labels(text: Passage, value: Wanted) -> bool:
    """Whether a line opens with this short number as its label, as in `[151] link "Pricing"`."""
    return value.is_short and f"[{value.text}]" in text.written and value.text in _LABEL.findall(text.written)
