"""A model, its tools and a ledger."""

from collections.abc import AsyncGenerator, Callable, Generator, Iterable, Mapping, Sequence
from typing import Any, Literal, TypedDict, Unpack, get_args

from groundcall.agent import delegation, entry, events
from groundcall.agent.budget import Budget, budgets_in
from groundcall.agent.instructions import Instructions, hook_for, version_of
from groundcall.agent.output import Output, Routes, adapter_for
from groundcall.agent.parts import TeamParts
from groundcall.agent.speaker import Emit, Event
from groundcall.agent.success import Criterion, Success
from groundcall.agent.team import Team
from groundcall.agent.tool_list import ToolList
from groundcall.core.blocking import blocking
from groundcall.core.errors import DeclarationError, UsageError
from groundcall.core.ids import new_id
from groundcall.core.messages import Attachment, Author
from groundcall.core.prices import Price
from groundcall.gate.gate import MAX_RESULT, Gate
from groundcall.gate.nesting import outer_caller
from groundcall.gate.phrases import ENGLISH, Phrases
from groundcall.gate.reviewer import Reviewer
from groundcall.gate.verdict import Wording
from groundcall.ledger.conversation import as_scope
from groundcall.ledger.ledger import Address, Ledger
from groundcall.ledger.records import Button, Call, Run
from groundcall.models import Model, resolve_model
from groundcall.tools.tool import Tool


class RunOptions(TypedDict, total=False):
    """The keyword arguments of `Agent.run` and `Agent.stream`."""

    conversation: str | None
    """One to continue, or an id of your own for a new one."""
    scope: Mapping[str, Any] | None
    """Who is asking, as JSON. It is the same for the whole conversation."""
    deps: Any
    """Live objects for `ctx.deps`. They are never stored."""
    request_id: str | None
    """A request that is delivered again with this id gets its first run."""
    attachments: Sequence[Attachment]
    """Images and files that come with the prompt."""
    author: Author
    """Who wrote the prompt. Only the "user" can agree to anything, and a "model" vouches for no value.

    By default it is the user, unless the agent is run from inside a tool. Your own text is "application".
    """


