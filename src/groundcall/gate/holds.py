"""Holding something until the user has been shown it and has spoken again.

That proves a turn, not consent. These functions change a conversation's state and do no I/O.
"""

from collections.abc import Callable, Iterable

from groundcall.ledger.records import Call, ConversationState, Hold

_MAX_HOLDS = 1000


def of_record(source: str, key: str) -> str:
    return f"{source}:{key}"


def of_call(fingerprint: str) -> str:
    return f":{fingerprint}"


def of_candidates(call: Call) -> list[str]:
    return [of_record(lookup.source, one.key) for lookup in call.lookups for one in lookup.candidates]


def hold(state: ConversationState, names: Iterable[str], *, shown: bool) -> None:
    for name in names:
        state.holds.pop(name, None)
        state.holds[name] = Hold(state.turn, shown)
    while len(state.holds) > _MAX_HOLDS:
        del state.holds[next(iter(state.holds))]


def show(state: ConversationState, names: Iterable[str]) -> None:
    hold(state, [name for name in names if name in state.holds and not is_free(state, name)], shown=True)


def free(state: ConversationState, names: Iterable[str]) -> None:
    state.holds.update({name: Hold(state.turn, freed=True) for name in names})


def is_free(state: ConversationState, name: str) -> bool:
    return name in state.holds and state.holds[name].freed


def is_answered(state: ConversationState, name: str) -> bool:
    held = state.holds.get(name)
    return held is not None and (held.freed or (held.shown and state.turn > held.turn))


def claim(
    state: ConversationState, source: str, keys: Iterable[str], typed: Callable[[str, int], bool], shown: bool
) -> str | None:
    """Free these records of one source for a write, or else hold them and return the hold's name.

    `typed(key, n)` says whether the user wrote the key in their last n messages.
    """
    names = {key: of_record(source, key) for key in keys if not is_free(state, of_record(source, key))}
    for key, name in list(names.items()):
        if name in state.holds and typed(key, state.turn - state.holds[name].turn + 1):
            _choose(state, source, [names.pop(key)])
    if not names:
        return None
    # One reply to a list picks one record, so several at once are a new question.
    together = of_record(source, ", ".join(sorted(names)))
    rivals = (name.partition(":")[2] for name in _waiting(state, source) if name != together)
    if is_free(state, together) or (is_answered(state, together) and not any(typed(k, 1) for k in rivals)):
        _choose(state, source, [together, *names.values()])
        return None
    hold(state, [name for name in names.values() if name not in state.holds], shown=False)
    hold(state, [together], shown=shown)
    return together


def _waiting(state: ConversationState, source: str) -> list[str]:
    return [name for name, held in state.holds.items() if name.startswith(f"{source}:") and not held.freed]


def _choose(state: ConversationState, source: str, names: list[str]) -> None:
    free(state, names)
    # The reply is spent, so the records that it passed over must be shown again.
    for name in _waiting(state, source):
        if state.holds[name].turn < state.turn:
            state.holds[name].shown = False
