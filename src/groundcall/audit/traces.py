"""Which traces show that a model or a tool ran, and yet hold nothing of it to audit."""

from collections import OrderedDict
from collections.abc import Iterator
from dataclasses import dataclass

from groundcall.audit.conversation import Conversation
from groundcall.audit.spans import Span

_REMEMBERED = 50_000
_ADVICE = "Turn on content capture in your instrumentation, and export inputs and outputs"


@dataclass(slots=True)
class _Trace:
    line: int
    runs_tool: bool = False
    has_messages: bool = False
    has_calls: bool = False
    has_client_messages: bool = False


class Traces:
    """The spans of one trace may be anywhere in a file, so a trace is judged as late as memory allows."""

    def __init__(self) -> None:
        self._traces: OrderedDict[str, _Trace] = OrderedDict()
        self._first_line: int | None = None
        self._has_any_model = False

    def note(self, span: Span, line: int) -> None:
        self._first_line = self._first_line or line
        if span.asks_model or span.runs_tool or span.messages:
            trace = self._traces.setdefault(span.trace, _Trace(line))
            trace.runs_tool |= span.runs_tool
            trace.has_messages |= bool(span.messages)
            trace.has_client_messages |= bool(span.messages) and not span.is_fallback
            self._has_any_model = True

    def note_calls(self, span: Span, conversation: Conversation) -> None:
        self._traces[span.trace].has_calls |= any(message.requests for message in conversation.messages)

    def repeats(self, span: Span) -> bool:
        """Whether other spans of its trace have told the same. A client's span ends first, so comes first."""
        return span.is_fallback and self._traces[span.trace].has_client_messages

    def gaps(self, *, at_end: bool) -> Iterator[tuple[int, str]]:
        """A line and a reason for each trace that has to be judged now."""
        while len(self._traces) > (0 if at_end else _REMEMBERED):
            name, trace = self._traces.popitem(last=False)
            if not trace.has_messages:
                yield trace.line, f"trace {name[:64]} holds no messages of a model. {_ADVICE}"
            elif trace.runs_tool and not trace.has_calls:
                yield trace.line, f"trace {name[:64]} ran tools, but its messages show no call. {_ADVICE}"
        if at_end and self._first_line and not self._has_any_model:
            yield self._first_line, f"the spans hold no messages of a model. {_ADVICE}"
