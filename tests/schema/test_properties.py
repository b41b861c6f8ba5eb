import copy
import json
import os
import random

import pytest

from groundcall.core.errors import DeclarationError
from groundcall.schema import Validator, compile_strict
from tests.schema.generate import RULES, anything, example, random_schema

EFFORT = int(os.environ.get("FUZZ_EFFORT", "1"))
pytestmark = pytest.mark.parametrize("provider", RULES)


def text(value):
    """Compared as text, since True == 1."""
    return json.dumps(value, sort_keys=True)


def test_valid_arguments_survive_the_wire(provider):
    checked = 0
    for seed in range(250 * EFFORT):
        rng = random.Random(seed)
        schema = random_schema(rng)
        before = text(schema)
        compiled = compile_strict(schema, provider)
        assert text(schema) == before
        assert compiled.strict == (not RULES[provider](compiled.schema)), seed
        plain, wire = Validator(schema), Validator(compiled.schema)
        for value in filter(plain.accepts, [example(schema, rng, depth=6) for _ in range(12)]):
            sent = compiled.encode(value)
            assert wire.problems(sent) == [], (seed, value)
            assert text(compiled.decode(sent)) == text(value), seed
            checked += 1
    assert checked > 1000


def test_any_wire_value_decodes_or_raises_value_error(provider):
    for seed in range(150 * EFFORT):
        rng = random.Random(seed)
        schema = random_schema(rng)
        compiled, validator = compile_strict(schema, provider), Validator(schema)
        for _ in range(8):
            sent = damaged(example(compiled.schema, rng, depth=6), rng)
            before = text(sent)
            try:
                value = compiled.decode(sent)
            except ValueError:
                continue
            assert text(sent) == before
            assert bool(validator.problems(value)) != validator.accepts(value)


def test_a_damaged_schema_compiles_or_is_refused(provider):
    outcomes = set()
    for seed in range(400 * EFFORT):
        rng = random.Random(seed)
        schema = damaged(random_schema(rng), rng, KEYWORDS)
        if seed % 2 and isinstance(schema, dict):
            schema["$schema"] = f"http://json-schema.org/draft-0{rng.choice('47')}/schema#"
        try:
            compiled = compile_strict(schema, provider)
        except DeclarationError:
            outcomes.add("refused")
        else:
            outcomes.add("compiled")
            assert compiled.strict == (not RULES[provider](compiled.schema)), seed
    assert outcomes == {"refused", "compiled"}


KEYWORDS = """type enum const $ref items prefixItems additionalItems required properties patternProperties
propertyNames anyOf allOf not if then dependencies dependentRequired dependentSchemas unevaluatedProperties
pattern format minItems maxItems exclusiveMinimum minProperties description default discriminator $id"""
KEYWORDS = KEYWORDS.split()


def damaged(value, rng, keys=()):
    """Set one key, somewhere inside, to an arbitrary value."""
    value = copy.deepcopy(value)
    found = [value]
    for node in found:
        found += node.values() if isinstance(node, dict) else node if isinstance(node, list) else []
    if objects := [node for node in found if isinstance(node, dict)]:
        node = rng.choice(objects)
        node[rng.choice([*keys, *node, "extra"])] = anything(rng)
    return value
