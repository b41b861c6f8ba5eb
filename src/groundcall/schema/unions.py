"""Join shapes so that a wire value can be decoded in only one way."""

from contextlib import suppress
from typing import Any

from groundcall.core.jsontext import JsonObject
from groundcall.schema.shapes import Convert, DecodeError, Outline, Shape, boxed, same, unused_name
from groundcall.schema.validation import Validator


def union(options: list[Shape], definitions: JsonObject) -> Shape:
    if len(options) == 1:
        return options[0]
    if all(option.decode is same for option in options):
        return Shape(_any_of(options))
    options = _separated(options)
    objects = [option for option in options if option.outline.container is dict]
    # Only one list can be left that needs decoding, and then it is the only list.
    decode_list = next((option.decode for option in options if option.outline.container is list), same)

    def decode(value: Any) -> Any:
        if isinstance(value, dict):
            option = _meant(objects, value)
            return option.decode(value) if option else value
        return decode_list(value)

    plain = tuple(kind for option in options for kind in option.outline.plain)
    return Shape(_any_of(options), Outline(plain), _encoder(options, decode, definitions), decode)


def _encoder(options: list[Shape], decode: Convert, definitions: JsonObject) -> Convert:
    validators: dict[int, Validator] = {}

    def fits(option: Shape, wire: Any) -> bool:
        if id(option) not in validators:
            validators[id(option)] = Validator({**option.wire, "$defs": definitions}, formats=False)
        return validators[id(option)].accepts(wire)

    def encode(value: Any) -> Any:
        likely = [o for o in options if isinstance(value, o.outline.plain) and o.outline.tags_match(value)]
        if len(likely) == 1:
            return likely[0].encode(value)
        fallback = value
        for option in likely:
            wire = option.encode(value)
            with suppress(DecodeError):
                if decode(wire) == value:
                    if fits(option, wire):
                        return wire
                    fallback = wire
        return fallback

    return encode


def _any_of(options: list[Shape]) -> JsonObject:
    if all(option.wire.keys() == {"type"} for option in options):
        kinds = list(dict.fromkeys(option.wire["type"] for option in options))
        return {"type": kinds if len(kinds) > 1 else kinds[0]}
    return {"anyOf": [option.wire for option in options]}


def _separated(options: list[Shape]) -> list[Shape]:
    """Box each encoded option that could be mistaken for another, as an empty map is for an empty list."""
    taken = {key for option in options for key in option.outline.keys}
    settled = [option for option in options if option.decode is same]
    result = []
    for number, option in enumerate(options, 1):
        if option.decode is not same:
            if any(option.outline.overlaps(other.outline) for other in settled):
                option = boxed(unused_name(f"option_{number}", taken), option)
            settled.append(option)
        result.append(option)
    return result


def _meant(options: list[Shape], value: JsonObject) -> Shape | None:
    """The option that the value fits exactly or, failing that, the only one that comes near."""
    tagged = [option for option in options if option.outline.tags_match(value)]
    near = [option for option in tagged if value.keys() <= option.outline.keys]
    for option in near:
        if option.outline.required <= value.keys():
            return option
    near = near or [option for option in tagged if not option.outline.keys.isdisjoint(value)]
    return near[0] if len(near) == 1 else None
