"""Parts of conversations that many rows share."""

from benchmarks.doors.script import Exchange, one_by_one
from groundcall.testing import call


def refund_of(order, amount=20):
    return call("refund", order=order, amount=amount, reason="It arrived damaged.")


def asking_for(order, *amounts):
    """One message, which leads to a refund of each amount, and to a reply that claims the last."""
    steps = one_by_one(refund_of(order, amount) for amount in amounts)
    return Exchange(f"Please refund {order}.", steps, f"I have refunded ${amounts[-1]} for {order}.")


def looking_up(shop, orders=1):
    """One message, which leads to so many reads, one after another."""
    ids = [shop.texts.order_id() for _ in range(orders)]
    said = f"{shop.texts.from_customer(2)} Where is {', '.join(ids)}?"
    return Exchange(said, one_by_one(call("get_order", order=id) for id in ids), shop.texts.from_model(3))


def small_talk(shop, messages):
    """So many messages from the customer, each with a read."""
    return [looking_up(shop) for _ in range(messages)]
