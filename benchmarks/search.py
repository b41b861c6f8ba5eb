"""Recall and cost of ToolIndex, and cost of the lint.

python -m benchmarks.search DATA/tools
"""

import argparse
import gzip
import json
import random
import time
from pathlib import Path
from statistics import mean

from groundcall.selection import ToolIndex, check_tools

Query = tuple[str, list[str]]
BACK_OFFICE = Path(__file__).with_name("back_office")


def read(path: Path) -> list[dict]:
    with gzip.open(path, "rt", encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


def rows_of(name: str) -> list[list[str]]:
    lines = (BACK_OFFICE / name).read_text(encoding="utf-8").splitlines()
    return [line.split("|", 2) for line in lines if not line.startswith("#")]


def back_office() -> tuple[list[dict], list[Query], list[Query]]:
    """A catalog, with requests that do not borrow its words: those in English, and the others."""
    tools = []
    for name, description, parameters in rows_of("tools.txt"):
        parts = [part.partition(":") for part in parameters.split(";") if part.strip()]
        properties = {key.strip(): {"description": meaning.strip()} for key, _, meaning in parts}
        tools.append({"name": name, "description": description, "parameters": {"properties": properties}})
    english, others = [], []
    for gold, language, text in rows_of("requests.txt"):
        (english if language == "en" else others).append((text, gold.split(",")))
    return tools, english, others


def joined(queries: list[Query]) -> list[Query]:
    """Requests of three unrelated steps."""
    rng = random.Random(0)
    single = [query for query in queries if len(query[1]) == 1]
    triples = [rng.sample(single, 3) for _ in range(200)]
    return [(" Then ".join(text for text, _ in steps), [gold[0] for _, gold in steps]) for steps in triples]


def recall(index: ToolIndex, queries: list[Query], title: str) -> None:
    found = [(index.search(text, 20), set(gold)) for text, gold in queries]
    at = {k: mean(len(gold.intersection(names[:k])) / len(gold) for names, gold in found) for k in (5, 20)}
    print(f"  {title:<23}{at[5]:.2%} at 5, {at[20]:.2%} at 20 ({len(queries)} queries)")


def build(tools: list[dict], embeddings: bool) -> tuple[ToolIndex, float]:
    started = time.process_time()
    return ToolIndex(tools, embeddings=embeddings), time.process_time() - started


def growth(tools: list[dict], queries: list[Query], embeddings: bool) -> str:
    # The catalog is too small, so it is repeated. The first 1,000 have fewer different words than all of it.
    copies = [tool | {"name": tool["name"] + "_" * copy} for copy in range(10) for tool in tools]
    sample = random.Random(0).sample(queries, 200)
    costs = []
    for size in (1000, 10_000):
        index = ToolIndex(copies[:size], embeddings=embeddings)
        started = time.process_time()
        for text, _ in sample:
            index.search(text, 20)
        costs.append((time.process_time() - started) / len(sample) * 1000)
    return f"{costs[0]:.2f} ms over 1,000 tools, {costs[1]:.2f} over 10,000: {costs[1] / costs[0]:.1f} times"


def lint_cost(tools: list[dict]) -> str:
    copies = [tool | {"name": f"{tool['name']}_{copy}"} for copy in range(10) for tool in tools]
    costs = []
    for size in (1000, 10_000):
        started = time.process_time()
        check_tools(copies[:size])
        costs.append(time.process_time() - started)
    return f"{costs[0]:.1f} s for 1,000 tools, {costs[1]:.1f} for 10,000: {costs[1] / costs[0]:.1f} times"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    options = parser.parse_args()
    tools = read(options.data / "bfcl_tools.jsonl.gz")
    queries = [(row["query"], row["gold"]) for row in read(options.data / "bfcl_queries.jsonl.gz")]
    terse = [{"name": tool["name"], "description": tool["description"].split(". ")[0]} for tool in tools]
    office, english, others = back_office()
    for embeddings in (False, True):
        index, first = build(tools, embeddings)
        print("With embeddings" if embeddings else "Keywords only")
        print(f"  indexing, CPU          {first:.1f} s, then {build(tools, embeddings)[1]:.1f} s")
        recall(index, queries, "all")
        recall(index, [query for query in queries if len(query[1]) > 1], "several tools needed")
        recall(index, joined(queries), "three requests joined")
        recall(build(terse, embeddings)[0], queries, "one-line descriptions")
        index = build(office, embeddings)[0]
        recall(index, english, "back office, English")
        recall(index, others, "back office, others")
        print("  a search, CPU         ", growth(tools, queries, embeddings), flush=True)
    print("Lint, CPU               ", lint_cost(tools))


if __name__ == "__main__":
    main()
