"""A noisy application, to be served in another process."""

import subprocess
import sys

from tests.support.shop import ANN, BOB, Shop

print("importing")


def pay(order, amount):
    print("paying")
    subprocess.run([sys.executable, "-c", "print('a child prints too')"], check=True)
    with open("effects.txt", "a") as effects:
        effects.write(f"{order.id} {amount}\n")
    return {"refunded": order.id}


shop = Shop("ledger.db", pay=pay)
gate, agent = shop.gate, shop.agent()
forgetful = Shop(None, effect="write").gate
authenticate = {"ann-token": ANN, "bob-token": BOB}.get
