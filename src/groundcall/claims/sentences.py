"""Where sentences end, in a stream or in a whole text. A line break always ends one."""

from groundcall.claims.patterns import Pattern

_END = Pattern(
    r"""[.!?\u2026\u061f\u0964]["'\u201d\u2019\u00bb)\]*_]{0,4}(?:\r\n|[ \t\n])|\n|[\u3002\uff01\uff1f]"""
)
_NO_END = Pattern(
    r"""(?:\b(?:Mrs?|Ms|Dr|Prof|Sra?|Mme|St|Apt|Nr|vs|approx|incl|ca|bzw|[eE]\.g|[iI]\.e|z\.B|U\.S)
    |\n[ \t#*]{0,8}\d{1,3})\Z"""
)
_CONTEXT = 24
"""No rule looks further back than this, so the pieces that a text comes in make no difference."""


class Sentences:
    """Cuts a text that arrives in pieces. The sentences and the rest, joined, are exactly that text."""

    def __init__(self) -> None:
        self._open: list[str] = []
        self._is_blank = True
        self._context = "\n"

    def feed(self, piece: str) -> list[str]:
        """The sentences that `piece` completes. Blank lines go with the sentence after them."""
        window = self._context + piece
        start = len(self._context)
        completed = []
        for end in _END.regex.finditer(window):
            if end.end() <= start or _is_abbreviation_or_number(window, end.start(), end.end()):
                continue
            self._add(window[start : end.end()])
            start = end.end()
            if not self._is_blank:
                completed.append(self.rest())
                self._open, self._is_blank = [], True
        self._add(window[start:])
        self._context = window[-_CONTEXT:]
        return completed

    def rest(self) -> str:
        """What has been fed since the last completed sentence."""
        return "".join(self._open)

    def _add(self, part: str) -> None:
        self._open.append(part)
        self._is_blank = self._is_blank and not part.strip()


def split(text: str) -> list[str]:
    """The sentences of a whole text, with the white space around them."""
    sentences = Sentences()
    completed = sentences.feed(text)
    rest = sentences.rest()
    return [*completed, rest] if rest else completed


def _is_abbreviation_or_number(window: str, start: int, end: int) -> bool:
    """Whether this is the stop of "Mr." or of a list's "2."."""
    if window[start] != "." or window[end - 1] == "\n":
        return False
    return _NO_END.regex.search(window, max(0, start - 12), start) is not None
