"""The names, words and numbers by which a result tells how it went."""

import functools
import re
from collections.abc import Mapping
from enum import Enum, IntEnum, auto
from http import HTTPStatus
from typing import Any


class Says(Enum):
    SUCCESS = auto()
    """It worked, or was accepted. This matters only where it contradicts a failure."""
    FAILURE = auto()
    """Nothing was done."""
    TROUBLE = auto()
    """Something is wrong, but not plainly. Beside a plain failure it only agrees."""
    DOUBT = auto()
    """Some or all of it may have been done, whatever else the result says."""


class Field(IntEnum):
    """What a field of a result is for. An `IntEnum` hashes fast, and every field is looked up."""

    ERROR = auto()
    ERROR_DETAIL = auto()
    ERRORS = auto()
    FAILURES = auto()
    SUCCESS_FLAG = auto()
    STATUS = auto()
    CODE = auto()
    EXIT_CODE = auto()
    KIND = auto()
    NAMED_STATUS = auto()
    """The status of something that it names, as in `refund_status`."""
    MESSAGE = auto()
    WRAPPER = auto()
    IDENTITY = auto()
    ASIDE = auto()
    """About the request, and never about how this call went."""
    PAST = auto()
    """How things were before, as in `previous_status`."""
    LAST = auto()
    """As in `last_payment`, which is history if a record holds it."""


OUTCOME_FIELDS = frozenset(
    {
        Field.ERROR,
        Field.ERROR_DETAIL,
        Field.ERRORS,
        Field.FAILURES,
        Field.SUCCESS_FLAG,
        Field.STATUS,
        Field.CODE,
        Field.EXIT_CODE,
        Field.KIND,
    }
)
HTTP_STATUSES = frozenset(HTTPStatus) | frozenset(range(520, 531))  # With Cloudflare's own.

# In lower case and without separators, so `is_error` and `isError` are one.
_FIELD_NAMES = {
    Field.ERROR: "error iserror",
    Field.ERROR_DETAIL: "err errmsg errcode errorcode errormessage errormsg errordescription haserror "
    "haserrors functionerror exception failurecode declinecode",
    Field.ERRORS: "errors usererrors",
    Field.FAILURES: "failed failures failedcount failurecount errorcount failedrecordcount "
    "failedentrycount unprocesseditems writeerrors",
    Field.SUCCESS_FLAG: "success ok succeeded successful issuccess issuccessful isok",
    Field.STATUS: "status state outcome resultcode statuscode httpstatus httpstatuscode",
    Field.CODE: "code",
    Field.EXIT_CODE: "returncode exitcode exitstatus",
    Field.KIND: "type",
    Field.MESSAGE: "message msg detail reason failuremessage failurereason",
    Field.WRAPPER: "result results response responses data body items output structuredcontent",
    Field.ASIDE: "metadata meta extensions request requestid traceid correlationid arguments input params "
    "warnings",
}
_FIELDS = {name: field for field, names in _FIELD_NAMES.items() for name in names.split()}
_IDENTITY = re.compile(r"(?:^|_)(?i:id|uuid|sid)$|[a-z](?:Id|ID)$")
# For other names, as `status_word` spells them. The first that fits counts.
_NAME_PATTERNS = {
    Field.PAST: re.compile(
        r"(?:^|_)(?:previous|prev|prior|old|original|initial|past|former|earlier|before|history)(?:_|$)|^from_"
    ),
    Field.LAST: re.compile(r"^(?:last|latest)_"),
    Field.NAMED_STATUS: re.compile(r"_(?:status|state|result|outcome|status_code)$"),
}

FREE_TEXT_ARGUMENT = re.compile(r"(?i)reason|note|memo|comment|description|message|text|body|content")
"""Arguments that hold prose, and so are not there to set a status."""
NO_ERROR = frozenset({"0", "false", "no", "none", "null", "ok", "success", "no error"})
"""Text that is true to Python, where its writer meant that there was no error."""

DEED_FLAGS = re.compile(
    r"(?i)(?:is_?|was_?)?(?:paid|charged|captured|refunded|transferred|sent|delivered|booked|cancell?ed"
    r"|created|saved|updated|deleted|removed|accepted|approved|processed|completed|done)"
)
"""Fields that say whether something was done, as in `{"paid": False}`."""
UNAWAITED = "<coroutine object "
"""How a coroutine is written into text, as by an f-string with no `await`."""

