"""What stands between a model's call and its function.

Read `policy.py` first: it has every rule, in order, and does no I/O. It decides from the frozen values
in `facts.py`. `driver.py` gathers the facts that the policy asks for, and carries out its decision, for a
new call and a resumed one alike. Each other file finds out one fact or does one thing for the driver.
`gate.py` is the public face, and `verdict.py` says how a turn ended. `worker.py` decides which queued call
is resumed next.
"""
