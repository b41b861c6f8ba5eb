"""The audit itself: one pass that learns, then one over its notes that judges."""

import json
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from tempfile import SpooledTemporaryFile
from typing import TYPE_CHECKING, Any, Generic, TypeVar

import msgspec

from groundcall.audit.claims import find_claims, find_repeats
from groundcall.audit.conversation import Conversation
from groundcall.audit.findings import Finding, Kind
from groundcall.audit.names import matches, words
from groundcall.audit.references import MAX_ARGUMENTS, References
from groundcall.audit.steps import Step, attach, read_steps
from groundcall.core.errors import UsageError
from groundcall.core.verbs import sounds_like_write
from groundcall.grounding.source import Source

if TYPE_CHECKING:
    from groundcall.gate.gate import Gate

T = TypeVar("T")


class Spool(Generic[T]):
    """A list that moves to an unnamed temporary file once it is large. Fill it first, then read it."""

    def __init__(self, kind: Any) -> None:
        self._file = SpooledTemporaryFile(2**22)  # noqa: SIM115
        self._decode = msgspec.json.Decoder(kind).decode
        self.length = 0

    def append(self, item: T) -> None:
        self._file.write(msgspec.json.encode(item) + b"\n")
        self.length += 1

    def __iter__(self) -> Iterator[T]:
        at = 0
        while True:
            self._file.seek(at)  # Another reader may have moved it.
            if not (lines := self._file.readlines(2**16)):
                return
            at = self._file.tell()
            yield from map(self._decode, lines)

    def __del__(self) -> None:
        self._file.close()


@dataclass(slots=True)
class Tally:
    """Identifiers by where they came from."""

    verified: int = 0
    copied: int = 0
    unmentioned: int = 0
    untraced: int = 0
    """A ledger of the gate alone does not keep the conversation that would tell."""

    @property
    def total(self) -> int:
        return self.verified + self.copied + self.unmentioned + self.untraced

    def share(self, count: int) -> float:
        return count / self.total if self.total else 0.0


@dataclass(slots=True)
class Report:
    """What an audit found. The counts that end in `_in_log` cover the whole log, not only the last calls."""

    conversations_in_log: int = 0
    calls_in_log: int = 0
    bad_lines: int = 0
    """How often the log was not read, or only in part. Whoever reads the log sets it."""
    conversations: int = 0
    calls: int = 0
    identifiers: Tally = field(default_factory=Tally)
    in_writes: Tally = field(default_factory=Tally)
    arguments: dict[tuple[str, str], Tally] = field(default_factory=dict)
    """By tool and argument."""
    write_tools: set[str] = field(default_factory=set)
    lookups: Counter[str] = field(default_factory=Counter)
    """Real lookups by outcome, from a gate or a ledger."""
    kinds: Counter[Kind] = field(default_factory=Counter)
    findings: Spool[Finding] = field(default_factory=lambda: Spool(Finding))


class _Notes(msgspec.Struct, array_like=True):
    conversation: str | int
    place: str
    scope: str
    steps: list[Step]
    findings: list[Finding]


