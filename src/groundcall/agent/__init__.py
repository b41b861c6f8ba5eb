"""The loop around the gate.

`agent.py` is the public face. `entry.py` takes the conversation, for a new run or a resumed one, and hands it
to `loop.py`, which asks the model and gives its requests to the gate until the run ends. `state.py` has the
table of a run's transitions. The other files each serve one option of `Agent`.
"""
