"""Calls and ledgers outlive the code that made them. This is what a process does about that."""

import re
from collections.abc import Mapping
from typing import Any

from msgspec.structs import replace

from groundcall.gate import identity
from groundcall.gate.facts import Deploy, Resumed
from groundcall.grounding.source import Source
from groundcall.ledger.records import Call
from groundcall.ledger.store import Store
from groundcall.tools.tool import Tool

_NUMBERED = re.compile(r"(?:[vV]?\d{1,18}(?:[.-]\d{1,18})*)?")


async def introduce(store: Store, tools: Mapping[str, Tool[..., Any]]) -> None:
    """Before a gate's first call, make the calls of earlier deploys protect what today's code asks for.

    A source may have been renamed since, or a limit declared, and format 0001 had other rules of identity.
    """
    counters = {(name, counter) for name, tool in tools.items() for counter in tool.counters}
    backlog = await store.backlog(tools, counters)
    if backlog.is_empty:
        return
    for source in {source for name in backlog.tools_with_calls for source in tools[name].sources.values()}:
        if isinstance(source, Source):
            await source.prepare()
    await store.work_off(backlog, lambda call: _identified_anew(tools[call.tool], call))


def _identified_anew(tool: Tool[..., Any], call: Call) -> Call:
    """A lookup goes by the source that its argument has today."""
    by_path = {each.path: each.source for each in tool.identifiers}
    lookups = []
    for lookup in call.lookups:
        source = tool.sources.get(lookup.source) or (by_path.get(lookup.argument) if lookup.source else None)
        renamed = replace(lookup, source=source.name) if source else lookup
        lookups.append(identity.with_subject(source, renamed, call.scope))
    return identity.identified(tool, replace(call, lookups=tuple(lookups)))


async def compare(
    store: Store, tool: Tool[..., Any], call: Call, *, has_deps: bool, by_worker: bool
) -> Resumed:
    """How this process stands to a call that has waited."""
    is_same = call.version == tool.version
    return Resumed(
        by_worker=by_worker,
        is_new_edit=call.is_unchecked_edit,
        lacks_deps=call.needs_deps and not has_deps,
        lacks_context=tool.lacks_context,
        deploy=Deploy.SAME if is_same else await _order(store, tool, call),
        has_other_version=not is_same and call.declared_version != tool.declared_version,
    )


async def _order(store: Store, tool: Tool[..., Any], call: Call) -> Deploy:
    """By `version=` where both are numbers, and else by which of the two the ledger saw first."""
    ours, theirs = _numbers(tool.declared_version), _numbers(call.declared_version)
    if ours is not None and theirs is not None and ours != theirs:
        return Deploy.NEWER if ours > theirs else Deploy.OLDER
    our_place, their_place = await store.deploy_numbers(tool.version, call.version)
    if our_place is None:
        return Deploy.UNCLEAR
    # A call whose definition has no place was made before the ledger kept them.
    return Deploy.NEWER if our_place > (their_place or 0) else Deploy.OLDER


def _numbers(version: str) -> list[int] | None:
    """Of "", "2", "v1.10" or "2027-01-02"."""
    return [int(part) for part in re.findall(r"\d+", version)] if _NUMBERED.fullmatch(version) else None