def audit(
    conversations: Iterable[Conversation],
    *,
    last: int | None = 100,
    gate: "Gate | None" = None,
    scope: Mapping[str, Any] | None = None,
    scope_from: Sequence[str] = (),
    instructions: str = "",
    identifiers: Sequence[str] = (),
    ignore: Sequence[str] = (),
    writes: Sequence[str] = (),
    reads: Sequence[str] = (),
    on_progress: Callable[[int, int], None] = lambda done, total: None,
) -> Report:
    """Report on the last calls, having learned from every conversation.

    Args:
        conversations: What `read_logs` gives.
        last: How many of the newest calls to report on, or None for all.
        gate: Its lookups run for those calls, and never a tool.
        scope: The scope of those lookups. The record's own `scope` is added to it.
        scope_from: Fields of each record that are then added too.
        instructions: The system prompt, where the log leaves it out.
        identifiers: Arguments that are identifiers: `ARGUMENT` or `TOOL.ARGUMENT`, with `*` for any text.
        ignore: Arguments that are not.
        writes: Tools that change something, where their names do not say so.
        reads: Tools that only read.
        on_progress: Is told how much is done, and the total.
    """
    if last is not None and last < 1:
        raise UsageError(f"Cannot audit the last {last} calls. Give a number from 1 up.")
    if any(isinstance(names, str) and names for names in (scope_from, identifiers, ignore, writes, reads)):
        raise UsageError("scope_from, identifiers, ignore, writes and reads are lists. Write ['name'].")
    is_write = _effects(gate, writes, reads)
    references = References(identifiers, ignore)
    notes: Spool[_Notes] = Spool(_Notes)
    report = Report()
    for conversation in conversations:
        named = {name: conversation.fields[name] for name in scope_from if name in conversation.fields}
        its_scope = json.dumps({**(scope or {}), **conversation.scope, **named}, default=str)
        steps = read_steps(conversation, is_write, f"{instructions}\n{its_scope}")
        references.learn(steps)
        found = [*find_claims(conversation, steps), *find_repeats(conversation, steps)]
        notes.append(_Notes(conversation.id, conversation.place, its_scope, steps, found))
        report.calls_in_log += len(steps)
        report.conversations_in_log += 1

    wanted = min(last or report.calls_in_log, report.calls_in_log)
    for each in _tail(notes, report.calls_in_log - wanted):
        for step in each.steps:
            if gate:
                _look_up(gate, step, json.loads(each.scope))
            each.findings += _judge(each.conversation, step, references, report)
        for finding in sorted(each.findings, key=lambda finding: finding.message_index):
            report.kinds[finding.kind] += 1
            report.findings.append(msgspec.structs.replace(finding, place=each.place))
        report.conversations += 1
        on_progress(report.calls, wanted)
    return report


def _effects(gate: "Gate | None", writes: Sequence[str], reads: Sequence[str]) -> Callable[[str], bool]:
    @lru_cache(4096)
    def is_write(tool: str) -> bool:
        if matches(tool, writes) or matches(tool, reads):
            return matches(tool, writes)
        declared = gate.find(tool) if gate else None
        return declared.effect != "read" if declared else sounds_like_write(words(tool))

    return is_write


def _tail(notes: Iterable[_Notes], skip: int) -> Iterator[_Notes]:
    """What is left without the first `skip` calls."""
    for each in notes:
        if skip and skip >= len(each.steps):
            skip -= len(each.steps)
            continue
        if skip:
            each.steps, skip = each.steps[skip:], 0
            each.findings = [found for found in each.findings if found.message_index >= each.steps[0].index]
        yield each


def _look_up(gate: "Gate", step: Step, scope: Mapping[str, Any]) -> None:
    tool = gate.find(step.tool)
    sources = [each.source for each in tool.identifiers] if tool else []
    exempt = {each.name for each in sources if isinstance(each, Source) and not each.provenance}
    for value, lookup in attach(step, gate.lookups(step.tool, step.arguments, scope=scope)):
        # Nobody has to mention a word from a fixed vocabulary.
        if lookup.outcome == "resolved" and lookup.source in exempt:
            value.origin = "verified"


def _judge(conversation: str | int, step: Step, references: References, report: Report) -> Iterator[Finding]:
    report.calls += 1
    if step.write and len(report.write_tools) < MAX_ARGUMENTS:
        report.write_tools.add(step.tool)
    for value in step.values:
        if not value.origin or not references.holds(step.tool, value):
            continue
        if value.lookup in ("resolved", "unresolved", "ambiguous", "outage"):
            report.lookups[value.lookup] += 1
        tallies = [report.identifiers, report.in_writes] if step.write else [report.identifiers]
        if (key := (step.tool, value.pattern)) in report.arguments:
            tallies.append(report.arguments[key])
        elif len(report.arguments) < MAX_ARGUMENTS:
            tallies.append(report.arguments.setdefault(key, Tally()))
        for tally in tallies:
            setattr(tally, value.origin, getattr(tally, value.origin) + 1)
        if value.origin != "unmentioned" and not value.lookup:
            continue
        for kind in ("unmentioned", "unresolved", "ambiguous"):
            if kind in (value.origin, value.lookup):
                yield Finding(
                    conversation, step.index, step.tool, value.argument, value.value, kind, step.has_happened
                )
