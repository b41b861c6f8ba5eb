"""Every identifier is looked up, and the function's arguments are built from what was found."""

import copy
from collections.abc import Callable, Collection, Iterable, Sequence
from typing import Any

import pydantic

from groundcall.core.jsontext import JsonObject, dumps, storable
from groundcall.core.log import log
from groundcall.core.states import Status
from groundcall.gate import arguments, identity, provenance
from groundcall.gate.arguments import at
from groundcall.gate.facts import YES, Caller, Request, Resolved
from groundcall.gate.stop import Stop, finding_of, refusal
from groundcall.grounding.annotation import Grounding
from groundcall.grounding.source import Match, Mentioned, Source
from groundcall.ledger.records import Candidate, Lookup, Outcome
from groundcall.tools.canonical import plain
from groundcall.tools.context import Context, Identified
from groundcall.tools.identifiers import Location, Site
from groundcall.tools.parameters import explain
from groundcall.tools.tool import Tool

MAX_IDENTIFIERS = 1000
MAX_IDENTIFIER_LENGTH = 1000
_FAILURES = ("unresolved", "ambiguous")

MakeContext = Callable[[Sequence[Identified]], Context]


async def resolve(tool: Tool[..., Any], request: Request, caller: Caller, context: MakeContext) -> Resolved:
    """Parse the arguments and look them up. If that fails, the finding names every bad identifier."""
    supplied: JsonObject = {}
    resolver = None
    try:
        supplied = arguments.read(request.arguments)
        supplied = arguments.decode(tool, supplied, request.provider)
        resolver = _Resolver(tool, supplied, caller, context)
        return await resolver.resolve()
    except Stop as stop:
        return Resolved(stop.finding, supplied, resolver.lookups() if resolver else ())


