"""One call on its way through the steps."""

import copy
import logging
from dataclasses import dataclass
from typing import Any

from groundcall.core.errors import DeclarationError, LedgerError, ScopeError, ToolError
from groundcall.core.jsontext import JsonObject, storable
from groundcall.core.states import OPEN, Status
from groundcall.grounding.source import Match
from groundcall.grounding.transcript import Transcript
from groundcall.ledger import calls
from groundcall.ledger.conversation import Conversation
from groundcall.ledger.database import Transaction
from groundcall.ledger.records import Call, ConversationState, Lookup
from groundcall.schema import Provider
from groundcall.tools.context import Context
from groundcall.tools.identifiers import Site
from groundcall.tools.tool import Tool

log = logging.getLogger("groundcall")

MAX_MESSAGE = 4000


@dataclass(slots=True)
class Caller:
    """Who asks, and what the gate can see of their conversation."""

    conversation: Conversation
    deps: Any = None
    transcript: Transcript | None = None
    holds: bool = False
    """Something can tell when the user has answered: a history, or `Gate.confirm`."""
    shows: bool = False
    """The caller answers for showing the user what is held. An agent marks it when its run ends."""
    model: str = ""
    prompt_version: str = ""

    async def keep_history(self, call: Call) -> None:
        """The approver of a waiting call must see the conversation. An agent's is in the ledger already."""
        conversation, transcript, until = self.conversation, self.transcript, call.expires_at
        if transcript is None or until is None or conversation.state.run:
            return

        def extend(state: ConversationState) -> None:
            state.mirrored_until = max(state.mirrored_until, until.timestamp())

        def keep(transaction: Transaction) -> None:
            conversation.change(transaction, extend)
            conversation.mirror(transaction, transcript.messages)

        await conversation.database.awrite(keep)


@dataclass(frozen=True, slots=True)
class Ask:
    """What was asked for."""

    name: str
    arguments: Any
    provider: Provider | None = None
    """The strict dialect that the arguments may be in."""
    step: int = 0
    position: int = 0
    request: tuple[str, ...] = ()
    """The tags of a `request_id`: one for the id, and one for the id with its content."""
    provider_id: str = ""


class Stop(Exception):
    """Ends a call before its function. `fields` go on its record."""

    def __init__(self, status: Status, message: str, **fields: Any) -> None:
        self.status = status
        self.fields = {"message": storable(message[:MAX_MESSAGE]), **fields}


def stop_for(error: Exception, role: str, deliberate: Status = Status.FAILED) -> Stop:
    """What an exception in a user's function means, where it cannot have had an effect."""
    if isinstance(error, DeclarationError | LedgerError):
        raise error
    if isinstance(error, ToolError | ScopeError):
        return Stop(deliberate, str(error))
    # The text of an exception can hold anything, so it goes to the application's log alone.
    log.error("%s raised", role, exc_info=error)
    return Stop(Status.FAILED, "An internal error stopped it.", error=type(error).__name__)


@dataclass(frozen=True, slots=True)
class Found:
    """An identifier and what came of looking it up."""

    site: Site
    lookup: Lookup
    match: Match | None = None
    tag: str = ""
    """Names its record among the ledger's tags and locks."""


class Attempt:
    def __init__(self, tool: Tool[..., Any], caller: Caller, call_id: str, ask: Ask) -> None:
        self.tool = tool
        self.caller = caller
        self.conversation = caller.conversation
        self.id = call_id
        self.ask = ask
        self.ctx = Context(caller.conversation, call_id, caller.deps, caller.transcript)
        self.scope = caller.conversation.scope
        self.created_at = self.ctx.now
        self.supplied: JsonObject = {}
        self.found: list[Found] = []
        self.values: dict[str, Any] = {}
        """What the function gets."""
        self.arguments: JsonObject | None = None
        """The same as plain data, with keys for records."""
        self.subjects: tuple[str, ...] = ()
        self.fingerprint = ""
        self.locks: set[str] = set()

    def inputs(self, **more: Any) -> dict[str, Any]:
        """What a hook may ask for. It gets copies, so what runs is what was recorded and approved."""
        records = {id(found.match.record): found.match.record for found in self.found if found.match}
        values = copy.deepcopy(self.values, records)
        return {**dict.fromkeys(self.tool.signature.names), **values, "ctx": self.ctx, **more}

    def record(self, status: Status, **fields: Any) -> Call:
        conversation, caller = self.conversation, self.caller
        if self.tool.is_write:
            fields["provenance"] = "checked" if caller.transcript else "unchecked"
        if status in OPEN:
            fields |= {"supplied": self.supplied, "version": self.tool.version}
            fields |= {"locks": tuple(sorted(self.locks)), "records": self.records}
        else:
            fields["ended_at"] = self.ctx.now
        fields.setdefault("lookups", tuple([found.lookup for found in self.found]))
        return Call(
            id=self.id,
            tool=self.tool.name,
            status=status,
            arguments=self.supplied if self.arguments is None else self.arguments,
            effect=self.tool.effect,
            conversation=conversation.id,
            run=conversation.run,
            scope=self.scope,
            created_at=self.created_at,
            turn=conversation.state.turn,
            step=self.ask.step,
            position=self.ask.position,
            subjects=self.subjects,
            fingerprint=self.fingerprint,
            **fields,
        )

    @property
    def records(self) -> tuple[str, ...]:
        return tuple(sorted({found.tag for found in self.found if found.tag}))

    def entry(self, call: Call, *tags: str) -> calls.Entry:
        caller, version = self.caller, self.tool.definition_version
        return calls.Entry(call, caller.model, caller.prompt_version, version, (*self.ask.request, *tags))
