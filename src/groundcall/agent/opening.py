"""Taking hold of a conversation: for a new run, or to resume one."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypeVar

from msgspec.structs import replace

from groundcall.agent import history
from groundcall.agent.loop import Loop
from groundcall.agent.output import read_input
from groundcall.agent.speaking import Emit
from groundcall.core.blocking import attempts
from groundcall.core.errors import BusyError, UsageError
from groundcall.core.ids import new_id
from groundcall.core.jsontext import dumps, storable
from groundcall.core.messages import Attachment, Message
from groundcall.core.states import Status
from groundcall.gate import repeats, verdict
from groundcall.ledger import leases, runs
from groundcall.ledger.conversation import Conversation, lock_name
from groundcall.ledger.database import Job, Transaction
from groundcall.ledger.leases import Lease
from groundcall.ledger.records import ConversationState, Run
from groundcall.tools.context import Context

if TYPE_CHECKING:
    from groundcall.agent.agent import Agent

T = TypeVar("T")

CONVERSATION_WAIT = 30.0
MAX_PROMPT = 10_000_000


@dataclass(frozen=True, slots=True)
class Prompt:
    given: Any
    attachments: Sequence[Attachment]
    request_id: str | None
    names_conversation: bool


async def start(
    agent: "Agent", prompt: Prompt, conversation: Conversation, deps: Any, emit: Emit | None
) -> Run:
    text, problem = _text(agent, prompt.given)
    if not all(isinstance(attachment, Attachment) for attachment in prompt.attachments):
        raise UsageError("attachments is a list of Attachment('image/png', data=...) or (..., url=...).")
    request, content = None, ""
    if prompt.request_id is not None:
        request, content = repeats.request_tags(prompt.request_id, conversation.scope, text)
    run = Run(
        id=new_id("run"),
        conversation=conversation.id,
        model=agent.model.name,
        prompt_version=agent.prompt_version,
        created_at=conversation.database.now(),
        input_digest=content,
    )
    conversation.run = run.id
    message = Message("user", text, tuple(prompt.attachments))

    def begin(transaction: Transaction) -> Run | None:
        """This run, or the first one for its request, or None while the conversation is busy."""
        if request and (first := runs.of_request(transaction, request)):
            return first
        if lease.take(transaction, [lock_name(conversation.id)]):
            return None
        if not runs.insert(transaction, run, request):
            leases.release(transaction, lease.holder)
            return None
        _open_turn(transaction, conversation, run, agent.recent)
        agent.ledger.bound_size(transaction)
        # After the typed input that began it, a conversation goes on in the user's own words.
        if problem and not (conversation.messages and _is_speech(prompt.given)):
            return replace(
                run, phase="ended", stop="invalid_input", reason=f"the input is not valid ({problem})."
            )
        conversation.append(transaction, [message])
        return run

    # Nobody else can know of this conversation yet. A ledger's first use is never put off, so that
    # a wrong address is reported before a model is paid.
    is_unknown = not (
        prompt.names_conversation or request or emit or problem or conversation.database.prepare
    )
    async with leases.leased(agent.ledger.keeper, run.id) as lease:
        if is_unknown:
            _open_with_first_commit(agent, conversation, run, lease)
            conversation.messages.append(message)
            return await Loop(agent, conversation, run, lease, deps, emit).go()
        begun = await _when_free(conversation, begin)
        if begun.id == run.id:
            return await Loop(agent, conversation, begun, lease, deps, emit).go()
    if begun.input_digest != content or (prompt.names_conversation and begun.conversation != conversation.id):
        raise repeats.reused_request()
    # A redelivery usually means that the first process died. If it lives, this only reports.
    return await resume(agent, begun.id, deps, emit, executes=False)


async def _when_free(conversation: Conversation, take: Job[T | None]) -> T:
    """`take` gives None for as long as another run has the conversation."""
    async for _ in attempts(CONVERSATION_WAIT):
        if taken := await conversation.database.awrite(take):
            return taken
    raise BusyError(
        f"Another run is still using conversation '{conversation.id}'. Try again when it has ended."
    )


def _open_with_first_commit(agent: "Agent", conversation: Conversation, run: Run, lease: Lease) -> None:
    def create(transaction: Transaction) -> None:
        lease.take(transaction, [lock_name(conversation.id)])
        runs.insert(transaction, run, None)
        conversation.change(transaction, lambda state: _begin_turn(state, run, run.created_at.timestamp()))
        agent.ledger.bound_size(transaction)

    _begin_turn(conversation.state, run, run.created_at.timestamp())
    conversation.opening = create


def _begin_turn(state: ConversationState, run: Run, now: float) -> None:
    state.turn += 1
    state.heard, state.run = (state.turn, "", now), run.id


def _open_turn(
    transaction: Transaction, conversation: Conversation, run: Run, recent: history.Recent
) -> None:
    previous: list[str | None] = []

    def hear(state: ConversationState) -> None:
        previous.append(state.run)
        _begin_turn(state, run, transaction.now)

    conversation.open(transaction, hear)
    recent.load(transaction, conversation, previous[-1])
    if previous[-1] and history.unanswered(conversation.messages)[1]:
        made = [call for call in runs.get(transaction, previous[-1]).calls if call.run == previous[-1]]
        conversation.append(transaction, history.closing(conversation.messages, made))
    _tell_changes(transaction, conversation)


def _tell_changes(transaction: Transaction, conversation: Conversation) -> set[str]:
    """Tell the model of the calls that have moved since it last heard of them."""
    told = history.told_open(conversation.messages)
    now = (leases.current_if_kept(transaction, call_id) for call_id in sorted(told))
    moved = [call for call in now if call and call.status != told[call.id]]
    conversation.append(transaction, [history.update(call) for call in moved])
    return {call.id for call in moved}


async def resume(agent: "Agent", run_id: str, deps: Any, emit: Emit | None, *, executes: bool = True) -> Run:
    database = agent.ledger.database
    run = await agent.ledger.arun(run_id)
    if not executes and run.phase == "ended":
        return _as_it_stands(agent, await _judged_again(agent, run, deps), emit)
    # Each call has its own locks, so this needs no hold on the conversation.
    for call in run.calls if executes else ():
        await agent.gate.steps.resume(call, deps)
    conversation = Conversation(database, run.conversation, {})
    conversation.run = run.id

    def take_up(transaction: Transaction) -> tuple[Run, bool] | None:
        """The run, and whether it is ours to go on with. None while another run has the conversation."""
        now = runs.get(transaction, run_id)
        if any(call.status in (Status.RUNNING, Status.APPROVED) for call in now.calls):
            return now, False
        if lock := lease.take(transaction, [lock_name(run.conversation)]):
            return (replace(now, phase="talking", stop=None), False) if lock.is_for(run_id) else None
        conversation.state, _ = conversation.change(transaction, lambda _: None)
        agent.recent.load(transaction, conversation, conversation.state.run)
        return _reopened(transaction, conversation, runs.get(transaction, run_id))

    async with leases.leased(agent.ledger.keeper, run_id) as lease:
        run, goes_on = await _when_free(conversation, take_up)
        run = await _judged_again(agent, run, deps)
        if goes_on:
            return await Loop(agent, conversation, _typed(agent, run), lease, deps, emit).go()
    return _as_it_stands(agent, run, emit)


def _reopened(transaction: Transaction, conversation: Conversation, run: Run) -> tuple[Run, bool]:
    is_latest = conversation.state.run == run.id
    if history.unanswered(conversation.messages)[1]:
        if is_latest:
            return replace(run, stop=None, reason="", phase="talking"), True
        latest = runs.get(transaction, str(conversation.state.run))
        conversation.append(transaction, history.closing(conversation.messages, latest.calls))
    moved = _tell_changes(transaction, conversation) & {call.id for call in run.calls}
    if run.phase != "ended" and not is_latest and not moved:
        return replace(
            run, phase="ended", stop="stopped", reason="the conversation went on without it."
        ), True
    if run.phase != "ended":
        return replace(run, stop=None, reason=""), True
    if any(call.step < 0 for call in run.calls):
        # Routes have the last word, so the model is not asked again.
        changed = moved or _has_moved(run)
        return (replace(run, phase="routing", stop=None, reason=""), True) if changed else (run, False)
    if moved:
        return replace(run, phase="talking", stop=None, reason="", model_text=""), True
    # Its calls moved, and a later run has told the model. Only the verdict is out of date.
    return run, _has_moved(run)


def _has_moved(run: Run) -> bool:
    return run.phase == "ended" and verdict.conclude(run).status != run.status


async def _judged_again(agent: "Agent", run: Run, deps: Any) -> Run:
    """What the model said, and what `success` found, is out of date once a run's calls have moved."""
    if not _has_moved(run):
        return run
    # A run that missed a criterion took no route, and must not pass for one that did.
    if run.stop == "unmet" and (not agent.gate.routed or any(call.step < 0 for call in run.calls)):
        scope = run.calls[-1].scope if run.calls else {}
        ctx = Context(Conversation(agent.ledger.database, run.conversation, scope), run.id, deps)
        reason = await agent.success.unmet(_typed(agent, run), ctx) or agent.success.missing_receipt(run)
        run = replace(run, stop="unmet" if reason else None, reason=reason)
    return replace(run, model_text="")