class _Resolver:
    def __init__(
        self, tool: Tool[..., Any], supplied: JsonObject, caller: Caller, context: MakeContext
    ) -> None:
        self._tool, self._supplied, self._caller = tool, supplied, caller
        self._sites = tool.plan.sites(supplied)
        self._working = copy.deepcopy(supplied) if self._sites else supplied
        """The arguments, in which records and keys take the place of what was supplied."""
        self._values: dict[str, Any] = {}
        self._found: dict[Location, Lookup | None] = {}
        self._keys: dict[int, Any] = {}
        """By the `id()` of each record."""
        self._siblings: dict[Location, Any] = {}
        self._vetted: dict[Grounding, list[Any]] = {}
        self._identified: list[Identified] = []
        self._ctx = context(self._identified)  # A `find` can ask it for the records found so far.
        for site in self._sites:
            if site.source and not isinstance(site.source, Source):
                self._vetted.setdefault(site.source, []).append(site.value)

    async def resolve(self) -> Resolved:
        if len(self._sites) > MAX_IDENTIFIERS:
            message = f"A call takes at most {MAX_IDENTIFIERS:,} identifiers. Split it up."
            raise Stop(refusal(Status.INVALID, message))
        signature = self._tool.signature
        waiting = {site.location[0] for site in self._sites if isinstance(site.source, Source)}
        # The other arguments come first, so that a malformed call costs no lookup.
        self._convert([name for name in signature.names if name not in waiting])
        for site in self._sites:
            await self._find(site)
        lookups = self.lookups()
        if failures := [lookup for lookup in lookups if lookup.outcome in _FAILURES]:
            ambiguous = all(lookup.outcome == "ambiguous" for lookup in failures)
            raise Stop(refusal(Status.AMBIGUOUS if ambiguous else Status.UNRESOLVED, _explain(failures)))
        self._convert(waiting)

        values = {name: self._values[name] for name in signature.names if name in self._values}
        values |= {name: value for name, value in self._working.items() if name not in signature.names}
        plain_values = {
            name: plain(value, self._keys)
            for name, value in values.items()
            if name in self._supplied or not signature.is_generated(name)
        }
        return Resolved(YES, self._supplied, lookups, tuple(self._identified), values, plain_values)

    def lookups(self) -> tuple[Lookup, ...]:
        """Those made so far, in the order of the arguments."""
        found = [self._found.get(site.location) for site in self._sites]
        return tuple(lookup for lookup in found if lookup)

    def _convert(self, names: Collection[Any]) -> None:
        fresh = [name for name in names if name not in self._values]
        try:
            self._values |= self._tool.signature.convert(self._working, fresh, self._vetted) if fresh else {}
        except pydantic.ValidationError as error:
            raise arguments.invalid(explain(error)) from None
        except Exception as error:
            raise Stop(finding_of(error, f"A validator of {self._tool.name}", Status.INVALID)) from None

    async def _find(self, site: Site) -> bool:
        """Whether the identifier can be used. One that depends on a bad one is not looked up."""
        if site.location not in self._found:
            self._found[site.location] = None
            if isinstance(site.source, Source):
                await self._look_up(site, site.source)
            else:
                self._note(site)
        found = self._found[site.location]
        return found is not None and found.outcome not in _FAILURES

    def _note(self, site: Site) -> None:
        """An identifier with no table behind it."""
        lookup = _lookup(site, "unverified")
        if site.source is Mentioned and self._caller.transcript:
            origin = provenance.origin_of_value(self._tool, self._caller, site.value)
            lookup = _lookup(site, "mentioned" if origin else "unmentioned", origin=origin)
        self._found[site.location] = lookup
        if site.source is Mentioned:
            self._identify(site, lookup, site.value, [site.value])

    def _identify(self, site: Site, lookup: Lookup, record: Any, keys: Iterable[Any]) -> None:
        scope = self._caller.conversation.scope
        lookup = self._found[site.location] = identity.with_subject(site.source, lookup, scope)
        tag = identity.tag_of(site.source, lookup, scope)
        self._identified += [Identified(tag, lookup.source, lookup.subject, record, key) for key in keys]

    async def _look_up(self, site: Site, source: Source[Any]) -> None:
        try:
            value, is_possible = source.as_declared(site.value), len(str(site.value)) <= MAX_IDENTIFIER_LENGTH
        except ValueError:
            value, is_possible = site.value, False
        inputs = await self._inputs(site, value, source.find.names)
        if inputs is None:
            return
        try:
            matches = await source.matches(inputs) if is_possible else []
        except Exception as error:
            self._found[site.location] = _lookup(site, "outage")
            raise Stop(finding_of(error, source.find.role)) from None
        if len(matches) == 1:
            self._accept(site, source, matches[0])
            return
        shown = matches or await self._suggest(site, source, value)
        candidates = tuple(Candidate(storable(str(m.key)), storable(m.label)) for m in shown)
        lookup = _lookup(site, "ambiguous" if matches else "unresolved", candidates=candidates)
        self._found[site.location] = lookup

    async def _suggest(self, site: Site, source: Source[Any], value: Any) -> list[Match]:
        value = value[:MAX_IDENTIFIER_LENGTH] if isinstance(value, str) else value
        inputs = await self._inputs(site, value, source.suggest.names) if source.suggest else None
        try:
            return await source.candidates(inputs) if inputs else []
        except Exception:
            # The answer is still "not found".
            log.exception("suggest of source '%s' raised", source.name)
            return []

    def _accept(self, site: Site, source: Source[Any], match: Match) -> None:
        key, origin = storable(str(match.key)), None
        if self._tool.is_write and self._caller.transcript and not source.is_vocabulary:
            origin = provenance.origin_of_record(self._tool, self._caller, site.value, key)
        lookup = _lookup(site, "resolved", key=key, label=storable(match.label), origin=origin)
        passed = match.record if site.passes == "record" else _canonical(site, match)
        keys = [match.key]
        if isinstance(site.value, dict) and site.passes != "record":
            # The tool gets the object and never sees the key, so `ctx.record` must know it by that.
            keys.append(source.as_declared(passed) if site.passes == "value" else passed)
        self._identify(site, lookup, match.record, keys)
        self._keys[id(match.record)] = match.key
        self._vetted.setdefault(source, []).append(passed)
        at(self._working, site.location[:-1])[site.location[-1]] = passed

    async def _inputs(self, site: Site, value: Any, names: Iterable[str]) -> dict[str, Any] | None:
        index = next((step for step in reversed(site.location) if isinstance(step, int)), None)
        own_name = next(step for step in reversed(site.location) if isinstance(step, str))
        inputs = {own_name: value, "value": value, "index": index, "ctx": self._ctx}
        for name in names:
            if name not in inputs and (location := self._nearest(site, name)):
                if location not in self._siblings and not await self._resolve_sibling(site, location):
                    return None
                inputs[name] = self._siblings[location]
        return inputs

    def _nearest(self, site: Site, name: str) -> Location | None:
        for depth in reversed(range(1, len(site.location))):
            around = at(self._working, site.location[:depth])
            if isinstance(around, dict) and name in around:
                return (*site.location[:depth], name)
        return (name,) if name in self._tool.signature.names else None

    async def _resolve_sibling(self, site: Site, location: Location) -> bool:
        if site.location[: len(location)] == location:
            self._siblings[location] = at(self._supplied, location)
            return True
        inside = [other for other in self._sites if other.location[: len(location)] == location]
        if not all([await self._find(other) for other in inside]):
            return False
        if len(location) == 1:
            self._convert(location)
        top = len(location) == 1
        self._siblings[location] = self._values.get(str(location[0])) if top else at(self._working, location)
        return True


def _canonical(site: Site, match: Match) -> Any:
    """The record's key, in the JSON type that the model supplied."""
    key = plain(match.key, {})
    if isinstance(site.value, dict):
        return {**site.value, **key} if isinstance(key, dict) else site.value
    return str(key) if isinstance(site.value, str) else key


def _lookup(site: Site, outcome: Outcome, **fields: Any) -> Lookup:
    value = site.value if isinstance(site.value, str) else dumps(site.value)
    source = site.source.name if site.source else ""
    return Lookup(site.path, storable(value[:MAX_IDENTIFIER_LENGTH]), outcome, source, **fields)


def _explain(failures: list[Lookup]) -> str:
    problems = [
        f"{lookup.argument}: {'more than one' if lookup.outcome == 'ambiguous' else 'no'} {lookup.source} "
        f"matches {dumps(lookup.value[:100])}."
        for lookup in failures
    ]
    asks = any(lookup.candidates for lookup in failures)
    advice = "Ask the user which of did_you_mean they mean." if asks else "Look it up, or ask the user."
    return f"Not done. {' '.join(problems)} {advice} Do not guess."
