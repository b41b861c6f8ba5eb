"""Typed output, where a server cannot be trusted to enforce it."""

import re

from groundcall.schema import Provider
from groundcall.wire.base import encode
from groundcall.wire.exchange import Definition, Request
from groundcall.wire.profiles import Profile

_FENCED = re.compile(r"```(?:json)?(.*)```", re.DOTALL | re.IGNORECASE)


def may_constrain(request: Request, profile: Profile) -> bool:
    """Whether an OpenAI-style server can be told the output's format and still call the request's tools."""
    return profile.output_beside_tools or not request.tools


def asking_for(output: Definition, provider: Provider, instructions: str) -> str:
    """Instructions that ask for typed output in words."""
    schema = encode(output.compiled(provider).schema).decode()
    return f"{instructions}\n\nGive your final answer as JSON alone, fitting this schema: {schema}".lstrip()


def unfenced(text: str) -> str:
    """The inside of a reply that is one Markdown code block. With words around it, it may be no answer."""
    fenced = _FENCED.fullmatch(text.strip())
    return fenced[1].strip() if fenced else text
