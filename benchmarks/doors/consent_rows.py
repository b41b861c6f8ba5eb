"""Rows for what is read in people's words and a model's: replies, origins, claims and reviews."""

import json

from benchmarks.doors.script import Click, Exchange, Player, one_by_one
from benchmarks.doors.shop import Shop
from benchmarks.doors.steps import asking_for, looking_up, refund_of, small_talk
from groundcall import Reviewer
from groundcall.testing import call


def reply(door, size, samples):
    """A yes, and so many sentences after it."""
    shop = Shop()
    door.open(shop.tools(confirm=True))
    for sample in samples:
        door.meet()
        asking = asking_for(shop.texts.order_id(), 20)
        door.play(asking)
        answer = Exchange(f"Yes, go ahead. {shop.texts.from_customer(size)}", asking.steps, asking.reply)
        with sample:
            door.play(answer)
        assert len(door.calls()) == 2


def pick(door, size, samples):
    """One of five candidates by its place, and so many sentences after it."""
    shop = Shop()
    door.open(shop.tools())
    for sample in samples:
        door.meet()
        shop.suggestions = [{"id": shop.texts.order_id(), "item": shop.texts.thing()} for _ in range(5)]
        door.play(Exchange("Please refund my order.", [[refund_of("12345")]]))
        steps = [[refund_of(shop.suggestions[1]["id"])]]
        answer = Exchange(f"The second one, please. {shop.texts.from_customer(size)}", steps)
        with sample:
            door.play(answer)
        assert len(door.calls(status="unresolved")) == 1


def button(door, size, samples):
    """A held call and the click on Yes, after so many messages."""
    shop = Shop()
    door.open(shop.tools(confirm=True))
    door.meet()
    door.play(*small_talk(shop, size))
    for sample in samples:
        order = shop.texts.order_id()
        asking = asking_for(order, 20)
        with sample:
            door.play(asking, Click(refund_of(order), asking.reply))
        assert order in shop.done


def described(door, size, samples):
    """So many calls are put to the customer at once, each in the tool's own words."""

    def describe(order, amount):
        return f"Refund ${amount} for your {order['item']} ({order['id']}) to the card ending 4242"

    shop = Shop()
    door.open(shop.tools(confirm=True, describe=describe))
    for sample in samples:
        door.meet()
        orders = [shop.texts.order_id() for _ in range(size)]
        with sample:
            door.play(Exchange(f"Refund {', '.join(orders)}.", one_by_one(map(refund_of, orders))))
        assert sum("4242" in each.description for each in door.calls()) >= size


def origin(door, size, samples):
    """A write to an address that stands only in the body of one mail, after so many more were read."""
    shop = Shop()
    door.open(shop.tools())
    door.meet()
    addresses = [shop.texts.address() for _ in range(20)]
    shop.result = {"body": f"Our accountants want invoices at {' or '.join(addresses)} from now on."}
    door.play(Exchange("What does my mail say?", [[call("read_mail")]]))
    shop.result = None
    door.play(Exchange("And the rest?", one_by_one([call("read_mail")] * size)))
    for sample in samples:
        sending = call("send_invoice", email=addresses.pop())
        with sample:
            door.play(Exchange("Send the invoice where they want it.", [[sending]]))
    assert door.calls(status="unconfirmed")
    assert not shop.done


def long_reply(door, size, samples):
    """So many sentences, of which the last claims a refund that was not made."""
    shop = Shop()
    door.open(shop.tools())
    for sample in samples:
        door.meet()
        asking = looking_up(shop)
        text = f"{shop.texts.from_model(size - 1)} I have refunded your order."
        with sample:
            door.play(Exchange(asking.said, asking.steps, text))


def true_claim(door, size, samples):
    """A refund and the reply that tells of it, after so many messages that each read and wrote."""

    def exchange():
        order = shop.texts.order_id()
        asking = asking_for(order, 20)
        return Exchange(asking.said, [[call("get_order", order=order)], *asking.steps], asking.reply)

    shop = Shop()
    door.open(shop.tools())
    door.meet()
    door.play(*(exchange() for _ in range(size)))
    for sample in samples:
        one_more = exchange()
        with sample:
            door.play(one_more)
    assert len(shop.done) > size


def summary(door, size, samples):
    """A reply that claims each of so many refunds, half of which still wait for approval."""
    shop = Shop()
    door.open(shop.tools(needs_approval=lambda amount: amount > 20))
    door.meet()
    orders = [shop.texts.order_id() for _ in range(size)]
    refunds = [refund_of(order, 20 + place % 2) for place, order in enumerate(orders)]
    door.play(Exchange(f"Refund {', '.join(orders)}.", [refunds]))
    text = " ".join(f"I have refunded $20 for {order}." for order in orders)
    for sample in samples:
        with sample:
            door.play(Exchange("What have you done so far?", [], text))
    assert len(door.calls(status="pending")) == size // 2


def review(door, size, samples):
    """One reviewed write, after so many messages."""
    shop, judge = Shop(), Player()
    judge.turns.append(json.dumps({"analysis": "The customer asked.", "verdict": "allow", "evidence": ""}))
    door.open(shop.tools(), review=Reviewer(judge, policy=shop.texts.from_model(30)))
    door.meet()
    door.play(*small_talk(shop, size))
    for sample in samples:
        order = shop.texts.order_id()
        with sample:
            door.play(asking_for(order, 20))
        assert order in shop.done
