"""What each page of the console costs on a small ledger and on a big one, in CPU time.

python -m benchmarks.console [--calls N] [--keep FOLDER]
"""

import argparse
import asyncio
import tempfile
import time
from pathlib import Path

import httpx

from benchmarks.ledgers import build
from groundcall import Ledger
from groundcall.console import Access, Console
from groundcall.testing import call
from tests.support.shop import ANN, Shop

SMALL = 10_000
ROUNDS = 15
PEOPLE = {
    "tenant": Access("benchmark", scopes=[{"tenant": "t_3"}, {"tenant": "t_4"}]),
    "customer": Access("benchmark", scopes=[{"customer_id": "c_7"}]),
    "tools": Access("benchmark", tools=["refund_order", "get_order"]),
}
"""An address names one of them in `as`. Any other is requested with full access."""


def pages(ledger: Ledger) -> dict[str, str]:
    """The built calls have no messages or records, so a real agent adds a receipt and a pending refund."""
    if not ledger.runs(conversation="real"):
        shop = Shop(ledger)
        refunds = [call(shop.refund, order="ord_1001", amount=amount) for amount in (60, 70)]
        shop.agent(*refunds, "Done.").run("Refund ord_1001", conversation="real", scope=ANN)
    run, first = ledger.run(ledger.runs(conversation="real")[0].id), ledger.calls(limit=1)[0]
    halfway = first.created_at + (run.created_at - first.created_at) / 2
    old = ledger.calls(since=halfway, tool="get_order", limit=1)[0]
    middle, record, day = old.id, old.arguments["order"], old.created_at.date()
    lists = {
        "customer": "customer=c_7",
        "tenant": "customer=tenant=t_3",
        "record": f"record={record}",
        "tool": "tool=add_note",
        "failing argument": "failing=item",
        "any unverified": "unverified=*",
        "day": f"day={day}",
        "tenant and tool": "customer=t_3&tool=add_note",
        "customer and tool": "customer=c_7&tool=get_order",
        "tool since halfway": f"tool=add_note&since={day}",
        "two tenants, so none": "q=t_3+t_4",
        "tool and failing, none": "tool=get_product&failing=order",
        "as two tenants' staff": "as=tenant",
        "as one customer's": "as=customer",
        "as two tools' staff": "as=tools",
        "another's tenant, none": "as=tenant&customer=t_5",
    }
    searches = {"customer": "c_7", "record": record, "tool": "add_note", "status": "unresolved", "day": day}
    return {
        **{f"overview, {period}": f"/?period={period}" for period in ("day", "week", "month", "quarter")},
        "overview, one argument": "/?period=quarter&tool=get_order&argument=order",
        "approvals": "/approvals",
        "unknown outcomes": "/unknown",
        "runs": "/runs",
        "runs, a status that none has": "/runs?status=stopped",
        "calls": "/calls",
        "calls, unresolved, halfway back": f"/calls?status=unresolved&after={middle}",
        "a pending call": f"/calls/{run.calls[-1].id}",
        "a run": f"/runs/{run.id}",
        "a conversation": "/conversation?id=real",
        "find by id": f"/find?q={middle}",
        **{f"find a {title}": f"/find?q={typed}" for title, typed in searches.items()},
        "find nothing": "/calls?q=nobody",
        **{
            f"{kind}, {title}": f"/{kind}?{query}"
            for kind in ("calls", "runs")
            for title, query in lists.items()
        },
        "approvals, tool": "/approvals?tool=refund_order",
        "approvals, record": "/approvals?record=ord_1001",
        "approvals, as two tools' staff": "/approvals?as=tools",
        "overview, as two tools' staff": "/?as=tools",
        "stuck": "/stuck",
    }


def person(request) -> Access | str:
    return PEOPLE.get(request.query_params.get("as"), "benchmark")


async def cost(client: httpx.AsyncClient, address: str) -> float:
    started = time.process_time()
    (await client.get(address, follow_redirects=True)).raise_for_status()
    return time.process_time() - started


async def compare(folder: Path, big: int) -> None:
    sites = []
    for count, days in ((SMALL, 365 * SMALL / big), (SMALL, 365), (big, 365)):
        path = folder / f"{count}-calls-{days:g}-days.db"
        ledger = Ledger(path) if path.exists() else build(path, count, days=days)
        transport = httpx.ASGITransport(Console(ledger, authenticate=person))
        client = httpx.AsyncClient(transport=transport, base_url="http://localhost")
        sites.append((path.stem, client, pages(ledger)))
    print(f"Milliseconds on {', '.join(name for name, *_ in sites)}; the last over each of the others")
    for title in sites[0][2]:
        rounds = [[await cost(client, found[title]) for _, client, found in sites] for _ in range(ROUNDS)]
        costs = [min(column) for column in zip(*rounds, strict=True)]
        ratios = "".join(f"{costs[-1] / small:7.1f}x" for small in costs[:-1])
        print(f"{title:<36}{''.join(f'{one * 1000:8.1f}' for one in costs)}{ratios}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--calls", type=int, default=1_000_000)
    parser.add_argument("--keep", type=Path, help="keep the ledgers in this folder, and use them again")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        folder = options.keep or Path(temporary)
        folder.mkdir(parents=True, exist_ok=True)
        asyncio.run(compare(folder, options.calls))


if __name__ == "__main__":
    main()
