"""All of groundcall's fixed wording for users, in one place."""

import dataclasses
import string

from groundcall.core.errors import DeclarationError


@dataclasses.dataclass(frozen=True, kw_only=True)
class Phrases:
    """What users read. Pass `phrases=Phrases(...)` to an `Agent` or a `Gate`, with any of these replaced.

    `{action}` is the tool's `describe`, or else its name and arguments in words. A phrase may leave out a
    field that its default has, and can use no other.
    """

    # What became of a call

    done: str = "Done: {action}."
    not_done: str = "Not done: {action}. {reason}"
    """`reason` is your own words, from a check, a tool or an approver; or one of the reasons below."""
    denied: str = "Not done: {action}. It was not approved. {reason}"
    expired: str = "Not done: {action}. It was not approved in time."
    withdrawn: str = "Not done: {action}. The request was withdrawn."
    pending: str = "Not done yet: {action}. It is waiting for approval."
    queued: str = "Not done yet: {action}. It will be carried out shortly."
    running: str = "In progress: {action}."
    unknown: str = "We cannot tell yet whether this went through: {action}. Someone will check."
    edited: str = "Our staff changed the request."
    """Stands before any of those, if an approver did."""

    # Reasons

    not_allowed: str = "That is not allowed."
    over_limit: str = "That would go over a limit."
    busy: str = "Something else is being done there right now. Please try again in a moment."
    blocked: str = "An earlier action has to be checked first."
    changed: str = "Something has changed since you asked. Please ask again."
    did_not_happen: str = "We checked, and it did not go through."
    needs_checking: str = "It may not be what you asked for, or may not be allowed."
    """After a reviewer's objection, whose evidence only the model and staff read."""
    error: str = "Something went wrong on our side."

    # Questions

    confirm: str = "Please confirm: {action}. {origins} Shall I go ahead?"
    yes_or_no: str = "Please answer yes or no."
    """Follows a question whose last answer could not be read."""
    confirm_after_no: str = "Not done, as you did not agree: {action}. {origins} If you do want it, say yes."
    repeat: str = "This was already done, so I have not done it again: {action}. Shall I do it a second time?"
    origin: str = "Note that {value} did not come from you, but from this text: {excerpt}."
    """Fills `origins`, for a value that stands only in a mail, a page or a file."""
    type_it: str = "Not done yet: {action}. Please type the {names} to use."
    no_match: str = "I could not find the {kind} {value}."
    many_matches: str = "More than one {kind} matches {value}."
    pick: str = "Which one do you mean?\n{candidates}"
    pick_only: str = "Do you mean this one?\n{candidates}"
    candidate: str = "{number}. {candidate}"

    # How a run ended

    no_receipt: str = "Sorry, that has not been done."
    """In place of a claim that nothing backs."""
    no_other_receipt: str = "I cannot confirm anything beyond that."
    """The same, after the notices of what was done."""
    not_withdrawn: str = "This request has not been withdrawn, and may still be carried out: {action}."
    """In place of a claim that a call is off, while it still waits."""
    stopped: str = "Sorry, I could not finish that."
    unmet: str = "Sorry, I could not complete that. {reason}"
    invalid_input: str = "Nothing was done: {reason}"

    # The parts of an action that has no `describe`

    with_details: str = "{action} with {details}"
    and_last: str = "{others} and {last}"
    yes: str = "yes"
    no: str = "no"

    def __post_init__(self) -> None:
        for field in dataclasses.fields(self):
            text = getattr(self, field.name)
            known = _fields_of(str(field.default))
            try:
                is_usable = isinstance(text, str) and _fields_of(text) <= known
            except ValueError:
                is_usable = False
            if not is_usable:
                fields = ", ".join(f"{{{name}}}" for name in sorted(known)) or "none"
                raise DeclarationError(
                    f"Phrases.{field.name} is text. The fields that it can have: {fields}."
                )


def _fields_of(template: str) -> set[str]:
    return {name for _, name, _, _ in string.Formatter().parse(template) if name is not None}


ENGLISH = Phrases()
