"""Seeded schemas, and values that are likely to fit them. Callers keep the values that validate."""

from groundcall.schema import resolve_ref
from tests.support.strict_rules import anthropic_violations, openai_violations

RULES = {"openai": openai_violations, "anthropic": anthropic_violations}
# The encodings' own words are here, so that data collides with them.
NAMES = [
    "a",
    "b",
    "c",
    "key",
    "value",
    "json_text",
    "is_null",
    "other_properties",
    "option_2",
    "item_1",
    "rest",
]
SCALARS = {
    "string": ["", "x", "null", "[1]", 'é"\n', "2027-01-02", "AB12"],
    "integer": [0, 1, -3, 7, 50, 2**70],
    "number": [0.5, 1, -2.25, 10],
    "boolean": [True, False],
    "null": [None],
}


def anything(rng, depth=2):
    kind = rng.choice([*SCALARS, "object", "object", "array"] if depth else list(SCALARS))
    if kind == "object":
        return {name: anything(rng, depth - 1) for name in rng.sample(NAMES, rng.randrange(3))}
    if kind == "array":
        return [anything(rng, depth - 1) for _ in range(rng.randrange(3))]
    return rng.choice(SCALARS[kind])


def example(schema, rng, root=None, depth=9):
    root = root or schema
    if not isinstance(schema, dict) or not depth:
        return anything(rng)

    def inner(child):
        return example(child, rng, root, depth - 1)

    parts = [resolve_ref(root, schema["$ref"])] if "$ref" in schema else []
    parts += schema.get("allOf", []) + [rng.choice(schema[k]) for k in ("anyOf", "oneOf") if k in schema]
    values = [inner(part) for part in parts]
    if not values or "properties" in schema:
        values.append(own_example(schema, rng, inner))
    if all(isinstance(value, dict) for value in values):
        return {name: item for value in values for name, item in value.items()}
    return values[-1]


def own_example(schema, rng, inner):
    if "const" in schema or schema.get("enum"):
        return rng.choice(schema.get("enum") or [schema["const"]])
    kind = schema.get("type", "object" if "properties" in schema else None)
    kind = rng.choice(kind) if isinstance(kind, list) else kind
    if kind == "object":
        declared, required = schema.get("properties", {}), schema.get("required", [])
        names = [name for name in [*declared, *required] if name in required or rng.random() < 0.5]
        others = schema.get("additionalProperties", "properties" not in schema)
        if others is not False:
            names += rng.sample(NAMES, rng.randrange(3))
        return {name: inner(declared.get(name, others)) for name in names}
    if kind == "array":
        prefix = schema.get("prefixItems", [])
        items = [*prefix, *[schema.get("items", True)] * 2]
        return [inner(item) for item in items[: rng.choice([len(prefix), rng.randint(0, len(items))])]]
    return rng.choice(SCALARS[kind]) if kind else anything(rng)


def random_object(rng, depth):
    names = rng.sample(NAMES[: rng.choice([2, len(NAMES)])], rng.randint(1, 2))
    return {
        "type": "object",
        "properties": {name: random_part(rng, depth - 1) for name in names},
        "required": [name for name in names if rng.random() < 0.5],
        "additionalProperties": rng.choice([False, False, True, random_part(rng, 0)]),
    }


def random_part(rng, depth):
    def some():
        return [random_part(rng, depth - 1) for _ in range(rng.randint(1, 3))]

    leaves = [
        lambda: {"type": rng.choice([*SCALARS, "object", "array"])},
        lambda: {"type": rng.sample([*SCALARS, "object", "array"], 2), "minLength": 1, "maximum": 7},
        lambda: {"enum": [anything(rng, 1) for _ in range(2)]},
        lambda: {"const": rng.choice("xy")},
        lambda: {"$ref": rng.choice(["#", "#/$defs/shared"]), "description": "Again."},
        lambda: rng.choice([{}, True, False, {"not": {"type": "string"}}, {"default": None}]),
    ]
    branches = [
        lambda: random_object(rng, depth),
        lambda: {"anyOf": [random_object(rng, depth), random_object(rng, depth)]},
        lambda: {"type": "object", "additionalProperties": random_part(rng, depth - 1)},
        lambda: {"type": "array", "items": random_part(rng, depth - 1)},
        lambda: {
            "type": "array",
            "prefixItems": some(),
            "items": random_part(rng, 0),
            "minItems": rng.randrange(3),
        },
        lambda: {rng.choice(["anyOf", "anyOf", "oneOf", "allOf"]): some()},
    ]
    return rng.choice(branches if depth > 0 and rng.random() < 0.7 else leaves)()


def random_schema(rng):
    root = random_object(rng, 3)
    if rng.random() < 0.2:
        root = {rng.choice(["anyOf", "oneOf"]): [root, random_object(rng, 2)]}
    return root | {"$defs": {"shared": random_object(rng, 2)}}
