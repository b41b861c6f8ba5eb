"""The encodings: each pairs a wire schema with the functions that go to it and come back.

Every function passes a value of an unexpected type through untouched, for validation to name.
"""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from typing import Any

from groundcall.core.jsontext import JsonObject, dumps, loads
from groundcall.schema.validation import at_path, excerpt

Convert = Callable[[Any], Any]


def same(value: Any) -> Any:
    return value


@dataclass(frozen=True, slots=True)
class Outline:
    """Enough of a shape to tell it from the others in a union. Known before its members are built."""

    plain: tuple[type, ...] = ()
    """The containers, or None, that it encodes. Other scalars are never encoded."""
    container: type | None = None
    """What it is on the wire."""
    keys: frozenset[str] = frozenset()
    required: frozenset[str] = frozenset()
    tags: Mapping[str, list[Any]] = field(default_factory=dict)
    """The only values that some required keys can have."""

    def tags_match(self, value: Any) -> bool:
        return all(value.get(name) in allowed for name, allowed in self.tags.items())

    def renamed(self, aliases: Mapping[str, str]) -> "Outline":
        """With other keys on the wire. Those are no tags, since a tag has one name on both sides."""
        if not aliases:
            return self
        keys = frozenset(aliases.get(key, key) for key in self.keys)
        required = frozenset(aliases.get(key, key) for key in self.required)
        tags = {name: allowed for name, allowed in self.tags.items() if name not in aliases}
        return Outline(self.plain, self.container, keys, required, tags)

    def overlaps(self, other: "Outline") -> bool:
        return (
            self.container is other.container
            and self.required <= other.keys
            and other.required <= self.keys
            and all(
                any(tag in other.tags.get(name, tags) for tag in tags) for name, tags in self.tags.items()
            )
        )


@dataclass(frozen=True, slots=True)
class Shape:
    wire: JsonObject
    outline: Outline = field(default_factory=Outline)
    encode: Convert = same
    decode: Convert = same


class DecodeError(ValueError):
    """Gathers its path on the way up, so that decoding valid arguments keeps no path at all."""

    path: tuple[str | int, ...] = ()

    def __str__(self) -> str:
        return at_path(self.path, self.args[0])


def _within(step: str | int, convert: Convert, value: Any) -> Any:
    try:
        return convert(value)
    except DecodeError as error:
        error.path = (step, *error.path)
        raise


def unused_name(name: str, taken: Collection[str]) -> str:
    while name in taken:
        name += "_"
    return name


def closed(properties: JsonObject, optional: Collection[str] = ()) -> JsonObject:
    required = [name for name in properties if name not in optional]
    return {"type": "object", "properties": properties, "required": required, "additionalProperties": False}


def boxed(key: str, inner: Shape) -> Shape:
    """The value as the only member of an object."""
    keys = frozenset({key})

    def decode(value: Any) -> Any:
        return inner.decode(value[key] if isinstance(value, dict) and value.keys() == keys else value)

    outline = Outline(inner.outline.plain, dict, keys, keys)
    return Shape(closed({key: inner.wire}), outline, lambda value: {key: inner.encode(value)}, decode)


def json_text(plain: tuple[type, ...], description: str) -> Shape:
    """An object or array of no fixed structure, as `{"json_text": "[1, 2]"}`."""
    keys = frozenset({"json_text"})

    def decode(value: Any) -> Any:
        if not (isinstance(value, dict) and value.keys() == keys and isinstance(value["json_text"], str)):
            return value
        try:
            return loads(value["json_text"])
        except ValueError as error:
            raise DecodeError(f"json_text must hold complete, valid JSON ({error})") from None

    wire = closed({"json_text": {"type": "string", "description": description}})
    return Shape(wire, Outline(plain, dict, keys, keys), lambda value: {"json_text": dumps(value)}, decode)


def explicit_null() -> Shape:
    """A real null, where null itself has to mean that the key is left out."""
    keys = frozenset({"is_null"})
    return Shape(
        closed({"is_null": {"type": "boolean", "enum": [True]}}),
        Outline((type(None),), dict, keys, keys),
        lambda _: {"is_null": True},
        lambda value: None if value == {"is_null": True} else value,
    )


def array(item: Shape) -> Shape:
    def each(convert: Convert) -> Convert:
        def apply(value: Any) -> Any:
            if not isinstance(value, list):
                return value
            return [_within(index, convert, element) for index, element in enumerate(value)]

        return same if convert is same else apply

    return Shape(
        {"type": "array", "items": item.wire}, Outline((list,), list), each(item.encode), each(item.decode)
    )


