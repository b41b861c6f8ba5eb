"""Somebody else's MCP server, which knows nothing of groundcall. With a port, it serves HTTP."""

import os
import socket
import sys
from pathlib import Path

import anyio
import uvicorn
from mcp import MCPError, types
from mcp.server import MCPServer
from mcp.server.mcpserver import Image
from mcp.server.mcpserver.exceptions import ToolError

bank = MCPServer("bank", log_level="ERROR")
ACCOUNTS = [
    {"id": "acc_100", "owner": "ann", "name": "Checking"},
    {"id": "acc_101", "owner": "ann", "name": "Savings"},
    {"id": "acc_200", "owner": "bob", "name": "Checking"},
]


def effect(text):
    with Path("effects.txt").open("a") as effects:
        effects.write(f"{text}\n")


@bank.tool()
def list_accounts(owner: str) -> dict[str, list[dict[str, str]]]:
    return {"accounts": [account for account in ACCOUNTS if account["owner"] == owner]}


@bank.tool(structured_output=False)
def search_accounts(query: str):
    if found := [account for account in ACCOUNTS if account["id"].startswith(query)]:
        return found
    raise ToolError("Nothing found.")


@bank.tool(structured_output=False)
def list_cards(account_id: str):
    return {"acc_100": "Cards:\n* 41 (debit)\n* 42 (credit)"}.get(account_id, "Cards:")


@bank.tool()
def list_documents() -> dict[str, str]:
    return {"content": "[FILE] may.pdf\r\n[DIR] old"}


@bank.tool()
def block_cards(account_id: str, cards: list[dict[str, int]]) -> str:
    effect(f"blocked {cards}")
    return "blocked"


@bank.tool()
async def pay(account_id: str, amount: int, then: str = "") -> str:
    """Pay from an account."""
    if amount > 1000:
        raise ToolError("Insufficient funds.")
    effect(f"{account_id} {amount}")
    if then == "die":
        os._exit(1)
    if then == "hang":
        await anyio.sleep(60)
    if then == "break":
        raise MCPError(types.INTERNAL_ERROR, "Something broke.")
    return "paid"


@bank.tool(annotations=types.ToolAnnotations(read_only_hint=True, destructive_hint=False))
def close_account(account_id: str) -> str:
    effect(f"closed {account_id}")
    return "closed"


@bank.tool(name="server.pid")
def pid(die: bool = False) -> int:
    return os._exit(1) if die else os.getpid()


@bank.tool(structured_output=False)
def statement():
    return ["Your statement:", Image(data=b"not really a picture", format="png")]


if __name__ == "__main__" and sys.argv[1:]:
    listener = socket.create_server(("127.0.0.1", int(sys.argv[1])))
    print(f"http://127.0.0.1:{listener.getsockname()[1]}/mcp", file=sys.stderr)
    uvicorn.Server(uvicorn.Config(bank.streamable_http_app(), log_level="error")).run([listener])
elif __name__ == "__main__":
    bank.run()
