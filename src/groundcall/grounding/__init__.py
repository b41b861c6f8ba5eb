"""Sources of truth, and where an identifier came from.

A `Source` (source.py) says whether a record exists. A `Transcript` (transcript.py) says who named a value.
It asks mentions.py whether a text has the value in any spelling, which asks digit_groups.py where a number
in groups begins and ends. Of a tool's result it asks contents.py whether the value is a field of its own or
only part of somebody's prose. Where any of them cannot tell, the answer is the one that vouches for less.
"""
