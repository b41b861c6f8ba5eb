"""Taking hold of a conversation: for a new run, or to resume one."""

from collections.abc import Awaitable, Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

from msgspec.structs import replace

from groundcall.agent import failures, state
from groundcall.agent.loop import Loop
from groundcall.agent.output import read_input
from groundcall.agent.parts import AgentParts
from groundcall.agent.progress import Progress, outer_run
from groundcall.agent.speaker import Emit
from groundcall.agent.state import Trigger
from groundcall.core.blocking import attempts
from groundcall.core.errors import BusyError, DecisionError, UsageError
from groundcall.core.ids import new_id
from groundcall.core.jsontext import dumps, storable
from groundcall.core.messages import BUTTON_NOTE, Attachment, Author, Message
from groundcall.core.states import Status
from groundcall.gate import buttons, verdict
from groundcall.gate.facts import Caller
from groundcall.ledger import questions, tags
from groundcall.ledger.conversation import Conversation
from groundcall.ledger.past import reused_request
from groundcall.ledger.records import Button, Call, Run

T = TypeVar("T")

CONVERSATION_WAIT = 30.0
MAX_PROMPT = 10_000_000


@dataclass(frozen=True, slots=True)
class Prompt:
    given: Any
    attachments: Sequence[Attachment]
    request_id: str | None
    names_conversation: bool
    author: Author


async def start(
    agent: AgentParts, prompt: Prompt, conversation: Conversation, deps: Any, emit: Emit | None
) -> Run:
    text, problem = _text(agent, prompt.given)
    is_list = isinstance(prompt.attachments, Iterable)
    if not (is_list and all(isinstance(attachment, Attachment) for attachment in prompt.attachments)):
        raise UsageError("attachments is a list of Attachment('image/png', data=...) or (..., url=...).")
    request, content = None, ""
    if prompt.request_id is not None:
        request, content = tags.request(prompt.request_id, conversation.scope, text)
    run = replace(_new_run(agent, conversation), input_digest=content, author=prompt.author)
    message = Message("user", text, tuple(prompt.attachments), author=prompt.author)

    runs = agent.ledger.run_store
    is_refused = False

    def message_for(earlier: list[Message]) -> Message | None:
        nonlocal is_refused
        # After the typed input that began it, a conversation goes on in the user's own words.
        is_refused = bool(problem) and not (earlier and _is_speech(prompt.given))
        return None if is_refused else message

    # Nobody else can know of this conversation yet. A ledger's first use is never put off, so that
    # a wrong address is reported before a model is paid.
    is_private = runs.has_been_used and not (prompt.names_conversation or request or emit or problem)
    async with runs.lease(run.id) as lease:
        if is_private:
            runs.begin_with_first_commit(lease, conversation, run)
            conversation.messages.append(message)
            return await _go(Progress(agent, conversation, run, lease, deps, emit))
        first = await _when_free(
            conversation, lambda: runs.begin(lease, conversation, run, request, message_for)
        )
        if first.id == run.id:
            if is_refused:
                run = state.move(run, Trigger.INVALID_INPUT, f"the input is not valid ({problem}).")
            return await _go(Progress(agent, conversation, run, lease, deps, emit))
    if first.input_digest != content or (prompt.names_conversation and first.conversation != conversation.id):
        raise reused_request()
    if not prompt.names_conversation:
        await runs.hand_out_again(first)
    # A redelivery usually means that the first process died. If it lives, this only reports.
    return await resume(agent, first.id, deps, emit, executes=False)


async def press(agent: AgentParts, button: Button, scope: Mapping[str, Any] | None, deps: Any) -> Run:
    """A run that begins with a click, and not with a message. A second click gets the same run."""
    call, conversation = await buttons.find(agent.ledger, button.call, scope)
    request, content = tags.request(f"{tags.OWN_REQUEST}button {call.id}", {}, [button.name, button.key])
    runs = agent.ledger.run_store
    first = await runs.of_request(request)
    if first is None:
        # Before a run is begun, so that a click on an old question leaves no trace.
        if button.name == "decline":
            questions.require_question(call)
        else:
            questions.open_question(conversation.state, call, button.key)
        run = replace(_new_run(agent, conversation), input_digest=content, button=button)
        note = Message("note", BUTTON_NOTE + _in_words(button, call))
        async with runs.lease(run.id) as lease:
            first = await _when_free(
                conversation, lambda: runs.begin(lease, conversation, run, request, lambda _: note)
            )
            if first.id == run.id:
                return await _go(Progress(agent, conversation, run, lease, deps, None))
    if first.input_digest != content:
        raise DecisionError(f"The question of call {call.id} has been answered otherwise.")
    return await resume(agent, first.id, deps, None, executes=False)


def _in_words(button: Button, call: Call) -> str:
    if button.name == "choose":
        return f"of the candidates for {call.tool}, they mean {dumps(button.key)}. Go on with that one."
    if state.is_made_by(button, call):
        return f"yes to {call.tool} ({call.id}). The call is made for you, so do not make it again."
    if button.name == "confirm":
        return f"yes to {call.tool} ({call.id}). Call the tool that asked for it again."
    return f"no to {call.tool} ({call.id}). Do not call it again unless they ask for it."


