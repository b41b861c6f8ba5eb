"""A numbered list as the user saw it, and which of its entries a word could mean."""

import re
from collections.abc import Sequence

from groundcall.consent.dates import with_whole_dates
from groundcall.consent.question import as_digits
from groundcall.consent.words import MARKS, words_of
from groundcall.grounding.mentions import mentions, normalize, token


class Candidates:
    """Entries are counted from 0 here, and from 1 by the user."""

    def __init__(self, candidates: Sequence[tuple[str, str]], reply: str) -> None:
        self.size = len(candidates)
        self._by_place = {str(at + 1): at for at in range(self.size)}
        self._by_word: dict[str, set[int]] = {}
        self._mentioned_keys: set[str] = set()
        searched = normalize(reply)
        for at, (key, label) in enumerate(candidates):
            key_words = words_of(key)
            whole_key = _joined(key_words)
            label_words = words_of(label)
            for word in [*key_words, *label_words, *with_whole_dates(label_words), whole_key]:
                if word[:1].isalnum():
                    self._by_word.setdefault(_as_compared(word), set()).add(at)
                elif word not in MARKS:
                    self._by_word.setdefault(word, set()).update(range(self.size))  # "$" picks nothing.
            if len(key_words) > 1 and mentions(searched, token(key)):
                self._mentioned_keys.add(whole_key)

    def fitting(self, word: str) -> set[int]:
        """The entries that have this word in their key or their label."""
        return self._by_word.get(_as_compared(word), set())

    @property
    def is_key_mentioned(self) -> bool:
        return bool(self._mentioned_keys)

    def at_place(self, digits: str) -> set[int]:
        """The entry with this number, if there is one."""
        return {self._by_place[digits]} if digits in self._by_place else set()

    def with_whole_keys(self, words: Sequence[str]) -> list[str]:
        """The reply's words, with each key that it mentions as one word, so `ord_2` holds no place 2."""
        joined: list[str] = []
        start = 0
        while start < len(words):
            end = self._end_of_key(words, start)
            joined.append(_joined(words[start:end]) if end > start + 1 else words[start])
            start = end
        return joined

    def _end_of_key(self, words: Sequence[str], start: int) -> int:
        """Where the longest key that starts here ends, or else where the word does."""
        end, spelt = start + 1, ""
        for at in range(start, len(words)):
            spelt += _joined([words[at]])
            if not spelt or not any(key.startswith(spelt) for key in self._mentioned_keys):
                break
            if spelt in self._mentioned_keys and words[at] not in MARKS:
                end = at + 1
        return end


def _as_compared(word: str) -> str:
    """A day is written with or without a nought. A longer number may be a key, in which each digit counts."""
    return word[1] if re.fullmatch("0[1-9]", word) else as_digits(word)


def _joined(words: Sequence[str]) -> str:
    return "".join(char for word in words for char in word if char.isalnum())
