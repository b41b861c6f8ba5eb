"""Step 2: every identifier is looked up, and the function's arguments are built from what was found."""

import copy
import functools
from collections.abc import Collection, Iterable
from typing import Any

import pydantic

from groundcall.core.jsontext import digest, dumps, storable
from groundcall.core.states import Status
from groundcall.gate.attempt import Attempt, Found, Stop, log, stop_for
from groundcall.gate.parsing import invalid
from groundcall.grounding.annotation import Grounding
from groundcall.grounding.mentions import token
from groundcall.grounding.source import Match, Mentioned, Source
from groundcall.ledger.records import Candidate, Lookup, Outcome
from groundcall.tools.canonical import comparable, plain
from groundcall.tools.context import record_tag
from groundcall.tools.identifiers import Location, Site
from groundcall.tools.parameters import explain

MAX_IDENTIFIERS = 1000
MAX_IDENTIFIER_LENGTH = 1000
_FAILURES = ("unresolved", "ambiguous")


async def resolve(attempt: Attempt) -> None:
    """Sets the attempt's `found`, `values` and `arguments`, or raises `Stop` with every bad identifier."""
    sites = attempt.tool.plan.sites(attempt.supplied)
    if len(sites) > MAX_IDENTIFIERS:
        raise Stop(Status.INVALID, f"A call takes at most {MAX_IDENTIFIERS:,} identifiers. Split it up.")
    resolver = _Resolver(attempt, sites)
    names = attempt.tool.signature.names
    waiting = {site.location[0] for site in sites if isinstance(site.source, Source)}
    # The other arguments come first, so that a malformed call costs no lookup.
    resolver.convert([name for name in names if name not in waiting])
    try:
        for site in sites:
            await resolver.find(site)
    finally:
        attempt.found = [found for site in sites if (found := resolver.found.get(site.location))]
    if failures := [found.lookup for found in attempt.found if found.lookup.outcome in _FAILURES]:
        ambiguous = all(lookup.outcome == "ambiguous" for lookup in failures)
        raise Stop(Status.AMBIGUOUS if ambiguous else Status.UNRESOLVED, _explain(failures))
    resolver.convert(waiting)

    extra = {name: value for name, value in resolver.working.items() if name not in names}
    attempt.values = {name: resolver.values[name] for name in names if name in resolver.values} | extra
    keys = {id(found.match.record): found.match.key for found in attempt.found if found.match}
    signature = attempt.tool.signature
    attempt.arguments = {
        name: plain(value, keys)
        for name, value in attempt.values.items()
        if name in attempt.supplied or not signature.is_generated(name)
    }


def fingerprint(attempt: Attempt) -> str:
    """Equal for two calls whose scope, tool and canonical values are."""
    signature = attempt.tool.signature
    given = {
        name: value
        for name, value in (attempt.arguments or {}).items()
        if not signature.is_default(name, attempt.values[name])
    }
    # No source gives these a canonical form, and a@x.com is the same address as A@x.com.
    mentioned = [found.site.value for found in attempt.found if found.site.source is Mentioned]
    spellings = {value: token(value) for value in mentioned if isinstance(value, str)}
    return digest([attempt.scope, attempt.tool.name, comparable(given, spellings)])


