"""The official client, a user who answers it, and the programs that it talks to."""

import contextlib
import json
import os
import re
import subprocess
import sys
import time
from pathlib import Path

import httpx2
from mcp import Client, StdioServerParameters, types
from mcp.client.streamable_http import streamable_http_client

HERE = Path(__file__).parent
GROUNDCALL = [sys.executable, "-m", "groundcall", "mcp"]
BANK = [sys.executable, str(HERE / "bank.py")]
YES = types.ElicitResult(action="accept", content={"confirm": True})
NO = types.ElicitResult(action="decline")


class User:
    def __init__(self, *answers):
        self.answers, self.asked = list(answers), []

    async def __call__(self, context, params):
        self.asked.append(params.message)
        return self.answers.pop(0)


async def reply(client, tool, **arguments):
    result = await client.call_tool(tool, arguments)
    said = json.loads(result.content[0].text)
    assert result.is_error == (said["status"] != "ok")
    return said


def environment(**more):
    return {**os.environ, "PYTHONPATH": str(HERE.parent.parent), **more}


def over_stdio(folder, *arguments, **options):
    command, *args = [*GROUNDCALL, *map(str, arguments)]
    return Client(StdioServerParameters(command=command, args=args, cwd=folder, env=environment()), **options)


@contextlib.asynccontextmanager
async def over_http(url, token=None, **options):
    headers = {"Authorization": f"Bearer {token}"} if token else {}
    async with (
        httpx2.AsyncClient(headers=headers, timeout=60) as http,
        Client(streamable_http_client(url, http_client=http), **options) as client,
    ):
        yield client


@contextlib.contextmanager
def listening(folder, command, **variables):
    """Runs a server that prints its URL."""
    log = folder / "server.log"
    with log.open("w") as output:
        process = subprocess.Popen(command, cwd=folder, env=environment(**variables), stderr=output)
    try:
        while not (found := re.search(r"http://127\.0\.0\.1:\d+/mcp", log.read_text())):
            assert process.poll() is None, log.read_text()
            time.sleep(0.05)
        yield found[0]
    finally:
        process.kill()
        process.wait()


def effects(folder):
    path = folder / "effects.txt"
    return path.read_text().splitlines() if path.exists() else []
