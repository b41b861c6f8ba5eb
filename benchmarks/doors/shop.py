"""The application behind every door."""

from typing import Annotated

from benchmarks.doors.texts import Texts
from groundcall import Mentioned, Source, tool


class Shop:
    """Every id that starts with `ord_` is an order. Its functions cost next to nothing."""

    def __init__(self):
        self.texts = Texts()
        self.done = []
        """The order of each refund, and the address of each invoice."""
        self.result = None
        """What the tools return, if not their usual small result."""
        self.suggestions = []
        self.orders = Source("order", find=self._find, suggest=self._suggest, label=lambda each: each["item"])

    async def _find(self, value):
        return {"id": value, "item": "desk lamp", "total": 129} if value.startswith("ord_") else None

    async def _suggest(self):
        return self.suggestions

    def get_order(self):
        async def get_order(order: Annotated[dict, self.orders]):
            """Look an order up, with its parcels."""
            return self.result or {**order, "parcels": [self.texts.parcel()]}

        return tool(get_order, effect="read")

    def read_mail(self):
        async def read_mail():
            """Read the next mail in the customer's thread."""
            return self.result or self.texts.mail()

        return tool(read_mail, effect="read")

    def refund(self, **options):
        async def refund(order: Annotated[dict, self.orders], amount: int, reason: str = ""):
            """Refund part of an order."""
            self.done.append(order["id"])
            return self.result or {"id": f"re_{len(self.done)}", "amount": amount, "status": "succeeded"}

        return tool(refund, effect="irreversible", **{"needs_approval": False, **options})

    def send_invoice(self):
        async def send_invoice(email: Annotated[str, Mentioned]):
            """Send the latest invoice to an address."""
            self.done.append(email)

        return tool(send_invoice, effect="write")

    def tools(self, **refund_options):
        return [self.get_order(), self.read_mail(), self.refund(**refund_options), self.send_invoice()]
