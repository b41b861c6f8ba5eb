"""Declaring tools.

`tool.py` turns a function into a `Tool`, and refuses every mistake that it can see. A tool holds its JSON
Schema (`parameters`), where its identifiers sit (`identifiers`), its rules and limits (`rules`, `limit`),
and its hooks. Nothing here decides about a call: the gate does, by asking these.
"""
