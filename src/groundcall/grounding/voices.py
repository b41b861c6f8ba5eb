"""Which messages can be a value's origin. The gate and the audit both go by this."""

from groundcall.core.messages import Message


def is_said(message: Message) -> bool:
    """Whether the user or the application gave it, attachments and all. A model's task does not count."""
    return message.role in ("user", "system") and message.author != "model"


def is_result(message: Message) -> bool:
    """Whether it reports a tool's success.

    A note without a call is groundcall's own wording, which repeats candidates and bad values.
    """
    is_reply = message.role == "tool" or (message.role == "note" and message.answers is not None)
    return is_reply and not message.failed


def own_words(message: Message) -> str:
    """Its text, without what groundcall puts before the reply in a note."""
    return message.text[max(0, message.text.find("{")) :] if message.role == "note" else message.text
