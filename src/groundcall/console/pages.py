"""The pages of one call, one run and one conversation."""

from collections.abc import Mapping
from urllib.parse import parse_qsl, urlencode

from starlette.responses import Response

from groundcall.console import edit_form, queue_pages, timeline
from groundcall.console.lists import ROWS
from groundcall.console.visit import Visit
from groundcall.core.states import WAITING
from groundcall.staff.view import CallView

_MESSAGES = 100
_RUN_MESSAGES = 1000


def call(visit: Visit, id: str, *, code: int = 200, refused: str = "") -> Response:
    """`refused` says why the decision that was just sent was not recorded. What was typed is kept."""
    ledger, found = visit.ledger, visit.ledger.call(id)
    view, place = ledger.view(found), queue_pages.Place.around(found, carried(visit), ledger.now())
    may_edit = found.status in WAITING and not ledger.access.read_only
    elsewhere = {said.conversation for said in view.said_since} | set(found.conversations)
    conversations = set(filter(ledger.has_conversation, elsewhere))
    # An agent inside a tool has only a model's task. The customer's own words are in the outer conversation.
    spoken_in = found.asked_in if found.asked_in in conversations else found.conversation
    return visit.page(
        "call.html",
        code=code,
        refused=refused,
        view=view,
        shown=as_shown(view) | {"from": urlencode(place.parameters)},
        inputs=edit_form.inputs_for(found, ledger.parameters(found)) if may_edit else [],
        place=place,
        next_call=queue_pages.next_call(visit, place, found),
        may_open=ledger.visible("call", [found.blocked_by, found.edit_of, found.replaced_by])
        | ledger.visible("run", [found.run]),
        conversations=conversations,
        spoken_in=spoken_in,
        timeline=timeline.read(ledger, spoken_in, _MESSAGES),
    )


def as_shown(view: CallView) -> dict[str, str]:
    """What a form says of the page that it was on, so that nobody decides on what is no longer so."""
    return {
        "seen": str(len(view.said_since)),
        "moves": str(len(view.call.moves)),
        "repeat": next((caution.tone for caution in view.cautions if caution.kind == "repeat"), "none"),
    }


def carried(visit: Visit) -> Mapping[str, str]:
    """The parameters of the queue that the person came from, in the address or in the form."""
    return dict(parse_qsl(visit.form.get("from", ""))) if visit.form else visit.request.query_params


def run(visit: Visit, id: str) -> Response:
    view = visit.ledger.run(id)
    found = timeline.read(visit.ledger, view.run.conversation, _RUN_MESSAGES, run=view)
    return visit.page("run.html", view=view, timeline=found)


def conversation(visit: Visit) -> Response:
    ledger, id, before = visit.ledger, visit.query("id") or "", visit.query("before") or ""
    scope = ledger.scope_of(id)
    calls = ledger.latest_calls(id, limit=ROWS + 1, after=visit.query("after"))
    runs = ledger.runs({"conversation": id}, limit=ROWS + 1, newest_first=True).rows
    position = int(before) if before.isdecimal() and len(before) < 10 else None
    return visit.page(
        "conversation.html",
        id=id,
        scope=scope,
        timeline=timeline.read(ledger, id, _MESSAGES, before=position),
        runs=runs[:ROWS],
        has_more_runs=len(runs) > ROWS,
        calls=calls[:ROWS],
        after=calls[ROWS - 1].id if len(calls) > ROWS else None,
    )
