"""The English verbs of writes, by the kind of action that they name.

A kind is named by one of its verbs. A verb that only a tool's name brings is a kind of its own.
"""

from groundcall.claims.patterns import word_set

ANY = "any"
"""The kind of verbs such as "processed", which leave it to a noun to say what was done."""

_VERBS = {
    "refund": "refund reimburse credit repay",
    "pay": "pay charge bill debit deduct transfer wire deposit",
    "cancel": "cancel void terminate unsubscribe revoke withdraw close stop",
    "remove": "remove delete erase archive clear wipe",
    "change": """change update modify edit adjust amend correct switch upgrade downgrade reschedule rebook
        move rename reset extend renew increase reduce raise lower revise set mark assign merge waive""",
    "exchange": "exchange swap replace",
    "return": "return",
    "add": "add create append insert save write upload register enroll open record log",
    "book": "book reserve schedule order place buy purchase subscribe",
    "send": "send email mail message text post publish forward share notify invite reply ship dispatch",
    "block": "block freeze lock suspend disable deactivate pause ban",
    "unblock": "unblock unfreeze unlock enable activate reactivate restore resume reinstate reopen",
    ANY: """process submit complete do make initiate issue apply confirm request file handle finalize
        finalise execute arrange approve grant resolve fix sort start put escalate manage run perform
        attach give settle""",
}
KIND_OF_VERB = {verb: kind for kind, verbs in _VERBS.items() for verb in verbs.split()}

_NOUNS = {
    "refund": "refund reimbursement",
    "pay": "payment charge transfer transaction money fund",
    "cancel": "cancellation cancelation",
    "remove": "deletion removal",
    "change": "change update modification upgrade downgrade adjustment",
    "exchange": "exchange replacement swap",
    "return": "return",
    "book": "booking reservation appointment",
    "send": "email message invitation invite",
}
KIND_OF_NOUN = {noun: kind for kind, nouns in _NOUNS.items() for noun in nouns.split()}

MONEY = word_set("refund pay")
"""The kinds that move money."""

MOVE_MONEY = word_set("pay send give put transfer wire return")
"""With money and "back", these tell of a refund."""

CARRIERS = word_set("send pay create add place schedule open raise return")
"""Verbs that a noun of money overrules: "your refund has been sent" speaks of a refund."""

SIDE_EFFECTS = {
    "refund": word_set("pay return"),
    "pay": word_set("send refund book"),
    "cancel": word_set("refund remove change"),
    "remove": word_set("cancel change"),
    "change": word_set("add remove exchange book"),
    "exchange": word_set("refund pay change book"),
    "return": word_set("refund change"),
    "add": word_set("book change send"),
    "book": word_set("pay add"),
    "send": word_set("add"),
    "block": word_set("change"),
    "unblock": word_set("change"),
}
"""What else may fairly be said of a write of each kind."""

PRICED = word_set("""item flight baggage seat cabin plan subscription quantity ticket room booking
    reservation price payment refund charge certificate voucher credit coupon""")
"""A write to one of these may move money on the side. A change of address does not."""

SAME_THING = {"bag": "baggage", "luggage": "baggage", "mail": "email", "meeting": "event", "dm": "message"}

CONTACT_DETAILS = word_set("address password phone")
"""A write to one of these backs only a sentence that speaks of it, or of nothing in particular."""

DISTINCT_THINGS = word_set("address password phone plan subscription baggage passenger")
"""A write to one of these is no write to another, whatever tools there are."""

_IRREGULAR = """pay:paid repay:repaid send:sent resend:resent buy:bought sell:sold do:done make:made set:set
    reset:reset put:put freeze:froze,frozen unfreeze:unfroze,unfrozen write:wrote,written
    withdraw:withdrew,withdrawn give:gave,given hold:held hide:hid,hidden build:built split:split shut:shut
    lend:lent spend:spent bind:bound undo:undid,undone forgive:forgave,forgiven cut:cut run:ran
    override:overrode,overridden overwrite:overwrote,overwritten"""
IRREGULAR_PAST = {
    verb: tuple(forms.split(",")) for verb, forms in (entry.split(":") for entry in _IRREGULAR.split())
}

NEVER_DEEDS = word_set("""checked searched looked reviewed located identified verified authenticated
    retrieved listed calculated compared noticed noted mentioned asked provided wanted needed tried received
    delivered based priced rated used included allowed required permitted associated related interested
    preferred limited detailed expected estimated selected specified named titled called pulled gathered
    recommended suggested caused powered entitled arrived attempted need proceed exceed speed indeed red bed
    hundred united""")
"""Words that look like a past tense, and tell of no write even if a tool is named so."""

OWN_ONLY = word_set("""ship dispatch open record log text message mail write attach close stop clear start
    put sort mark run manage perform raise lower increase reduce""")
"""Too common in descriptions to count, but in the first person or as the verb of a tool."""

OF_ANY_RECORD = word_set("""book reserve schedule order place buy purchase create make pay charge bill send
    share post add set confirm process complete issue apply request register save modify update do""")
"""True of a record as it stands: "it was paid by card" needs no read with that very word."""

WORLDLY = word_set("""refund reimburse credit pay charge debit transfer wire cancel book rebook reserve
    reschedule send email forward ship purchase buy unsubscribe freeze""")
"""Cannot be done by writing a reply, as "created" and "changed" can."""


def past_forms(verb: str) -> tuple[str, ...]:
    """Every way to spell its past. A wrong spelling among them does no harm, as nobody writes it."""
    if verb in IRREGULAR_PAST:
        return IRREGULAR_PAST[verb]
    if verb.endswith("e"):
        return (verb + "d",)
    if verb.endswith("y"):
        return (verb + "ed", verb[:-1] + "ied")
    return (verb + "ed", verb + verb[-1] + "ed")


def names_a_write(word: str) -> bool:
    """Whether a lower-case word is one of these verbs, in the present or the past, or one of these nouns."""
    return word in KIND_OF_VERB or word in KIND_OF_NOUN or word in _PAST_FORMS


def ing_forms(verb: str) -> tuple[str, ...]:
    """Every way to spell its form in -ing."""
    return (verb.removesuffix("e") + "ing", verb + verb[-1] + "ing")


_PAST_FORMS = frozenset(past for verb in KIND_OF_VERB for past in past_forms(verb))
