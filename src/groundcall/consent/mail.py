"""The part of a reply that its sender wrote, without the earlier mail that it quotes or a signature."""

import re

from groundcall.consent.lexicon.kinds import Kind
from groundcall.consent.phrases import phrases_of
from groundcall.consent.words import words_of

MAX_MAIL = 200_000
"""Characters in a reply, with all that it quotes."""
MAX_REPLY = 2_000
"""Characters of the sender's own. Nobody needs more to agree."""

# "On Monday, Shop <help@shop.example> wrote:". It has a date or an address, which "I wrote:" has not.
_ATTRIBUTION = re.compile(
    r"^(?:On|El|Le|Am|Il|Em|Op|Den|Dne|W dniu) (?=.{0,200}[\d@])[^\n]{0,200}?\s"
    r"(?:wrote|escribió|a écrit|ha scritto|escreveu|napisał\S{0,3}|napsal\S{0,3}"
    r"|(?:schrieb|schreef|skrev) [^\n]{0,120})\s?:[ \t]*$",
    re.MULTILINE,
)
_QUOTED_LINE = re.compile(r"^[ \t]{0,8}>.*", re.MULTILINE)
# Outlook marks no lines: all that follows its header is the earlier mail.
_EARLIER_MAIL = re.compile(
    r"^(?:-{2,20} ?Original Message ?-{2,20}"
    r"|(?:From|Von|De|Van|Da) ?: .{1,200}\n(?:Sent|Date|Gesendet|Envoyé|Enviado|Verzonden|Inviato) ?: )",
    re.MULTILINE,
)
_SIGNATURE = re.compile(
    r"^(?:(?:Best|Kind|Warm) regards|Regards|Sincerely|Cheers|Thanks|Thank you),\n"
    r"(?P<name>[A-Z][a-z]{1,20}(?: [A-Z][a-z]{1,20}){0,2})\Z",
    re.MULTILINE,
)


def own_text(reply: str) -> str | None:
    """The reply without quoted mail, or None if it is too long to be an answer.

    Text under a quote is kept, since people answer there too.
    """
    if len(reply) > MAX_MAIL:
        return None
    text = _EARLIER_MAIL.split(reply.replace("\r\n", "\n"), maxsplit=1)[0]
    text = _ATTRIBUTION.sub("", _QUOTED_LINE.sub("", text)).strip()
    return _without_name(text) if len(text) <= MAX_REPLY else None


def _without_name(text: str) -> str:
    """Drop the name under a closing such as "Regards,", unless a word of it means something."""
    signature = _SIGNATURE.search(text)
    if signature and all(phrase.kind is Kind.UNKNOWN for phrase in phrases_of(words_of(signature["name"]))):
        return text[: signature.start("name")]
    return text
