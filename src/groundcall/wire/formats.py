"""The wire formats, by name."""

from groundcall.wire.anthropic import Anthropic
from groundcall.wire.base import Format
from groundcall.wire.chat import Chat
from groundcall.wire.exchange import FormatName
from groundcall.wire.responses import Responses

__all__ = ["FORMATS", "Format"]

FORMATS: dict[FormatName, Format] = {wire.name: wire for wire in (Responses(), Chat(), Anthropic())}
