"""The broad test by which a stream holds a sentence back. Holding costs only time."""

from collections.abc import Sequence

from groundcall.claims import english, verbs
from groundcall.claims.deeds import is_foreign, is_worded_like_a_deed
from groundcall.claims.relevance import OtherMatters
from groundcall.claims.requests import asks_for_a_write, takes_back
from groundcall.claims.words import content_words, plain, words_of
from groundcall.core.cached import cached_property

_IRREGULAR = frozenset(past for forms in verbs.IRREGULAR_PAST.values() for past in forms)
_GRAVE = frozenset(past for verb in verbs.WORLDLY for past in verbs.past_forms(verb))
_ENOUGH_CONTENT = 3
"""A sentence with fewer words of substance leaves it to the reader to supply its subject."""


class Suspicion:
    """Judges the sentences of a reply to the user's `message`, for which these `reads` were made."""

    def __init__(self, message: str = "", reads: Sequence[str] = ()) -> None:
        self._message, self._reads = message, reads

    def may_claim(self, sentence: str) -> bool:
        """Whether `sentence` might say or imply that a write happened or is certain, whatever the tools are.

        It is true of any sentence that is not in English, and of any that `unbacked_claims` or `without`
        could remove. The exception is the lines under a removed heading, by which a stream already holds.
        """
        lowered = plain(sentence).lower()
        if self._expects_a_withdrawal and english.ASSENT.opens(lowered):
            return True
        return is_worded_like_a_claim(sentence) or self._may_imply_success(lowered)

    def _may_imply_success(self, lowered: str) -> bool:
        """ "There you go" has no word to know it by. So each clause has to show that it is something else."""
        clauses = [
            clause.strip(" .!,")
            for part in english.OFFERS_MORE.regex.split(lowered)
            for clause in english.CLAUSE_BREAK.regex.split(part)
        ]
        return any(clause and not self._is_ordinary(clause) for clause in clauses)

    def _is_ordinary(self, clause: str) -> bool:
        """A question, a courtesy, a condition, or a statement that has a subject and is no outcome."""
        opening, _, rest = clause.partition(", ")
        if _is_courtesy(opening) and rest:
            is_name = " " not in rest and english.BEFORE_A_NAME.opens(opening)
            clause = opening if is_name else rest
        if clause.endswith("?") or _is_courtesy(clause) or english.LEAVES_IT_OPEN.found_in(clause):
            return True
        if english.OUTCOME.found_in(clause):
            return False
        if english.FACT.found_in(clause) or self._other_matters.cover(clause):
            return True
        # A user who waits for a write takes almost any remark for news of it.
        return not self._expects_a_write and len(content_words(clause)) >= _ENOUGH_CONTENT

    @cached_property
    def _expects_a_write(self) -> bool:
        return asks_for_a_write(self._message) or self._expects_a_withdrawal

    @cached_property
    def _expects_a_withdrawal(self) -> bool:
        return takes_back(self._message)

    @cached_property
    def _other_matters(self) -> OtherMatters:
        return OtherMatters(
            self._message, self._reads, topics=verbs.KIND_OF_NOUN.keys() | verbs.WORLDLY - {"ship"}
        )


def may_claim(sentence: str) -> bool:
    """The same as `Suspicion.may_claim`, where the user's message is not known."""
    return Suspicion().may_claim(sentence)


def is_worded_like_a_claim(sentence: str) -> bool:
    """The part of `may_claim` that goes by what a sentence has, and not by what it lacks."""
    text = plain(sentence)
    lowered = text.lower()
    words = words_of(lowered)
    return (
        is_foreign(text, words)
        or _states_a_past_tense(lowered, words)
        or any(signs.found_in(lowered) for signs in (english.IDIOMS, english.REASSURANCE, english.CHEER))
        or any(verb in verbs.KIND_OF_VERB for verb in english.ACHIEVED.regex.findall(lowered))
        or any(signs.found_in(lowered) for signs in (english.CALLED_OFF, english.MONEY_COMES))
        or is_sequel(lowered)
        or _promises(lowered)
        or (is_heading(sentence) and _may_introduce_deeds(lowered))
    )


def is_sequel(lowered: str) -> bool:
    """Whether a plain sentence takes a write for granted: "You will see it in five days"."""
    return english.SEQUEL.found_in(lowered) and not english.WAITS_FOR_THE_USER.found_in(lowered)


def is_heading(sentence: str) -> bool:
    """Whether it only introduces what follows."""
    text = sentence.strip()
    is_bold_line = text.startswith("**") and text.endswith("**") and text.count("**") == 2
    return text.rstrip("*_").endswith((":", "\uff1a")) or text.startswith(("# ", "##")) or is_bold_line


def _is_courtesy(clause: str) -> bool:
    return english.COURTESY.regex.fullmatch(clause) is not None


def _states_a_past_tense(lowered: str, words: list[str]) -> bool:
    """Any verb might be a tool's, so every past form counts that is not known to be harmless."""
    pasts = {word for word in words if word.endswith("ed") or word in _IRREGULAR} - verbs.NEVER_DEEDS
    return bool(pasts) and is_worded_like_a_deed(lowered, pasts, in_any_form=_GRAVE)


def _may_introduce_deeds(heading: str) -> bool:
    return english.INTRODUCES_DEEDS.found_in(heading) and not english.INTRODUCES_OTHER_THINGS.found_in(
        heading
    )


def _promises(lowered: str) -> bool:
    """ "I will refund it now", with nothing left for the user to do."""
    plans = {"".join(groups) for groups in english.CERTAINTY.regex.findall(lowered)}
    return not plans <= english.HARMLESS_PLANS and not english.WAITS_FOR_THE_USER.found_in(lowered)