LONGEST_STATUS = 40
_STATUS_WORDS = {
    Says.SUCCESS: "ok success succeeded successful done complete completed created paid sent refunded "
    "accepted pending queued processing",
    Says.FAILURE: "error errored fail failed failure declined unsuccessful not_found unauthorized forbidden "
    "insufficient_funds",
    # A tool that rejects a claim returns `rejected` when it works. A payment does when it fails.
    Says.TROUBLE: "rejected denied refused invalid aborted incomplete requires_payment_method "
    "requires_confirmation requires_source not_ok nok",
    # After `requires_action`, the customer can still complete the payment.
    Says.DOUBT: "unknown timeout timed_out partial requires_action requires_source_action conflict "
    "internal_error server_error internal_server_error bad_gateway service_unavailable gateway_timeout",
}
_STATUSES = {word: says for says, words in _STATUS_WORDS.items() for word in words.split()}
_COMPOUND_STATUSES = (
    (re.compile(r"(?:no|without)_.*"), None),
    (re.compile(r"partial(?:ly)?_(?:fail|succe|error|complete).*|.*_with_(?:error|failure)s?"), Says.DOUBT),
    (re.compile(r"(?:\w+_){1,2}(?:error|failed|failure|declined)|(?:error|failed)_\w+"), Says.TROUBLE),
)
ERROR_STATUSES = frozenset({"error", "not_found", "unauthorized", "forbidden"})
"""These are about the request. `failed` and `declined` may be the state of a record that was read."""

_TOPIC = (
    r"(?:handling|handler|reporting|tracking|logging|monitoring|correction|budget|rate|log|report|page"
    r"|message|code|count|alert|notification|threshold)s?\b"
)
_ERROR_OPENINGS = {
    Says.FAILURE: (
        r"(?i:error|failed|failure|fatal|exception)(?:\s?[:!](?!\s*\d+(?:[,;]|\s*$))|\s[-\u2013\u2014]\s|\.?$)",
        r"\[(?i:error)\]|ERROR\b(?![-_])|Error ?[(\[]|Error (?:code:? )?\d{3}",
        rf"Error (?!{_TOPIC})(?:\w+ing|while|when|during|in|from|occurred)\b",
        r"[\w.]{0,80}[a-zA-Z](?:Error|Exception)[:(]",
        r"An (?:unexpected )?error (?:has )?occurred|Traceback \(|Failed to\b",
        # A dict as Python prints it, which is how some frameworks keep a result.
        r"\{'error': (?!None|False|0\b|''|\[\]|\{\})",
    ),
    Says.TROUBLE: (
        rf"Error (?!{_TOPIC})|Error handling [^:\n]{{1,60}}:|(?i:error|failed): ?[1-9]",
        r"(?:Sorry, )?(?:I |[Ww]e )?(?i:could not|couldn't|cannot|can't|unable to)\b",
        r"(?i:not found|permission denied|access denied|unauthorized|forbidden|something went wrong)\b",
        r"(?:HTTP )?[45]\d\d (?:Client Error|Server Error|Bad |Not Found|Internal )|HTTP (?:Error )?[45]\d\d",
        # The text of an exception of httpx, requests, Stripe or the operating system.
        r"(?:Client|Server) error '[45]\d\d |Server disconnected|\[Errno -?\d|Request req_\w+: ",
        r"(?:\(')?Connection (?:aborted|reset|error)|HTTPS?ConnectionPool\(|Unexpected error communicating",
        r"An unknown error (?:has )?occurred|50[34] (?:Service|Gateway) ",
    ),
}
_ERROR_OPENING = re.compile(
    "|".join(f"(?P<{says.name}>{'|'.join(patterns)})" for says, patterns in _ERROR_OPENINGS.items())
)
BAD_NEWS = re.compile(
    r"(?i)false$|(?:[\w#-]{1,40} ){0,4}(?:failed|declined|timed out)(?:[.!]|:(?! ?0)|$| due to| because)"
)
"""Such as "Payment failed.", which is trouble for a write, and a fine answer for a read."""
_DONE = r"(?:created|charged|refunded|saved|made|sent|paid)"
_OPEN_CODE = r"(?:5\d\d|40[89])(?![.,]?\d|\w)"
_OPEN_OUTCOMES = (
    # The answer never came. An exception with no text, as a timeout often is, leaves "Error: ".
    r"timed?[ _-]?out|deadline.exceeded|^[^:]{1,80}: ?$",
    r"connection.?(?:was |has been )?(?:reset|abort|lost|closed|dropped|broken|error|interrupted|terminated)",
    r"(?:lost|closed|dropped) (?:the )?connection|(?:server|remote|peer).?disconnected|broken.?pipe",
    r"(?:network|protocol|transport|\bread|\bwrite).?(?:error|failure)|error communicating|socket hang up",
    r"econn(?:reset|aborted)|incomplete.?read|eof occurred|unexpected.eof|\bno response|max retries",
    r"gone away",
    # The server broke, perhaps after it had done the work.
    r"(?:server|internal|\bapi|upstream|gateway).(?:error|failure)(?!:? \(?4\d\d)",
    r"(?:server|internal)error",
    r"bad.?gateway|(?:service|server|temporarily).?(?:is )?unavailable|unknown.error|on (?:our|stripe's) end",
    r"^(?:internal|unavailable|apierror)$|\bapierror[:(]|\b5xx\b|idempotency.?error",
    # A number counts only where it is a status: "500 is over the limit" is a plain refusal.
    rf"\b(?:http(?:/[\d.]{{1,3}})?|status|code|returned|responded|answered)"
    rf"(?: with)?(?: an?)?\W{{1,4}}{_OPEN_CODE}",
    rf"error[ '(\[]{{1,2}}{_OPEN_CODE}|[(\[]{_OPEN_CODE}[)\]]|^{_OPEN_CODE}(?::|, message)",
    rf"(?:error|failed):? (?:with )?{_OPEN_CODE}\.?$|\b{_OPEN_CODE} (?:error|response|conflict|client)",
    # Some of the work was done.
    rf"\bpartially\b|\b(?<!not )(?:{_DONE}|succeeded),? but\b",
    rf"\bbut\b[^.]{{0,60}}\b(?:(?:was|were|been|still) {_DONE}|succeeded|went through)\b",
)
_OPEN_OUTCOME = re.compile("|".join(_OPEN_OUTCOMES))
OPEN_OUTCOME = "an error that tells of a server's failure, a lost answer or work done"
_LONGEST_SEARCHED = 20_000

