"""The server's CPU for one MCP call, beside the same tools on the bare SDK.

Run: python -m benchmarks.mcp_calls [CALLS]
"""

import asyncio
import contextlib
import itertools
import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Annotated

from mcp import Client, StdioServerParameters, stdio_client

ROUNDS = 5
BARE = [sys.executable, "-m", "benchmarks.mcp_calls", "bare"]
SERVE = [sys.executable, "-m", "groundcall", "mcp", "serve"]
numbers = itertools.count()


async def cpu() -> float:
    return time.process_time()


async def read(order_id: str) -> dict:
    return {"id": order_id, "total": 40}


async def write(order_id: str, amount: int) -> dict:
    return {"refunded": amount}


def __getattr__(name):
    """`served` and `proxied`, made only in the process that serves them."""
    if name not in ("served", "proxied"):
        raise AttributeError(name)
    from groundcall import Gate, Source, tool
    from groundcall.integrations.mcp import Upstream

    async def find(value: str):
        return value

    orders = Source("order", find=find)

    async def gated_read(order_id: Annotated[str, orders]) -> dict:
        return await read(order_id)

    async def gated_write(order_id: Annotated[str, orders], amount: int) -> dict:
        return await write(order_id, amount)

    if name == "served":
        tools = [
            tool(gated_read, name="read", effect="read"),
            tool(gated_write, name="write", effect="write"),
        ]
    else:
        upstream = Upstream(BARE)
        ground = {"order_id": upstream.source("order", "read", arguments={"order_id": "$value"})}
        tools = [upstream.tool(effect, effect=effect, ground=ground) for effect in ("read", "write")]
    return Gate([*tools, tool(cpu, effect="read")])


def serve_bare(over_http):
    import socket

    import uvicorn
    from mcp.server import MCPServer

    server = MCPServer("bare", log_level="WARNING")
    for function in (cpu, read, write):
        server.add_tool(function, structured_output=False)
    if not over_http:
        server.run()
        return
    listener = socket.create_server(("127.0.0.1", 0))
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    print(f"http://127.0.0.1:{listener.getsockname()[1]}/mcp", file=sys.stderr)
    uvicorn.Server(uvicorn.Config(server.streamable_http_app(), log_level="warning")).run([listener])


def start(command, transport, stack):
    ledger = Path(stack.enter_context(tempfile.TemporaryDirectory()), "ledger.db")
    env = os.environ | {"GROUNDCALL_LEDGER": str(ledger)}
    if transport == "stdio":
        log = stack.enter_context(ledger.with_suffix(".log").open("w"))
        return stdio_client(StdioServerParameters(command=command[0], args=command[1:], env=env), log)
    command = [*command, "--http", "--port", "0"]
    process = stack.enter_context(subprocess.Popen(command, env=env, stderr=subprocess.PIPE, text=True))
    stack.callback(process.terminate)
    return re.search(r"http://\S+/mcp", process.stderr.readline())[0]


async def cost(client, tool, calls):
    async def clock():
        return float(re.search(r"\d+\.\d+", (await client.call_tool("cpu")).content[0].text)[0])

    before = await clock()
    for number in itertools.islice(numbers, calls):
        arguments = {"order_id": f"ord_{number}"} | ({"amount": 5} if tool == "write" else {})
        result = await client.call_tool(tool, arguments)
        assert not result.is_error, result
    return (await clock() - before) / (calls + 1) * 1000


async def main(calls):
    servers = {
        "bare SDK": BARE,
        "serve": [*SERVE, "benchmarks.mcp_calls:served"],
        "proxy": [*SERVE, "benchmarks.mcp_calls:proxied"],
    }
    for transport in ("stdio", "http"):
        async with contextlib.AsyncExitStack() as stack:
            clients = {
                name: await stack.enter_async_context(Client(start(command, transport, stack)))
                for name, command in servers.items()
            }
            for tool in ("read", "write"):
                # In turns, so that a busy spell of the machine falls on all alike. The first round warms up.
                rounds = [[await cost(c, tool, calls) for c in clients.values()] for _ in range(ROUNDS + 1)]
                costs = [statistics.median(column) for column in zip(*rounds[1:], strict=True)]
                cells = [
                    f"{n} {ms:.2f} ms ({ms / costs[0]:.1f}x)" for n, ms in zip(clients, costs, strict=True)
                ]
                print(f"{transport:5} {tool:5}  {'   '.join(cells)}")


if __name__ == "__main__":
    if sys.argv[1:2] == ["bare"]:
        serve_bare("--http" in sys.argv)
    else:
        asyncio.run(main(int(sys.argv[1]) if sys.argv[1:] else 100))