def _as_it_stands(agent: "Agent", run: Run, emit: Emit | None) -> Run:
    now = verdict.conclude(_typed(agent, run), agent.wording)
    if emit and now.text:
        emit(now.text)
    is_elsewhere = run.phase != "ended" and run.stop is None and now.status != "needs_review"
    return replace(now, status="running") if is_elsewhere else now


def _typed(agent: "Agent", run: Run) -> Run:
    try:
        return (
            replace(run, output=agent.output.load(run.output_json))
            if agent.output and run.output_json
            else run
        )
    except ValueError as error:
        raise UsageError(
            f"The output of run {run.id} does not fit this agent's output type ({error}). "
            "Resume it with the agent that started it, or resume its calls through agent.gate."
        ) from None


def _text(agent: "Agent", given: Any) -> tuple[str, str]:
    """What the model is sent, and what is wrong with it."""
    try:
        text = given if isinstance(given, str) else dumps(given)
    except ValueError:
        raise UsageError(f"A prompt is text or JSON data, not a {type(given).__name__}.") from None
    if len(text) > MAX_PROMPT:
        raise UsageError(
            f"The prompt is over {MAX_PROMPT:,} characters. Send a part, or give a tool to read it."
        )
    if given is None or not text.strip():
        raise UsageError("The prompt is empty. Pass what the user said.")
    try:
        return storable(read_input(agent.input, given) if agent.input else text), ""
    except ValueError as error:
        return storable(text), str(error)


def _is_speech(given: Any) -> bool:
    return isinstance(given, str) and not given.lstrip().startswith(("{", "["))