def pairs(key: JsonObject, item: Shape) -> Shape:
    """A map, as `[{"key": "a", "value": 1}]`."""

    def encode(value: Any) -> Any:
        if not isinstance(value, dict):
            return value
        return [{"key": name, "value": item.encode(element)} for name, element in value.items()]

    def decode(value: Any) -> Any:
        if not (isinstance(value, list) and all(map(_is_pair, value))):
            return value
        result: JsonObject = {}
        for pair in value:
            _add(result, pair["key"], _within(pair["key"], item.decode, pair["value"]))
        return result

    wire = {"type": "array", "items": closed({"key": key, "value": item.wire})}
    return Shape(wire, Outline((dict,), list), encode, decode)


def _is_pair(value: Any) -> bool:
    return (
        isinstance(value, dict) and len(value) == 2 and "value" in value and isinstance(value.get("key"), str)
    )


def _add(result: JsonObject, key: str, value: Any) -> None:
    if key in result:
        raise DecodeError(f"the key {excerpt(key)} is given twice; give each key once")
    result[key] = value


def record(members: dict[str, Shape], optional: Collection[str], nulled: Collection[str]) -> Shape:
    """An object with fixed keys. Those in `nulled` are null on the wire when they are left out."""
    wire = closed({name: shape.wire for name, shape in members.items()}, optional)
    coded = {name: shape for name, shape in members.items() if shape.decode is not same}
    if not coded and not nulled:
        return Shape(wire)

    def encode(value: Any) -> Any:
        if not isinstance(value, dict):
            return value
        given = {name: coded[name].encode(item) if name in coded else item for name, item in value.items()}
        return given | {name: None for name in nulled if name not in given}

    def decode(value: Any) -> Any:
        if not isinstance(value, dict):
            return value
        return {
            name: _within(name, coded[name].decode, item) if name in coded else item
            for name, item in value.items()
            if item is not None or name not in nulled
        }

    return Shape(wire, Outline(), encode, decode)


def renamed(inner: Shape, wire: JsonObject, aliases: Mapping[str, str]) -> Shape:
    """A record, some of whose keys go by their aliases on the wire."""
    originals = {alias: name for name, alias in aliases.items()}

    def encode(value: Any) -> Any:
        if not isinstance(value, dict):
            return value
        return {aliases.get(name, name): item for name, item in inner.encode(value).items()}

    def decode(value: Any) -> Any:
        if not isinstance(value, dict):
            return value
        named: JsonObject = {}
        for key, item in value.items():
            _add(named, originals.get(key, str(key)), item)
        return inner.decode(named)

    return Shape(wire, inner.outline, encode, decode)


def open_record(fixed: Shape, slot: str, others: Shape) -> Shape:
    """A record whose undeclared keys travel as pairs, under the key `slot`."""
    declared = fixed.wire["properties"]

    def encode(value: Any) -> Any:
        if not isinstance(value, dict):
            return value
        rest = {name: item for name, item in value.items() if name not in declared}
        return fixed.encode({name: value[name] for name in value if name in declared}) | {
            slot: others.encode(rest)
        }

    def decode(value: Any) -> Any:
        if not isinstance(value, dict):
            return value
        result = fixed.decode({name: item for name, item in value.items() if name != slot})
        rest = {} if value.get(slot) is None else others.decode(value[slot])
        if not isinstance(rest, dict):
            raise DecodeError(f'{slot} must be a list of {{"key": ..., "value": ...}} objects')
        for name, item in rest.items():
            _add(result, name, item)
        return result

    wire = {"properties": declared | {slot: others.wire}, "required": [*fixed.wire["required"], slot]}
    return Shape(fixed.wire | wire, Outline(), encode, decode)


def positional(fields: Shape, names: list[str]) -> Shape:
    """A tuple, as a record with a key for each position, and any further items under `rest`."""
    keys = fields.wire["properties"].keys()

    def encode(value: Any) -> Any:
        if not isinstance(value, list):
            return value
        rest = {"rest": value[len(names) :]} if len(value) > len(names) or "rest" in keys else {}
        return fields.encode(dict(zip(names, value, strict=False)) | rest)

    def decode(value: Any) -> Any:
        if not (isinstance(value, dict) and value.keys() <= keys and isinstance(value.get("rest", []), list)):
            return value
        given = dict(fields.decode(value))
        rest = given.pop("rest", [])
        needed = names if rest else names[: len(given)]
        if gap := next((name for name in needed if name not in given), None):
            raise DecodeError(f"{gap} is needed, because a later item is given")
        return [*(given[name] for name in needed), *rest]

    return Shape(fields.wire, Outline(), encode, decode)
