"""How many real tool schemas compile to valid strict schemas, and what that costs.

Run: python -m benchmarks.schemas DATA/tools
"""

import gzip
import json
import random
import sys
import time
from collections import Counter
from pathlib import Path

from groundcall.schema import Validator, compile_strict
from tests.schema.generate import RULES, example


def rows(path):
    with gzip.open(path, "rt", encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


def check_generated(schema, compiled, rng, tally):
    """Plain values must survive the trip, and values written for the wire must decode to valid ones."""
    plain, wire = Validator(schema, formats=False), Validator(compiled.schema, formats=False)
    for _ in range(20):
        if plain.accepts(value := example(schema, rng)):
            sent = compiled.encode(value)
            tally["generated arguments"] += 1
            tally["generated arguments survive"] += wire.accepts(sent) and compiled.decode(sent) == value
        if wire.accepts(sent := example(compiled.schema, rng)):
            tally["generated wire values"] += 1
            try:
                tally["generated wire values decode to valid"] += plain.accepts(compiled.decode(sent))
            except ValueError:
                tally["generated wire values refused by decode"] += 1


def report(provider, schemas, calls):
    start = time.process_time()
    compiled = {key: compile_strict(schema, provider) for key, schema in schemas.items()}
    compiling = time.process_time() - start
    tally, rng = Counter({"schemas": len(schemas), "argument sets": len(calls)}), random.Random(0)
    for key, result in compiled.items():
        tally["schemas strict and valid"] += result.strict and not RULES[provider](result.schema)
        check_generated(schemas[key], result, rng, tally)
    sent = [
        (compiled[call["tool_id"]], compiled[call["tool_id"]].encode(call["arguments"])) for call in calls
    ]
    start = time.process_time()
    decoded = [result.decode(wire) for result, wire in sent]
    decoding = time.process_time() - start
    for call, (result, wire), back in zip(calls, sent, decoded, strict=True):
        tally["argument sets survive"] += back == call["arguments"]
        tally["argument sets valid on the wire"] += Validator(result.schema).accepts(wire)
    print(f"{provider}: {compiling / len(schemas) * 1e6:.0f} µs of CPU a schema,", end=" ")
    print(f"{decoding / len(calls) * 1e6:.1f} µs a decode")
    for name, count in sorted(tally.items()):
        print(f"  {count:7,}  {name}")


def main(folder):
    files = sorted(folder.glob("*_schemas.jsonl.gz"))
    schemas = {row["id"]: row["parameters"] for path in files for row in rows(path)}
    calls = rows(folder / "bfcl_calls.jsonl.gz")
    for provider in RULES:
        report(provider, schemas, calls)


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(Path(sys.argv[1]))
