"""The two forms that the word lists take."""

import re

from groundcall.core.cached import cached_property


def word_set(words: str) -> frozenset[str]:
    """`words` are separated by white space."""
    return frozenset(words.split())


class Pattern:
    """A regular expression that is compiled at its first use, which keeps importing light.

    A line break in `source`, with the indentation after it, is no part of the expression.
    """

    def __init__(self, source: str) -> None:
        self._source = source

    @cached_property
    def regex(self) -> re.Pattern[str]:
        return re.compile(re.sub(r"\n *", "", self._source))

    def found_in(self, text: str) -> bool:
        return self.regex.search(text) is not None

    def opens(self, text: str) -> bool:
        return self.regex.match(text) is not None
