"""Who has said what in a conversation.

A value's origin is the best place where it stands: the user's words, their attachments, the instructions,
a whole value of a result, a result's prose, or the result of an untrusted tool. A model's words are no
origin, whether they are its own messages, a task that it wrote, or its arguments coming back in a result.
"""

import itertools
import re
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from groundcall.core.cached import cached_property
from groundcall.core.messages import Message, Origin, ToolRequest
from groundcall.grounding.contents import Contents
from groundcall.grounding.mentions import Passage, Wanted, token
from groundcall.grounding.voices import is_result, is_said, own_words

_READ_RESULT = "read_result"
_CALL_TO_READ = re.compile(r'"call":\s*"([^"]+)"')
_CALL_CUT_SHORT = re.compile(r'"truncated":\s*\{\s*"call":\s*"([^"]+)"')
_NATIONAL_DIGITS = 9
"""So many of a phone number's last digits stay the same with or without a country code."""


@dataclass(frozen=True, slots=True)
class RequestFacts:
    """What a tool's declaration says about one request to it. Values are given as their `token`."""

    echoed: Collection[str] = ()
    """Values that the tool took on the model's word. So is anything else that stands in the arguments."""
    looked_up: Collection[str] = ()
    """Values that a `Source` had to find, so that a successful result shows that they exist."""
    trusted: bool | None = None
    """The tool's option: True if its prose vouches too, and False if nothing from it does."""


class Quotation(NamedTuple):
    """A value that the user has repeated from somebody else's text."""

    origin: Origin
    message: str
    """The latest in which they did."""


class _Sighting(NamedTuple):
    """A value in one result."""

    kind: Literal["result", "prose", "untrusted", "lookup"]
    tool: str
    result: "_Prepared"


class Transcript:
    """A view of a history, which may still be growing.

    `facts_of` is asked about a request only when its arguments or its result hold a value that is looked for.
    """

    def __init__(
        self,
        messages: Sequence[Message],
        facts_of: Callable[[ToolRequest], RequestFacts],
        instructions: str = "",
    ) -> None:
        self.messages = messages
        self.instructions = instructions
        self._facts_of = facts_of
        self._instructions = Message("system", instructions)
        self._by_call: dict[str, Message] = {}
        self._indexed = 0

    def typed(self, value: object, *, within: int | None = None) -> bool:
        """Whether the user wrote this value: ever, or `within` so many of their latest messages."""
        said = (message for message in reversed(self.messages) if message.is_from_user)
        wanted = Wanted(value)
        return any(_prepared(message).text.find(wanted) for message in itertools.islice(said, within))

    def mentions(self, value: object) -> bool:
        """Whether the value has any origin, even one that does not vouch for it."""
        wanted, value_token = Wanted(value), token(value)
        return any(
            _said(message, wanted) or self._sighting(message, wanted, value_token)
            for message in itertools.chain(reversed(self.messages), [self._instructions])
        )

    def origin(self, value: object) -> Origin | None:
        """The best origin of the value in the whole history, or None if only a model wrote it."""
        wanted = Wanted(value)
        kinds = set()
        for message in itertools.chain(reversed(self.messages), [self._instructions]):
            kinds.add(_said(message, wanted))
            if "user" in kinds:
                return Origin("user")
        if "attachment" in kinds:
            return Origin("attachment")
        if "instructions" in kinds:
            return Origin("instructions")
        return self._origin_in_results(wanted, token(value))

    def quotation(self, value: object) -> Quotation | None:
        """Set if the user typed the value only after somebody else's text, and nothing else vouches."""
        wanted, value_token = Wanted(value), token(value)
        said = [_said(message, wanted) for message in self.messages]
        typed = [at for at, kind in enumerate(said) if kind == "user"]
        if not typed or "attachment" in said or "instructions" in said or _said(self._instructions, wanted):
            return None
        if not any(self._sighting(message, wanted, value_token) for message in self.messages[: typed[0]]):
            return None
        origin = self._origin_in_results(wanted, value_token)
        return Quotation(origin, self.messages[typed[-1]].text) if origin and not origin.vouches else None

    def _origin_in_results(self, wanted: Wanted, value_token: str) -> Origin | None:
        earliest: dict[str, _Sighting] = {}
        first_kind = None
        for message in reversed(self.messages):
            sighting = self._sighting(message, wanted, value_token)
            if sighting is None:
                continue
            if sighting.kind == "result":
                return Origin("result", sighting.tool)
            earliest[sighting.kind], first_kind = sighting, sighting.kind
        # Looking up what only an untrusted tool had named shows that it exists, not that anybody meant it.
        if "lookup" in earliest and (first_kind != "untrusted" or "prose" in earliest):
            return Origin("result", earliest["lookup"].tool)
        for kind in ("prose", "untrusted"):
            if kind in earliest:
                _, tool, result = earliest[kind]
                return Origin(kind, tool, result.contents.excerpt(wanted))
        return None

    def _sighting(self, message: Message, wanted: Wanted, value_token: str) -> _Sighting | None:
        if not is_result(message) or not wanted.text:
            return None
        prepared = _prepared(message)
        is_in_result = prepared.text.find(wanted, in_result=True) is not None
        if not is_in_result and not prepared.arguments.find(wanted):
            return None
        first_part = self._first_part(message)
        if first_part is None:  # Nothing says whose result this is more of.
            return _in_result(prepared, wanted, _READ_RESULT, trusted=False) if is_in_result else None
        request = first_part.answers
        facts = self._facts_of(request) if request else RequestFacts()
        tool = request.name if request else ""
        if value_token in facts.echoed:
            return None
        lookup = _Sighting("untrusted" if facts.trusted is False else "lookup", tool, prepared)
        if value_token in facts.looked_up:
            return lookup
        if not is_in_result:
            return None
        if not _was_passed(_prepared(first_part).arguments, wanted):
            return _in_result(prepared, wanted, tool, trusted=facts.trusted)
        # The record that was found may spell what was looked up in its own way, or have it in parts.
        was_looked_up = any(_was_passed(Passage(each), wanted) for each in facts.looked_up)
        return lookup if was_looked_up and prepared.contents.has_whole(wanted) else None

    def _first_part(self, message: Message) -> Message | None:
        """The message itself, or for a slice from `read_result`, the result that it is more of."""
        request = message.answers
        named = _CALL_TO_READ.search(request.arguments) if request and request.name == _READ_RESULT else None
        if named is None:
            return message
        for each in self.messages[self._indexed :]:
            if each.answers and not each.failed:
                # A history in a provider's form has the call's id only in the text.
                in_text = _CALL_CUT_SHORT.findall(each.text[-200:])
                self._by_call.update(dict.fromkeys([each.call] if each.call else in_text, each))
        self._indexed = len(self.messages)
        return self._by_call.get(named[1])


