"""The doors through which staff read the ledger and decide."""

import asyncio
import re

import httpx

from benchmarks.doors.command import groundcall
from groundcall.console import Console

_HIDDEN_FIELD = re.compile(r'type="hidden" name="(\w+)" value="([^"]*)"')


class Door:
    def __init__(self, ledger):
        self.ledger, self.runner = ledger, asyncio.Runner()

    def close(self):
        self.runner.close()


class Blocking(Door):
    def approve(self, id, by, amount=None):
        """Read the call with its conversation, and approve it, with another `amount` if one is given."""
        self.ledger.messages(self.ledger.call(id).conversation)
        self.ledger.approve(id, by=by, arguments=amount and {"amount": amount})

    def find(self, customer, record):
        """The ids of this customer's calls on the record."""
        return [call.id for call in self.ledger.calls(scope={"customer_id": customer}, record=record)]

    def erase(self, customer):
        self.ledger.erase(scope={"customer_id": customer})


class Async(Door):
    def approve(self, id, by, amount=None):
        async def read_and_approve():
            await self.ledger.amessages((await self.ledger.acall(id)).conversation)
            await self.ledger.aapprove(id, by=by, arguments=amount and {"amount": amount})

        self.runner.run(read_and_approve())

    def find(self, customer, record):
        found = self.runner.run(self.ledger.acalls(scope={"customer_id": customer}, record=record))
        return [call.id for call in found]

    def erase(self, customer):
        self.runner.run(self.ledger.aerase(scope={"customer_id": customer}))


class Commands(Door):
    """Each command opens the ledger anew."""

    def approve(self, id, by, amount=None):
        self._run("approvals", "show", id)
        self._run("approvals", "approve", id, "--by", by, *(["--set", f"amount={amount}"] if amount else []))

    def find(self, customer, record):
        whose = ["--scope", f"customer_id={customer}", "--record", record]
        return _call_ids(self._run("approvals", "--status", "any", *whose))

    def erase(self, customer):
        self._run("erase", "--scope", f"customer_id={customer}", "--yes")

    def _run(self, *arguments):
        return groundcall(*arguments, "--ledger", self.ledger.address)


class Pages(Door):
    """The console, with an HTTP client in this process."""

    def __init__(self, ledger):
        super().__init__(ledger)
        console = Console(ledger, authenticate=lambda request: self._person)
        self._person = "maria"
        self._client = httpx.AsyncClient(transport=httpx.ASGITransport(console), base_url="http://localhost")

    def approve(self, id, by, amount=None):
        self._person = by
        form = dict(_HIDDEN_FIELD.findall(self._get(f"/calls/{id}")))
        button, typed = ("edit", {"argument.amount": amount}) if amount else ("approve", {})
        self.runner.run(self._client.post(f"/calls/{id}/{button}", data=form | typed))

    def find(self, customer, record):
        return _call_ids(self._get(f"/calls?customer={customer}&record={record}"))

    def _get(self, address):
        return self.runner.run(self._client.get(address)).raise_for_status().text


def _call_ids(text):
    return list(dict.fromkeys(re.findall(r"call_[0-9a-f]{20,}", text)))
