"""The loop around the gate.

`agent.py` is the public face. `entry.py` takes the conversation, for a new run or a resumed one, and hands it
to `loop.py`, which asks the model until the run ends. `answers.py` gives the model's requests to the gate,
and `ending.py` stores the verdict. They share the run so far in `progress.py`, and `state.py` has the table
of its transitions. The other files each serve one option of `Agent`.
"""
