"""Taking sentences out of a text, so that the rest still reads well."""

from collections.abc import Sequence
from itertools import accumulate

from groundcall.claims import english, verbs
from groundcall.claims.actions import profile
from groundcall.claims.deeds import deeds_in
from groundcall.claims.evidence import Action, Claim
from groundcall.claims.relevance import OtherMatters
from groundcall.claims.sentences import split
from groundcall.claims.suspicion import Suspicion, is_heading, is_sequel, is_worded_like_a_claim
from groundcall.claims.words import noun, plain, words_of

_LONGEST_LIST = 200
"""In sentences. It keeps the cost linear in a text of nothing but headings."""


def without(text: str, claims: Sequence[Claim], *, message: str = "", reads: Sequence[str] = ()) -> str:
    """`text` less the `claims` that were found in it, and less what makes no sense without them.

    That is what a claim lists, the sentences that continue it, a heading that leads to it, and whatever
    else may imply the same in a reply to the user's `message`, unless it repeats one of `reads`.
    """
    if not claims:
        return text
    sentences = split(text)
    starts = {claim.start for claim in claims}
    ends = accumulate(map(len, sentences))
    removed = [end - len(each.lstrip()) in starts for each, end in zip(sentences, ends, strict=True)]
    _remove_what_follows(sentences, removed)
    suspicion = Suspicion(message, reads)
    for index, sentence in enumerate(sentences):
        removed[index] = removed[index] or _may_imply_it(sentence, suspicion)
    for index in reversed(range(len(sentences) - 1)):
        if removed[index + 1] and _leads_only_to_removed(sentences, removed, index):
            # A stream has already shown any other.
            removed[index] = removed[index] or suspicion.may_claim(sentences[index])
    return _join(sentences, removed)


def unrelated_part(text: str, actions: Sequence[Action], *, message: str, reads: Sequence[str]) -> str:
    """The sentences of `text` that are surely about something else than `actions`, which did not happen.

    A sentence stays only if it answers another part of the user's `message`, or repeats one of `reads`. Even
    then it is left out if it may be a claim, speaks of those actions, asks for consent or is not in English.
    """
    topics = {topic for action in actions for topic in _topics(action)}
    other_matters = OtherMatters(message, reads, topics)
    sentences = split(text)
    removed: list[bool] = []
    for sentence in sentences:
        lowered = plain(sentence).lower()
        follows_removed = not removed or removed[-1]
        removed.append(
            not (is_heading(sentence) or other_matters.cover(lowered))
            or is_worded_like_a_claim(sentence)
            or not topics.isdisjoint(map(noun, words_of(lowered)))
            or english.ASKS_FOR_CONSENT.found_in(lowered)
            or english.EXCUSE.found_in(lowered)
            or (follows_removed and english.REFERS_BACK.opens(lowered))
        )
    _remove_what_follows(sentences, removed)
    for index in reversed(range(len(sentences))):
        removed[index] = removed[index] or _leads_only_to_removed(sentences, removed, index)
    return _join(sentences, removed)


def _topics(action: Action) -> set[str]:
    """The words by which a sentence could speak of `action`."""
    about = profile(action)
    kinds = about.kinds | (about.side_effects & verbs.MONEY)
    own_verbs = {*kinds, *(verb for verb, kind in verbs.KIND_OF_VERB.items() if kind in about.kinds)}
    # "Open" and "close" are likelier to be about a shop.
    own_verbs -= {"open", "close"} - {*action.tool.lower().split("_")}
    forms = {form for verb in own_verbs for form in (verb, *verbs.past_forms(verb), *verbs.ing_forms(verb))}
    nouns = {word for word, kind in verbs.KIND_OF_NOUN.items() if kind in kinds}
    amounts = {str(int(number)) for number in about.numbers if about.has_amount}
    return {noun(word) for word in forms | nouns | {"money"} | amounts | about.things | about.terms}


def _remove_what_follows(sentences: Sequence[str], removed: list[bool]) -> None:
    """The lines under a removed heading, and the sentences that continue a removed one."""
    listed_until = 0
    for index, sentence in enumerate(sentences):
        if not removed[index] and index > 0:
            removed[index] = index < listed_until or (removed[index - 1] and _only_continues(sentence))
        if removed[index] and index >= listed_until and is_heading(sentence):
            listed_until = _end_of_list(sentences, index)


def _may_imply_it(sentence: str, suspicion: Suspicion) -> bool:
    """A sentence with a deed of its own has been judged, and a heading goes by what it introduces."""
    return suspicion.may_claim(sentence) and not is_heading(sentence) and not any(deeds_in(sentence))


def _only_continues(sentence: str) -> bool:
    """A sentence with a deed of its own has been judged, and stays."""
    return is_sequel(plain(sentence).lower()) and not any(deeds_in(sentence))


def _leads_only_to_removed(sentences: Sequence[str], removed: Sequence[bool], index: int) -> bool:
    sentence = sentences[index]
    if is_heading(sentence):
        return all(removed[each] for each in range(index + 1, _end_of_list(sentences, index)))
    is_cheer = len(sentence.split()) <= 4 and english.CHEER.found_in(sentence.lower())
    return is_cheer and not any(deeds_in(sentence))


def _end_of_list(sentences: Sequence[str], heading: int) -> int:
    """The index after the last sentence that `heading` introduces: a list, or else one paragraph."""
    depth = _depth(sentences[heading])
    in_list = False
    for index in range(heading + 1, min(len(sentences), heading + _LONGEST_LIST)):
        sentence = sentences[index]
        if not sentences[index - 1].endswith("\n"):
            continue
        its_depth = _depth(sentence)
        if its_depth is None:
            if in_list or (index > heading + 1 and _line_breaks(sentence)):
                return index
        elif depth is not None and its_depth <= depth:
            return index
        else:
            in_list = True
    return min(len(sentences), heading + _LONGEST_LIST)


def _depth(sentence: str) -> int | None:
    """How far a list's item is indented. None for what is no item."""
    line = sentence.lstrip("\r\n")
    return len(line) - len(line.lstrip()) if english.LIST_MARK.opens(line) else None


def _line_breaks(sentence: str) -> int:
    """How many blank lines stand before it."""
    return sentence[: len(sentence) - len(sentence.lstrip())].count("\n")


def _join(sentences: Sequence[str], removed: Sequence[bool]) -> str:
    """What is kept, with a line or a paragraph still ending where it did."""
    kept: list[str] = []
    gap = ""
    for sentence, is_removed in zip(sentences, removed, strict=True):
        if is_removed:
            if _line_breaks(sentence):
                gap = "\n\n"
            elif sentence.endswith("\n"):
                gap = gap or "\n"
            continue
        if gap and kept:
            kept[-1] = kept[-1].rstrip() + ("\n\n" if _line_breaks(sentence) else gap)
            sentence = sentence.lstrip("\r\n")
        kept.append(sentence)
        gap = ""
    rest = "".join(kept).rstrip()
    return rest.lstrip() if removed and removed[0] else rest