class _Prepared:
    """The parts of a message in the form in which they are searched. Each is made once, when first needed."""

    def __init__(self, message: Message) -> None:
        self._text = own_words(message)
        self._attachments = message.attachments
        self._arguments = message.answers.arguments if message.answers else ""

    @cached_property
    def text(self) -> Passage:
        return Passage(self._text)

    @cached_property
    def arguments(self) -> Passage:
        return Passage(self._arguments)

    @cached_property
    def attachments(self) -> list[Passage]:
        return [Passage(attachment.text) for attachment in self._attachments]

    @cached_property
    def contents(self) -> Contents:
        return Contents(self._text)


def _prepared(message: Message) -> _Prepared:
    cache = message.__dict__
    if "prepared" not in cache:
        cache["prepared"] = _Prepared(message)
    prepared: _Prepared = cache["prepared"]
    return prepared


def _said(message: Message, wanted: Wanted) -> Literal["user", "attachment", "instructions"] | None:
    """As what the user or the application gave the value in this message, if they did."""
    if not is_said(message):
        return None
    prepared = _prepared(message)
    if prepared.text.find(wanted):
        return "user" if message.is_from_user else "instructions"
    if message.attachments and any(attachment.find(wanted) for attachment in prepared.attachments):
        return "attachment" if message.is_from_user else "instructions"
    return None


def _was_passed(arguments: Passage, wanted: Wanted) -> bool:
    """Whether the model gave the value to the call, perhaps in a form that the tool then tidied."""
    digits = wanted.number.removeprefix("+")
    if len(digits) >= _NATIONAL_DIGITS and digits[-_NATIONAL_DIGITS:] in arguments.squeezed:
        return True
    # As in a result, `limit=7` is not the identifier 7.
    return arguments.find(wanted, in_result=True) is not None


def _in_result(prepared: _Prepared, wanted: Wanted, tool: str, *, trusted: bool | None) -> _Sighting | None:
    """How a result holds a value that stands in its text, unless it is only in the envelope or cut off."""
    contents = prepared.contents
    # Some count or price may equal a short number by chance, so the prose is asked about those first.
    is_whole = contents.has_whole(wanted)
    is_in_prose = (wanted.is_short or not is_whole) and contents.prose.find(
        wanted, in_result=True
    ) is not None
    if not (is_whole or is_in_prose):
        return None
    if trusted is False:
        return _Sighting("untrusted", tool, prepared)
    if is_in_prose and not trusted:
        return _Sighting("prose", tool, prepared)
    return _Sighting("result", tool, prepared)
