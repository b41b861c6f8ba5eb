"""What a model is shown of a catalog that is too large to offer, so that it can search in its words."""

from collections import defaultdict
from collections.abc import Iterable

from groundcall.tools.names import words

MOST_CHARACTERS = 6_000
"""About 2,000 tokens at the most, since the names that a model sees are ASCII."""
REST = "(other)"
"""The group of the tools that are in no other. No word of a name can be spelled like it."""

_NAMES = "These tools exist. Search for one or more of the names to load them: "
_GROUPS = "The tools are in these groups, by the words of their names. Search for a group to list its tools: "
_SHORTEST_WORD = 3  # "by" and "to" say nothing of a tool.


class Overview:
    """Every name if they all fit, and otherwise groups that between them hold every name.

    `text` depends on the names alone and not on their order, so a restart leaves prompt caches valid.
    """

    def __init__(self, names: Iterable[str]) -> None:
        ordered = sorted(names)
        self.groups: dict[str, list[str]] = {}
        self.text = _NAMES + ", ".join(ordered)
        if len(self.text) > MOST_CHARACTERS:
            self.groups = _groups(ordered)
            self.text = _GROUPS + ", ".join(self.groups)


def _groups(names: list[str]) -> dict[str, list[str]]:
    """A group for each of the commonest words. A tool is in the group of each word that it has."""
    by_word: defaultdict[str, list[str]] = defaultdict(list)
    for name in names:
        for word in dict.fromkeys(words(name)):
            if len(word) >= _SHORTEST_WORD:
                by_word[word].append(name)

    room = MOST_CHARACTERS - len(_GROUPS) - len(REST)
    shown = []
    for word in sorted(by_word, key=lambda word: (-len(by_word[word]), word)):
        room -= len(f"{word}, ")
        if room < 0:
            break
        shown.append(word)

    groups = {word: by_word[word] for word in sorted(shown)}
    grouped = {name for members in groups.values() for name in members}
    if rest := [name for name in names if name not in grouped]:
        groups[REST] = rest
    return groups