def _new_run(agent: AgentParts, conversation: Conversation) -> Run:
    now = conversation.now()
    conversation.run = new_id("run", now)
    outer = outer_run()
    return Run(
        id=conversation.run,
        conversation=conversation.id,
        outer_run=outer.run.id if outer else None,
        model=agent.model.name,
        prompt_version=agent.prompt_version,
        created_at=now,
    )


async def resume(
    agent: AgentParts, run_id: str, deps: Any, emit: Emit | None = None, *, executes: bool = True
) -> Run:
    """Without `executes`, its approved and unknown calls are left as they are."""
    runs = agent.ledger.run_store
    run = await agent.ledger.arun(run_id)
    if run.verdict_on_turn is not None:
        raise UsageError(
            f"{run_id} is a gate's verdict, and no agent's run. Resume its calls through the gate."
        )
    if not executes and run.phase == "ended":
        return _as_it_stands(agent, await _judged_again(agent, run, deps), emit)
    conversation = agent.ledger.store.conversation(run.conversation, {})
    conversation.run = run.id
    calls = list(run.calls)
    try:
        # Each call has its own locks, so this needs no hold on the conversation.
        for place, call in enumerate(run.calls if executes else ()):
            if call.tool in agent.gate.driver.tools or not call.asked_in:  # A nested agent resumes its own.
                calls[place] = await agent.gate.driver.resume(call, deps)
        async with runs.lease(run_id) as lease:
            found = await _when_free(conversation, lambda: runs.take_up(lease, conversation, run_id))
            reopened = state.reopen(found)
            judged = await _judged_again(agent, reopened or found.run, deps)
            if reopened:
                return await _go(Progress(agent, conversation, _typed(agent, judged), lease, deps, emit))
        return _as_it_stands(agent, judged, emit)
    except Exception as error:
        if getattr(error, "run", None) is None:
            failures.attach(
                error, verdict.conclude(replace(run, calls=calls, model_text=""), phrases=agent.gate.phrases)
            )
        raise


async def delegate(
    agent: AgentParts, task: str, conversation: Conversation, deps: Any, request_id: str | None
) -> Run:
    """The run of an agent that is another's tool. Afterwards `conversation` has all of its messages."""
    prompt = Prompt(task, (), request_id, names_conversation=True, author="model")
    run = await start(agent, prompt, conversation, deps, None)
    # Staff may have approved a call while the process that first asked was down.
    is_ready = any(call.status is Status.APPROVED for call in run.calls)
    if is_ready:
        run = await resume(agent, run.id, deps)
    # A run that is resumed, as one is whose task came a second time, works on a copy of its own.
    if is_ready or not conversation.messages:
        conversation.messages = await agent.ledger.amessages(run.conversation)
    return run


async def outermost(agent: AgentParts, run_id: str) -> Run:
    """An inner agent's call names that agent's run, and the one to resume is the user's."""
    run = await agent.ledger.arun(run_id)
    while run.outer_run and state.is_delegated(run):
        run = await agent.ledger.arun(run.outer_run)
    return run


async def _go(progress: Progress) -> Run:
    return await Loop(progress, resume).go()


async def _when_free(conversation: Conversation, take: Callable[[], Awaitable[T | None]]) -> T:
    """`take` gives None for as long as another run has the conversation."""
    async for _ in attempts(CONVERSATION_WAIT):
        if taken := await take():
            return taken
    raise BusyError(
        f"Another run is still using conversation '{conversation.id}'. Try again when it has ended."
    )


async def _judged_again(agent: AgentParts, run: Run, deps: Any) -> Run:
    """What the model said, and what `success` found, is out of date once a run's calls have moved."""
    if not state.is_out_of_date(run):
        return run
    # A run that missed a criterion took no route, and must not pass for one that did.
    last = agent.team.member(run.agent)
    if run.stop == "unmet" and (not last.gate.routed or any(map(state.is_routed, run.calls))):
        scope = run.calls[-1].scope if run.calls else {}
        caller = Caller(agent.ledger.store.conversation(run.conversation, scope), deps)
        ctx = agent.gate.driver.context(caller, run.id)
        success = agent.success.along_with(last.success)
        unmet = await success.unmet(_typed(agent, run), ctx) or success.missing_receipt(run)
        run = state.judged(run, unmet)
    return replace(run, model_text="")


def _as_it_stands(agent: AgentParts, run: Run, emit: Emit | None) -> Run:
    now = verdict.conclude(_typed(agent, run), agent.wording, agent.gate.phrases)
    if emit and now.text:
        emit(now.text)
    is_elsewhere = run.phase != "ended" and run.stop is None and now.status != "needs_review"
    return replace(now, status="running") if is_elsewhere else now


def _typed(agent: AgentParts, run: Run) -> Run:
    output = agent.team.member(run.agent).output
    try:
        return replace(run, output=output.load(run.output_json)) if output and run.output_json else run
    except ValueError as error:
        raise UsageError(
            f"The output of run {run.id} does not fit this agent's output type ({error}). "
            "Resume it with the agent that started it, or resume its calls through agent.gate."
        ) from None


def _text(agent: AgentParts, given: Any) -> tuple[str, str]:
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