class _Resolver:
    def __init__(self, attempt: Attempt, sites: list[Site]) -> None:
        self._attempt = attempt
        self._sites = sites
        self.working = copy.deepcopy(attempt.supplied) if sites else attempt.supplied
        """The arguments, in which records and keys take the place of what was supplied."""
        self.values: dict[str, Any] = {}
        self.found: dict[Location, Found | None] = {}
        self._siblings: dict[Location, Any] = {}
        self._vetted: dict[Grounding, list[Any]] = {}
        attempt.ctx._resolved = []
        for site in sites:
            if site.source and not isinstance(site.source, Source):
                self._vetted.setdefault(site.source, []).append(site.value)

    def convert(self, names: Collection[Any]) -> None:
        try:
            fresh = [name for name in names if name not in self.values]
            self.values |= self._attempt.tool.signature.convert(self.working, fresh, self._vetted)
        except pydantic.ValidationError as error:
            raise invalid(explain(error)) from None
        except Exception as error:
            raise stop_for(error, f"A validator of {self._attempt.tool.name}", Status.INVALID) from None

    async def find(self, site: Site) -> bool:
        """Whether the identifier can be used. One that depends on a bad one is not looked up."""
        if site.location not in self.found:
            self.found[site.location] = None
            if isinstance(site.source, Source):
                await self._look_up(site, site.source)
            else:
                self._note(site)
        found = self.found[site.location]
        return found is not None and found.lookup.outcome not in _FAILURES

    def _note(self, site: Site) -> None:
        tag = ""
        if site.source is Mentioned:
            tag = f"value {digest([self._attempt.scope, token(site.value)])}"
            self._attempt.ctx._resolved.append((tag, site.value, site.value))
        self.found[site.location] = Found(site, _lookup(site, "unverified"), tag=tag)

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
            self.found[site.location] = Found(site, _lookup(site, "outage"))
            raise stop_for(error, source.find.role) from None
        if len(matches) == 1:
            self._accept(site, source, matches[0])
            return
        shown = matches or await self._suggest(site, source, value)
        candidates = tuple(Candidate(storable(str(m.key)), storable(m.label)) for m in shown)
        lookup = _lookup(site, "ambiguous" if matches else "unresolved", candidates=candidates)
        self.found[site.location] = Found(site, lookup)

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
        lookup = _lookup(site, "resolved", key=storable(str(match.key)), label=storable(match.label))
        tag = record_tag(source.name, match.key)
        self.found[site.location] = Found(site, lookup, match, tag)
        self._attempt.ctx._resolved.append((tag, match.record, match.key))
        passed = match.record if site.passes == "record" else _canonical(site, match)
        if isinstance(site.value, dict) and site.passes != "record":
            # The tool gets the object and never sees the key, so `ctx.record` must know it by that.
            given = source.as_declared(passed) if site.passes == "value" else passed
            self._attempt.ctx._resolved.append((tag, match.record, given))
        self._vetted.setdefault(source, []).append(passed)
        _at(self.working, site.location[:-1])[site.location[-1]] = passed

    async def _inputs(self, site: Site, value: Any, names: Iterable[str]) -> dict[str, Any] | None:
        index = next((step for step in reversed(site.location) if isinstance(step, int)), None)
        own_name = next(step for step in reversed(site.location) if isinstance(step, str))
        inputs = {own_name: value, "value": value, "index": index, "ctx": self._attempt.ctx}
        for name in names:
            if name not in inputs and (location := self._nearest(site, name)):
                if location not in self._siblings and not await self._resolve_sibling(site, location):
                    return None
                inputs[name] = self._siblings[location]
        return inputs

    def _nearest(self, site: Site, name: str) -> Location | None:
        for depth in reversed(range(1, len(site.location))):
            around = _at(self.working, site.location[:depth])
            if isinstance(around, dict) and name in around:
                return (*site.location[:depth], name)
        return (name,) if name in self._attempt.tool.signature.names else None

    async def _resolve_sibling(self, site: Site, location: Location) -> bool:
        if site.location[: len(location)] == location:
            self._siblings[location] = _at(self._attempt.supplied, location)
            return True
        inside = [other for other in self._sites if other.location[: len(location)] == location]
        if not all([await self.find(other) for other in inside]):
            return False
        if len(location) == 1:
            self.convert(location)
        top = len(location) == 1
        self._siblings[location] = self.values.get(str(location[0])) if top else _at(self.working, location)
        return True


def _at(arguments: Any, location: Location) -> Any:
    return functools.reduce(lambda holder, step: holder[step], location, arguments)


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
