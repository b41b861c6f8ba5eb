"""The words that the rules know. This package is data, and holds no logic.

A list is text, with a comma between phrases. `(a|b|)` stands for `a`, `b` or nothing. Case and
apostrophes do not matter. Where phrases overlap, the longest is the one that is read, so "no problem"
is not "no", and "yeah right" is not "yeah".

Take care with a word that agrees or is harmless: it must not refuse in any other language. That keeps
out "jo" (no, in Albanian), "nu", "nai" and "hai". An objection is always safe to add.
"""
