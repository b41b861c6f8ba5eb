"""Whether what a model is shown of a large catalog leads to every tool, and how much it is shown.

    python -m benchmarks.reach DATA/tools

No model takes part. It lists each group, and searches for each name.
"""

import argparse
import asyncio
from pathlib import Path

from benchmarks.search import back_office, read
from groundcall import Gate, Tool
from groundcall.agent.helpers import SEARCH
from groundcall.agent.overview import REST
from groundcall.agent.tool_list import ToolList


def gate_of(definitions: list[dict]) -> Gate:
    """Of those that a model would know by one name, the last is kept."""
    tools = [
        Tool.from_schema(each["name"], each["description"], {"type": "object"}, lambda: None, effect="read")
        for each in definitions
    ]
    return Gate(list({tool.definition.name: tool for tool in tools}.values()))


async def members(tool_list: ToolList, group: str) -> list[str]:
    _, first = await tool_list.answer(group, 1)
    later = [(await tool_list.answer(group, page))[1] for page in range(2, first["pages"] + 1)]
    return [name for reply in (first, *later) for name in reply["in_group"]]


async def report(title: str, gate: Gate) -> None:
    tool_list = ToolList(gate)
    (search,) = tool_list.definitions([SEARCH])
    text = search.parameters["properties"]["query"]["description"]
    names = shown = text.rpartition(": ")[2].split(", ")
    form = "names"
    if "these groups" in text:
        groups = {group: await members(tool_list, group) for group in shown}
        names = {name for listed in groups.values() for name in listed}
        form = f"groups ({len(groups.get(REST, []))} tools in {REST})"
    reached = {tool for name in names for tool in (await tool_list.answer(name, 1))[0][:1]}
    print(
        f"{title:<12}{len(reached)} of {len(gate.tools)} reached; {len(shown)} {form}, {len(text)} characters"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    data = parser.parse_args().data
    catalogs = {
        "Back office": back_office()[0],
        "MCP servers": read(data / "mcp_schemas.jsonl.gz"),
        "BFCL": read(data / "bfcl_tools.jsonl.gz"),
    }
    for title, tools in catalogs.items():
        asyncio.run(report(title, gate_of(tools)))


if __name__ == "__main__":
    main()
