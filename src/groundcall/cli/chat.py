"""`groundcall chat`: a conversation with the user's own agent."""

import getpass
import sys
from collections.abc import Callable, Sequence
from functools import partial
from typing import Annotated, TypeVar

from cyclopts import Parameter

from groundcall.agent.agent import Agent
from groundcall.cli import dialogue
from groundcall.cli.targets import load_target, parse_scope
from groundcall.cli.terminal import err, plain
from groundcall.cli.views import row
from groundcall.core.errors import DecisionError, ModelError, UsageError
from groundcall.core.jsontext import JsonObject
from groundcall.gate.notices import describe
from groundcall.ledger.records import Notice, Run

T = TypeVar("T")

_COMMANDS = "Commands: /yes [N], /no [N], /pick N, /approve [CALL], /deny [CALL], /resume, /new, /quit"
_PAUSED = ("needs_approval", "needs_review", "running")


def chat(
    target: str,
    /,
    *,
    scope: Annotated[list[str] | None, Parameter(negative=())] = None,
    conversation: str | None = None,
) -> None:
    """Talk to your own agent, one line a message, and see each call that it makes. Its tools really run.

    Args:
        target: The agent, as module:name or path/to/file.py:name.
        scope: Whom the conversation is for, as KEY=TEXT or as a JSON object. May be repeated.
        conversation: The id of a conversation to continue.
    """
    given = parse_scope(scope or [])
    agent = load_target(target)
    if not isinstance(agent, Agent):
        raise UsageError(f"{target} is a {type(agent).__name__}, not an Agent. Name a groundcall.Agent.")
    dialogue.ready(agent.model)
    if dialogue.at_terminal():
        err.print(plain(f"Talking to {target} on {agent.model.name}. {_COMMANDS}"), style="dim")
    talk = _Talk(agent, given, conversation)
    while (line := dialogue.read(dialogue.prompt("you"))) not in (None, "/quit"):
        try:
            talk.hear(line)
        except (ModelError, DecisionError, UsageError) as error:
            # A script's later lines would answer questions that were never asked.
            if not dialogue.at_terminal():
                raise
            row("error", str(error), "red", err)
    if talk.conversation and not agent.ledger.in_memory:
        err.print(
            plain(f"To go on later, add --conversation {talk.conversation}"), style="dim", soft_wrap=True
        )


class _Talk:
    def __init__(self, agent: Agent, scope: JsonObject, conversation: str | None) -> None:
        self._agent, self._scope, self.conversation = agent, scope, conversation
        self._questions: list[Notice] = []
        """What the last run asked the user, in the order in which it was shown."""
        if conversation:
            newest = agent.ledger.runs(conversation=conversation, limit=1, newest_first=True)
            self._questions = [notice for run in newest for notice in run.notices if notice.asks]

    def hear(self, line: str) -> None:
        match line.split():
            case []:
                return
            case ["/approve" | "/deny" as command, *ids] if len(ids) < 2:
                self._decide(command, *ids)
            case ["/yes", *number] if len(number) < 2:
                self._press(self._agent.confirm, self._question(*number, asks="confirm"))
            case ["/no", *number] if len(number) < 2:
                self._press(self._agent.decline, self._question(*number))
            case ["/pick", place, *number] if len(number) < 2:
                question = self._question(*number, asks="choose")
                key = _numbered(question.candidates, place, "candidate").key
                self._press(partial(self._agent.choose, key=key), question)
            case ["/resume"]:
                self._resume()
            case ["/new"]:
                self.conversation, self._questions = None, []
            case [word, *_] if word[0] == "/" and word[1:].isalpha():
                raise UsageError(f"'{line}' is not a command. {_COMMANDS}")
            case _:
                self._say(line)

    def _say(self, line: str) -> None:
        if not dialogue.at_terminal():
            row("you", line)
        try:
            events = self._agent.stream(line, conversation=self.conversation, scope=self._scope)
            self._ended(dialogue.follow(events, speaker="agent"))
        except ModelError as error:
            if error.run:
                self.conversation = error.run.conversation
            raise

    def _question(self, number: str | None = None, *, asks: str | None = None) -> Notice:
        """The open question with that number, or else the only one that the button fits."""
        named = self._questions if number is None else [_numbered(self._questions, number, "question")]
        fitting = [question for question in named if asks in (None, question.asks)]
        if not fitting:
            raise UsageError("No open question takes that answer. Write a message instead.")
        if len(fitting) > 1:
            raise UsageError(f"Several questions are open. Add the number of one, 1 to {len(named)}.")
        return fitting[0]

    def _press(self, button: Callable[..., Run], question: Notice) -> None:
        others = [other for other in self._questions if other is not question]
        run = dialogue.follow_step(partial(button, question.call, scope=self._scope), speaker="agent")
        self._ended(run, still_open=others)

    def _decide(self, command: str, id: str | None = None) -> None:
        ledger = self._agent.ledger
        # By run, since a call that was first asked for in another conversation belongs to that one.
        runs = [ledger.run(run.id) for run in self._paused()]
        waiting = {call.id: run for run in runs for call in run.pending}
        chosen = [call_id for call_id in waiting if id in (None, call_id)]
        if len(chosen) != 1:
            ids = ", ".join(waiting)
            raise UsageError(f"Name one waiting call: {ids}." if ids else "No call is waiting for approval.")
        decide = ledger.approve if command == "/approve" else ledger.deny
        decide(chosen[0], by=getpass.getuser())
        self._ended(dialogue.resume(self._agent, waiting[chosen[0]], speaker="agent"))

    def _resume(self) -> None:
        if not (paused := self._paused()):
            raise UsageError("No run of this conversation is paused.")
        for run in paused:
            self._ended(dialogue.resume(self._agent, run, speaker="agent"))

    def _paused(self) -> list[Run]:
        if not self.conversation:
            return []
        runs = self._agent.ledger.runs(conversation=self.conversation, limit=sys.maxsize)
        return [run for run in runs if run.phase != "ended" or run.status in _PAUSED]

    def _ended(self, run: Run, *, still_open: Sequence[Notice] = ()) -> None:
        self.conversation = run.conversation
        if run.status != "completed":
            row("status", run.status, "dim")
        for call in run.pending:
            row("waiting", f"{call.id}: {describe(call)}. /approve or /deny it.", "yellow")
        asked = [*still_open, *(notice for notice in run.notices if notice.asks)]
        self._questions = list({notice.text: notice for notice in asked}.values())
        for number, question in enumerate(self._questions, 1):
            which = f" {number}" if len(self._questions) > 1 else ""
            button = "/yes" if question.asks == "confirm" else "/pick N"
            row("question", f"{question.action}: {button}{which} or /no{which}, or answer in words", "yellow")


def _numbered(shown: Sequence[T], number: str, kind: str) -> T:
    by_number = {str(place): each for place, each in enumerate(shown, 1)}
    if number not in by_number:
        raise UsageError(f"There is no {kind} {number}. The numbers are: {', '.join(by_number) or 'none'}.")
    return by_number[number]