_PAGE = re.compile(r"(?i)<(?:!doctype html|html|head|body|title|h1)\b")
_ERROR_HEADING = re.compile(
    r"(?i)<(?:title|h1)[^<>]{0,200}>\s{0,80}(?:[^<]{0,80}[|:(-] ?)?"
    r"(?:(?:http )?(?:error|status) )?(?:[45]\d\d\W{0,3})?"
    r"(?:[45]\d\d|(?:application |runtime |proxy |(?:internal )?server )?error|bad (?:gateway|request)"
    r"|service (?:temporarily )?unavailable|(?:gateway|connection|request) time.?.?out|(?:page )?not found"
    r"|forbidden|unauthorized|access denied|too many requests|payment required|something went wrong)"
    r"\s{0,80}[<(|.!-]"
)


@functools.lru_cache(4096)
def field_named(name: str) -> Field | None:
    known = _FIELDS.get(name.replace("_", "").replace("-", "").lower())
    if known or _IDENTITY.search(name):
        return known or Field.IDENTITY
    spelled = status_word(name)
    return next((field for field, pattern in _NAME_PATTERNS.items() if pattern.search(spelled)), None)


def has_identity(fields: Mapping[Any, Any]) -> bool:
    """Whether these are a record's fields, and not an envelope around a result."""
    return any(isinstance(name, str) and field_named(name) is Field.IDENTITY for name in fields)


def may_have_worked(error: str) -> bool:
    """Whether an error's text tells of an answer that never came, a server that broke, or work done."""
    return _OPEN_OUTCOME.search(error[:_LONGEST_SEARCHED].lower()) is not None


def is_error_page(text: str) -> bool:
    """Whether it is HTML whose title or heading is an error, as a proxy sends in place of an answer."""
    return _PAGE.match(text) is not None and _ERROR_HEADING.search(text, 0, _LONGEST_SEARCHED) is not None


@functools.lru_cache(1024)
def status_word(text: str) -> str:
    """One spelling for `TimedOut`, `TIMED_OUT` and `timed out`."""
    return re.sub(r"(?<=[a-z])(?=[A-Z])|[ -]", "_", text.strip().rstrip(".!")).lower()


def is_status(text: str) -> bool:
    """Whether a whole result is a status, such as "declined" or "CARD_ERROR", and not a sentence."""
    if len(text) > LONGEST_STATUS or text in ("False", "false"):
        return False
    return text.isidentifier() or is_listed(status_word(text))


def is_listed(word: str) -> bool:
    """Whether a status is one of the table's own, and so can be logged: it holds nobody's data."""
    return word in _STATUSES


def status_says(word: str) -> Says | None:
    """`word` is as `status_word` spells it. Most, such as `cancelled` or `shipped`, say nothing."""
    if word in _STATUSES or "_" not in word:
        return _STATUSES.get(word)
    return next((says for pattern, says in _COMPOUND_STATUSES if pattern.fullmatch(word)), None)


def http_says(status: int) -> Says | None:
    """A 2xx says nothing, since many services report a failure in the body of one."""
    if 200 <= status < 300:
        return Says.DOUBT if status == 207 else None  # 207 holds a status for each of several items.
    # After 408 the request may have arrived whole, and 409 is also the answer to one that is under way.
    return Says.FAILURE if 400 <= status < 500 and status not in (408, 409) else Says.DOUBT


def opening_says(text: str) -> Says | None:
    """Whether text opens as an error message does. "Error handling was enabled" does not."""
    match = _ERROR_OPENING.match(text)
    return None if match is None else Says[str(match.lastgroup)]