class Agent:
    """The loop around a gate. One agent serves any number of conversations at once.

    Args:
        model: A model, or a string such as "openai:gpt-4o".
        tools: Those that the model may ask for.
        instructions: The system prompt: text, or a function of `ctx` that writes it for each run.
        name: What the other agents of a team know it by.
        description: Tells those agents when to hand the conversation to it.
        handoffs: Agents that the model may pass the conversation to.
        input: The type that a prompt must have, if it is not text.
        output: The type of the answer, which is then in `run.output`.
        routes: Maps a type in the output to the tool that acts on it.
        success: What must hold for a run to be `completed`: `wrote(tool)`, a function of `run`, `output`
            or `ctx`, or a list of those.
        ledger: A `Ledger`, or its path or URL. By default `GROUNDCALL_LEDGER`, or else one in memory.
        budget: A `Budget`, or a list of them.
        price: For a model whose price is not listed.
        max_context: The most tokens that are sent. A provider's "too long" shortens the conversation anyway.
        max_turns: The most turns of the model in each run, and in each resume.
        max_tokens: The most tokens for each run, and for each resume.
        max_result: The most characters of a result that the model is sent. The ledger keeps the rest.
        timeout: The most seconds for each run, and for each resume.
        settings: For the provider, such as `{"temperature": 0}`.
        reader: The model that reads a user's reply where the rules cannot tell whether it is a yes. By
            default the agent's own, unless that is local or scripted. With False there is none.
        review: Gives each write a second opinion.
        phrases: What users read, in your words or language.
        wording: A function of the run that writes `run.text` when there are notices. It must show them.
        stream_early: Stream the text of an agent that can write word by word, even a false claim.
        on_pending: Is given each call that starts to wait for approval.
        prompt_version: Labels the lookups. By default it changes with the instructions.
    """

    def __init__(
        self,
        model: str | Model,
        *,
        tools: Iterable[Tool[..., Any]] = (),
        instructions: Instructions = "",
        name: str = "",
        description: str = "",
        handoffs: Iterable["Agent"] = (),
        input: Any = None,
        output: Any = None,
        routes: Routes | None = None,
        success: Criterion | Sequence[Criterion] | None = None,
        ledger: Ledger | Address | None = None,
        budget: Budget | Sequence[Budget] | None = None,
        price: Price | None = None,
        max_context: int | None = None,
        max_turns: int = 25,
        max_tokens: int | None = None,
        max_result: int = MAX_RESULT,
        timeout: float | None = None,
        settings: Mapping[str, Any] | None = None,
        reader: str | Model | Literal[False] | None = None,
        review: Reviewer | None = None,
        phrases: Phrases = ENGLISH,
        wording: Wording | None = None,
        stream_early: bool = False,
        on_pending: Callable[[Call], object] | None = None,
        prompt_version: str | None = None,
    ) -> None:
        optional = (max_tokens, max_context, timeout)
        limits = [max_turns, max_result, *(limit for limit in optional if limit is not None)]
        if not all(isinstance(limit, int | float) and limit > 0 for limit in limits):
            raise DeclarationError(
                "max_turns, max_tokens, max_context, max_result and timeout must be numbers above zero."
            )
        if not isinstance(routes or {}, Mapping):
            raise DeclarationError("routes maps types to tools, as in routes={Recommendation: purchase}.")
        if not isinstance(price, Price | None):
            raise DeclarationError("price takes a Price, as in price=Price(input=1.25, output=10).")
        if not isinstance(handoffs, Iterable):
            raise DeclarationError("handoffs is a list of agents, as in handoffs=[billing].")
        self.model = resolve_model(model)
        self.name, self.description, self.handoffs = name, description, list(handoffs)
        self.instructions, self.instructions_hook = instructions, hook_for(instructions)
        self.prompt_version = prompt_version or version_of(instructions)
        self.budgets: Sequence[Budget] = budgets_in(budget)
        self.price, self.max_context = price, max_context
        self.gate = Gate(
            tools,
            ledger=ledger,
            routed=(routes or {}).values(),
            max_result=max_result,
            on_pending=on_pending,
            reader=_default_reader(self.model) if reader is None else reader or None,
            review=review,
            phrases=phrases,
            model=self.model.name,
            prompt_version=self.prompt_version,
        )
        """The `Gate` that its calls go through, which a worker can also use."""
        self.ledger = self.gate.ledger
        """The `Ledger` with its runs and calls, where they are also approved."""
        self.input = None if input in (None, str) else adapter_for("input", input)
        self.output = Output(output, routes or {}) if routes or output not in (None, str) else None
        self.stream_early = stream_early
        self.tool_list = ToolList(self.gate)
        self.max_turns, self.max_tokens, self.timeout = max_turns, max_tokens, timeout
        self.settings = dict(settings or {})
        self.wording = wording
        self.success = Success(success)
        self.team: TeamParts = Team(self)
        self.success.require_tools(self.gate.driver.tools.values())

    def as_tool(self, name: str, description: str) -> Tool[..., Any]:
        """This agent as a tool of another, which gives it a task and gets its answer.

        It runs under the outer run's scope and budgets, and only the real user can agree to anything.
        Its receipts, questions, approvals and usage are part of the outer run, whose resume resumes it.

        Args:
            name: The tool's name.
            description: Tells the outer model what to use it for.
        """
        return delegation.as_tool(self, name, description, entry.delegate)

    def _with_team(self) -> "Agent":
        if not self.team.is_current:
            self.team = self.team.renewed()
        return self

    async def arun(self, prompt: Any, **options: Unpack[RunOptions]) -> Run:
        """Answer one message.

        An error that breaks the run off, such as a `ModelError`, has it as `run`, and it can be resumed.

        Args:
            prompt: The user's text, or a value of the agent's `input` type.
            **options: `conversation`, `scope` and the rest of `RunOptions`.
        """
        return await self._start(prompt, options, None)

    async def aresume(self, run_id: str, *, scope: Mapping[str, Any] | None = None, deps: Any = None) -> Run:
        """Execute the run's approved calls, reconcile its unknown ones, and let the model go on.

        Safe to call any number of times, from any process.

        Args:
            run_id: The `id` of the run.
            scope: Give it when a customer names the run: another's raises `ScopeError`.
            deps: Live objects for `ctx.deps`. Those of the first request were not stored.
        """
        run = await entry.outermost(self, run_id)
        if scope is not None:
            await self.ledger.store.conversation(run.conversation, as_scope(scope)).verify_scope()
        return await entry.resume(self._with_team(), run.id, deps, None)

    async def aconfirm(
        self, call_id: str, *, scope: Mapping[str, Any] | None = None, deps: Any = None
    ) -> Run:
        """The user pressed Yes under a held call. It is made, through every step, and the model goes on.

        A second click gets the same run. Give `scope` when the id comes from a customer: another's call
        raises `ScopeError`. A question that is over, as the user has written since, raises `DecisionError`.
        """
        return await entry.press(self._with_team(), Button("confirm", call_id), scope, deps)

    async def adecline(
        self, call_id: str, *, scope: Mapping[str, Any] | None = None, deps: Any = None
    ) -> Run:
        """The user pressed No, or None of these. The question is over, and a held call is `cancelled`."""
        return await entry.press(self._with_team(), Button("decline", call_id), scope, deps)

    async def achoose(
        self, call_id: str, key: str, *, scope: Mapping[str, Any] | None = None, deps: Any = None
    ) -> Run:
        """The user pressed the candidate with this `key`. The model is told, and goes on with that record."""
        return await entry.press(self._with_team(), Button("choose", call_id, str(key)), scope, deps)

    run = blocking(arun)
    confirm = blocking(aconfirm)
    decline = blocking(adecline)
    choose = blocking(achoose)
    resume = blocking(aresume)

    def astream(self, prompt: Any, **options: Unpack[RunOptions]) -> AsyncGenerator[Event, None]:
        """Pieces of text for the user, each `Call` as it ends, and last the `Run`."""
        return events.async_events(lambda emit: self._start(prompt, options, emit))

    def stream(self, prompt: Any, **options: Unpack[RunOptions]) -> Generator[Event, None, None]:
        """Pieces of text for the user, each `Call` as it ends, and last the `Run`."""
        return events.blocking_events(lambda emit: self._start(prompt, options, emit))

    async def _start(self, given: Any, options: RunOptions, emit: Emit | None) -> Run:
        for unknown in options.keys() - RunOptions.__annotations__.keys():
            raise UsageError(
                f"A run has no option '{unknown}'. Use: {', '.join(RunOptions.__annotations__)}."
            )
        author = options.get("author", "model" if outer_caller() else "user")
        if author not in get_args(Author):
            raise UsageError(f"author is one of {', '.join(get_args(Author))}, not {author!r}.")
        name = options.get("conversation")
        scope = as_scope(options.get("scope"))
        conversation = self.ledger.store.conversation(new_id("conv") if name is None else name, scope)
        prompt = entry.Prompt(
            given,
            attachments=options.get("attachments") or (),
            request_id=options.get("request_id"),
            names_conversation=name is not None,
            author=author,
        )
        return await entry.start(self._with_team(), prompt, conversation, options.get("deps"), emit)


def _default_reader(model: Model) -> Model | None:
    """A small local model takes too many replies for a yes, and a script has no turn for the question."""
    return None if model.name.partition(":")[0] in ("local", "scripted") else model
