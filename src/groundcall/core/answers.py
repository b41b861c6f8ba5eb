"""The three readings of anything that has to be interpreted: a hook's value, a reply, an opinion."""

from enum import StrEnum


class Answer(StrEnum):
    """`UNCLEAR` never leads to an effect or a receipt."""

    YES = "yes"
    NO = "no"
    UNCLEAR = "unclear"
