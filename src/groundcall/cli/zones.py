"""The time zone assistant's one tool, grounded in the IANA list and in GeoNames' cities."""

import gzip
import json
import re
import unicodedata
from collections import defaultdict
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from typing import Annotated, NamedTuple
from zoneinfo import ZoneInfo

from groundcall.core.jsontext import JsonObject
from groundcall.core.spelling import nearest_spellings
from groundcall.grounding.source import Source
from groundcall.tools.context import Context
from groundcall.tools.tool import tool

INSTRUCTIONS = "You tell the time. Never guess which place the user means."
CITIES = files("groundcall.cli") / "cities" / "cities.json.gz"
"""The README beside it gives its source, licence and layout."""

_DWARFS = 10
"""A city so many times larger than its namesakes is the one that people mean: Paris is not in Texas."""
_COUNTRY_NICKNAMES = {"GB": ("UK", "Britain", "Great Britain"), "US": ("America",), "AE": ("UAE",)}


@dataclass(frozen=True, slots=True)
class Zone:
    id: str
    places: str = ""


class _City(NamedTuple):
    population: int
    zone: str
    label: str
    within: frozenset[str]
    """What may stand beside its name: its zone's area, its country, its state."""


def spelling(name: str) -> str:
    """A name without its accents, capitals and punctuation. The table has other names in this form."""
    if not name.isascii():
        name = "".join(c for c in unicodedata.normalize("NFKD", name) if not unicodedata.combining(c))
    return " ".join(name.casefold().replace("_", " ").replace("-", " ").replace(".", "").split())


@cache
def _iana() -> dict[str, str]:
    # The package's list, since the system's also holds entries such as `localtime`.
    names = files("tzdata").joinpath("zones").read_text().split()
    return {name.casefold(): name for name in names if name != "Factory"}


class _Atlas:
    """The cities of more than 15,000 people, by name, by their other names, and by country or state."""

    def __init__(self) -> None:
        self.named: dict[str, list[_City]] = defaultdict(list)
        self.also_named: dict[str, list[_City]] = defaultdict(list)
        self.regions: dict[str, list[_City]] = defaultdict(list)
        for code, country in json.loads(gzip.decompress(CITIES.read_bytes())).items():
            self._add_country(code, country)

    def _add_country(self, code: str, country: JsonObject) -> None:
        spelled = cache(spelling)
        for zone, cities in country["zones"].items():
            beside = [*zone.split("/")[:-1], code, country["iso3"], *_COUNTRY_NICKNAMES.get(code, ())]
            for name, state, population, other_names in cities:
                regions = [country["name"], country["states"][state]] if state else [country["name"]]
                within = frozenset(map(spelled, [*regions, *beside, state])) - {""}
                city = _City(population, zone, f"{name}, {regions[-1]}", within)
                self.named[spelling(name)].append(city)
                for region in regions:
                    self.regions[spelled(region)].append(city)
                for other in other_names:
                    self.also_named[other].append(city)

    def cities(self, name: str, within: set[str]) -> list[_City]:
        """The cities that a name may mean, largest first."""
        named = [city for city in self.named.get(name, ()) if within <= city.within]
        least = _DWARFS * max((city.population for city in named), default=0)
        others = [c for c in self.also_named.get(name, ()) if within <= c.within and c.population >= least]
        region = [city for city in self.regions.get(name, ()) if within <= city.within]
        found = sorted({*named, *others}, key=_size, reverse=True)
        if region:
            largest = {city.zone: city for city in sorted(region, key=_size)}
            rivals = [city for city in named if city.population * _DWARFS > max(map(_size, region))[0]]
            return sorted({*largest.values(), *rivals}, key=_size, reverse=True)
        return [city for city in found if city.population * _DWARFS >= found[0].population]


def _size(city: _City) -> tuple[int, str]:
    return city.population, city.label


_atlas = cache(_Atlas)


def _parts(value: str) -> tuple[str, set[str]]:
    """The place and what narrows it down, from `Europe/Seville` or `Springfield, Illinois`."""
    *areas, place = value.split("/")
    name, *regions = re.split(r"[,()]", place)
    return spelling(name), set(map(spelling, [*areas, *regions])) - {""}


def _zones(cities: list[_City]) -> list[Zone]:
    labels: dict[str, list[str]] = defaultdict(list)
    for city in cities:
        labels[city.zone].append(city.label)
    return [Zone(zone, "; ".join(list(dict.fromkeys(names))[:3])) for zone, names in labels.items()]


def find_zone(value: str) -> list[Zone]:
    if known := _iana().get(value.strip().replace(" ", "_").casefold()):
        return [Zone(known)]
    name, within = _parts(value)
    cities, words = _atlas().cities(name, within), name.split()
    # Without a comma, as in `America/Springfield_Illinois`.
    for cut in range(len(words) - 1, max(len(words) - 4, 0), -1):
        cities = cities or _atlas().cities(" ".join(words[:cut]), within | {" ".join(words[cut:])})
    return _zones(cities)


def suggest_zones(value: str) -> list[Zone]:
    """The same name in another part of the world, or else names that are spelled much like it."""
    name, _ = _parts(value)
    atlas = _atlas()
    if elsewhere := atlas.cities(name, set()):
        return _zones(elsewhere)
    names = [*atlas.named, *atlas.also_named, *atlas.regions]
    near = nearest_spellings(name, names, least=0.87, limit=10)
    cities = {city for spelled, _ in near for city in atlas.cities(spelled, set())}
    return _zones(sorted(cities, key=_size, reverse=True))[:3]


zones = Source("timezone", find=find_zone, suggest=suggest_zones, label=lambda zone: zone.places)


@tool(effect="read")
def get_current_time(timezone: Annotated[str, zones], ctx: Context) -> dict[str, str]:
    """Get the current time in a time zone.

    Args:
        timezone: An IANA time zone name, or the name of a city.
    """
    now = ctx.now.astimezone(ZoneInfo(timezone))
    return {"timezone": timezone, "time": f"{now:%H:%M}", "date": f"{now:%A %d %B %Y}"}
