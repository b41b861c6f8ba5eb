"""Another process of the same application: python -m tests.adapters.child DRIVER URL FOLDER ACTION"""

import os
import signal
import sys
import time
from pathlib import Path

from tests.adapters.drivers import DRIVERS
from tests.support.shop import ANN, Shop

CONTEXT = {"conversation": "c1", "scope": ANN}


def main(name, url, folder, action):
    def pay(order, amount):
        with open(folder / "payments", "a") as payments:
            print(order.id, amount, file=payments)
        if action != "resume":
            os.kill(os.getpid(), signal.SIGKILL)
        (folder / "paying").touch()
        while not (folder / "go").exists():
            time.sleep(0.01)
        return {"refund": "re_child"}

    driver = DRIVERS[name](Shop(folder / "ledger.db", pay=pay).gate, url, folder, CONTEXT)
    print((driver.say("Refund 10 of ord_1001") if action == "say and die" else driver.resume()).status)


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2], Path(sys.argv[3]), sys.argv[4])
