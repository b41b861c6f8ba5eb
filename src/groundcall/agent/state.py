"""A run's transitions. Nothing here does any I/O.

A run talks to its model, then takes its routes if it has any, and then has ended. A run that a crash, an
outage or a cancellation breaks off keeps its phase, so that `resume` knows where to take it up. One that has
ended is opened again when a call that it waited for has moved.
"""

from enum import Enum
from typing import Any

from msgspec.structs import replace

from groundcall.agent.success import Unmet
from groundcall.gate import verdict
from groundcall.ledger.conversation import INNER
from groundcall.ledger.records import Button, Call, Run
from groundcall.ledger.run_store import TakenUp

ROUTING_STEP, BUTTON_STEP = -1, -2
"""The steps of the calls that no model asked for: those of routes, and the one that the user confirmed."""


class Trigger(Enum):
    FINISHED = "its work is done"
    HAS_ROUTES = "its output is to be acted on"
    UNMET = "a criterion of success does not hold"
    STOPPED = "a limit, a loop or a refusal ended it"
    INVALID_INPUT = "its input did not fit"
    BROKEN_OFF = "an error or a cancellation cut it short"
    TAKEN_UP = "it is resumed where it was broken off"
    MODEL_HAS_NEWS = "the model has yet to hear, or to answer, what became of a call"


TRANSITIONS: dict[Trigger, dict[str, Any]] = {
    Trigger.FINISHED: {"phase": "ended", "stop": None},
    Trigger.HAS_ROUTES: {"phase": "routing", "stop": None},
    Trigger.UNMET: {"phase": "ended", "stop": "unmet"},
    Trigger.STOPPED: {"phase": "ended", "stop": "stopped"},
    Trigger.INVALID_INPUT: {"phase": "ended", "stop": "invalid_input"},
    Trigger.BROKEN_OFF: {"stop": "stopped"},
    Trigger.TAKEN_UP: {"stop": None},
    Trigger.MODEL_HAS_NEWS: {"phase": "talking", "stop": None, "model_text": ""},
}
"""The fields of the run that each trigger sets."""


def move(run: Run, trigger: Trigger, reason: str = "", explanation: str = "") -> Run:
    """`reason` is for the developer. `explanation` is the application's own words, for the user."""
    return replace(run, reason=reason, explanation=explanation, **TRANSITIONS[trigger])


def judged(run: Run, unmet: Unmet | None) -> Run:
    return move(run, Trigger.UNMET, *unmet) if unmet else move(run, Trigger.FINISHED)


def reopen(found: TakenUp) -> Run | None:
    """The run as a resume goes on with it. None if there is nothing to do but report it."""
    run = found.run
    if not found.has_conversation:
        return None
    if found.has_unanswered:
        return move(run, Trigger.MODEL_HAS_NEWS)
    if run.phase != "ended":
        if found.is_latest or found.has_news:
            return move(run, Trigger.TAKEN_UP)
        return move(run, Trigger.STOPPED, "the conversation went on without it.")
    if any(map(is_routed, run.calls)):
        # Routes have the last word, so the model is not asked again.
        return move(run, Trigger.HAS_ROUTES) if found.has_news or is_out_of_date(run) else None
    if found.has_news:
        return move(run, Trigger.MODEL_HAS_NEWS)
    # If its calls have moved, a later run has told the model, and only the verdict has to be stored anew.
    return run if is_out_of_date(run) else None


def is_out_of_date(run: Run) -> bool:
    """Whether its calls have moved since it ended, so that it would end otherwise now."""
    return run.phase == "ended" and verdict.conclude(run).status != run.status


def is_made_by(button: Button, call: Call) -> bool:
    """An agent that a plain function runs is no part of the team, so it has to make its call again itself."""
    return button.name == "confirm" and (not call.asked_in or call.conversation.startswith(INNER))


def is_delegated(run: Run) -> bool:
    """Whether it is the run of an `as_tool` agent, which is broken off and resumed with its outer run."""
    return run.outer_run is not None and run.conversation.startswith(INNER)


def is_routed(call: Call) -> bool:
    return call.step == ROUTING_STEP
