"""The broad test by which a stream holds a sentence back. Holding costs only time."""

from groundcall.claims import english, verbs
from groundcall.claims.deeds import is_foreign, is_worded_like_a_deed
from groundcall.claims.words import plain, words_of

_IRREGULAR = frozenset(past for forms in verbs.IRREGULAR_PAST.values() for past in forms)
_GRAVE = frozenset(past for verb in verbs.WORLDLY for past in verbs.past_forms(verb))


def may_claim(sentence: str) -> bool:
    """Whether `sentence` might say or imply that a write happened or is certain, whatever the tools are.

    It is true of any sentence that is not in English, and of any that `unbacked_claims` or `without` could
    remove. The exception is the lines under a removed heading, by which a stream is holding already.
    """
    text = plain(sentence)
    lowered = text.lower()
    words = words_of(lowered)
    return (
        is_foreign(text, words)
        or _states_a_past_tense(lowered, words)
        or any(signs.found_in(lowered) for signs in (english.IDIOMS, english.REASSURANCE, english.CHEER))
        or any(verb in verbs.KIND_OF_VERB for verb in english.ACHIEVED.regex.findall(lowered))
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
