"""`groundcall chat`: a conversation with the user's own agent."""

import getpass
import sys
from typing import Annotated

from cyclopts import Parameter

from groundcall.agent.agent import Agent
from groundcall.cli import dialogue
from groundcall.cli.targets import load_target, parse_scope
from groundcall.cli.terminal import err, plain
from groundcall.cli.views import row
from groundcall.core.errors import DecisionError, ModelError, UsageError
from groundcall.core.jsontext import JsonObject
from groundcall.gate.notices import describe
from groundcall.ledger.records import Run

_COMMANDS = "Commands: /approve [CALL], /deny [CALL], /resume, /new, /quit"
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

    def hear(self, line: str) -> None:
        match line.split():
            case []:
                return
            case ["/approve" | "/deny" as command, *ids] if len(ids) < 2:
                self._decide(command, *ids)
            case ["/resume"]:
                self._resume()
            case ["/new"]:
                self.conversation = None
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

    def _ended(self, run: Run) -> None:
        self.conversation = run.conversation
        if run.status != "completed":
            row("status", run.status, "dim")
        for call in run.pending:
            row("waiting", f"{call.id}: {describe(call)}. /approve or /deny it.", "yellow")
