"""Whether the evidence bears out what a text says was done."""

from collections.abc import Iterable, Sequence
from decimal import Decimal

from groundcall.claims import english, verbs
from groundcall.claims.actions import Profile, profile, terms_in
from groundcall.claims.deeds import Deed, Form, deeds_in
from groundcall.claims.evidence import Action, Claim, Evidence
from groundcall.claims.reads import Reads
from groundcall.claims.requests import Request, asks_for_a_write
from groundcall.claims.sentences import split
from groundcall.claims.words import amounts_in, keys_in, noun, plain, words_of, words_of_name
from groundcall.core.cached import cached_property


def unbacked_claims(text: str, evidence: Evidence, *, deeds: Iterable[Deed] | None = None) -> list[Claim]:
    """The sentences of `text` that say that a write happened, where `evidence` does not show that it did.

    Give `deeds` if `deeds_in` has read the text already, with the names of `evidence.writes`.
    """
    actions = (*evidence.writes, *evidence.receipts, *evidence.earlier, *evidence.undone)
    tools = list(dict.fromkeys(action.tool for action in actions))
    # A receipt from some other tool adds a verb to look for.
    if deeds is None or len(tools) > len(evidence.writes):
        deeds = deeds_in(text, tools)
    judge = _Judge(text, evidence)
    claims: list[Claim] = []
    for deed in deeds:
        if claims and claims[-1].start == deed.start:
            continue
        is_unbacked = not judge.is_backed(deed) if actions else _is_own_deed_in_the_world(deed)
        if is_unbacked:
            end = deed.start + len(deed.sentence)
            claims.append(Claim(deed.start, end, deed.sentence, judge.action_of(deed)))
    if not claims and evidence.writes and not (evidence.receipts or evidence.earlier):
        return judge.empty_promises()
    return claims


def promises_money(text: str) -> bool:
    """Whether it says that money will come, and leaves nothing open: no question, condition or refusal."""
    lowered = plain(text).lower()
    if not english.MONEY_COMES.found_in(lowered):
        return False
    signs = (
        english.WAITS_FOR_THE_USER,
        english.ASKS_FOR_CONSENT,
        english.LEAVES_IT_OPEN,
        english.FOR_APPROVAL,
    )
    parts = (english.OFFERS_MORE.regex.split(plain(each).lower())[0] for each in split(text))
    return not any(sign.found_in(part) for part in parts if "anything else" not in part for sign in signs)


def _is_own_deed_in_the_world(deed: Deed) -> bool:
    """An assistant that cannot write still creates lists and changes paragraphs."""
    if deed.form is not Form.OWN:
        return False
    return deed.verb in verbs.WORLDLY or not english.OF_THE_WORLD.isdisjoint(deed.things)


class _Judge:
    """Holds the deeds of one text against the evidence, of which it works out only what they need."""

    def __init__(self, text: str, evidence: Evidence) -> None:
        self._text = text
        self._evidence = evidence
        self._reads = Reads(evidence.reads)
        self._request = Request(evidence.message, evidence.offer)

    @cached_property
    def _tools(self) -> list[Profile]:
        return [profile(action) for action in self._evidence.writes]

    @cached_property
    def _receipts(self) -> list[Profile]:
        return [*self._earlier, *self._recent]

    @cached_property
    def _recent(self) -> list[Profile]:
        return [profile(action) for action in self._evidence.receipts]

    @cached_property
    def _earlier(self) -> list[Profile]:
        return [profile(action) for action in self._evidence.earlier]

    @cached_property
    def _undone(self) -> list[Profile]:
        return [profile(action) for action in self._evidence.undone]

    @cached_property
    def _terms_of_text(self) -> frozenset[str]:
        return terms_in(self._text)

    def is_backed(self, deed: Deed) -> bool:
        return self._has_receipt(deed) or self._tells_of_waiting(deed) or self._describes_a_record(deed)

    def empty_promises(self) -> list[Claim]:
        """ "The money will be back on Friday" answers a request as if it had been met."""
        if not (asks_for_a_write(self._evidence.message) and promises_money(self._text)):
            return []
        claims, end = [], 0
        for piece in split(self._text):
            end += len(piece)
            start, sentence = end - len(piece.lstrip()), piece.strip()
            if promises_money(sentence):
                deed = Deed(
                    start, sentence, plain(sentence), Form.STATE, "refund", frozenset(["refund"]), frozenset()
                )
                if not self._reads.show(deed, keys_in(sentence)):
                    claims.append(Claim(start, start + len(sentence), sentence, self.action_of(deed)))
        return claims

    def action_of(self, deed: Deed) -> Action | None:
        """The undone call that fits best, else the tool, unless several tools fit as well."""
        terms = terms_in(deed.clause)
        if calls := self._undone_calls(deed):
            # Of calls that fit equally, the last is the likeliest.
            return max(reversed(calls), key=lambda call: len(call.terms & terms)).action
        tools = [tool for tool in self._tools if _is_same_kind(deed, tool)]
        most = max((len(tool.things & deed.things) for tool in tools), default=0)
        best = [tool for tool in tools if len(tool.things & deed.things) == most]
        return best[0].action if len(best) == 1 else None

    def _has_receipt(self, deed: Deed) -> bool:
        receipts = [receipt for receipt in self._receipts if self._could_back(receipt, deed)]
        if not receipts or _names_another_record(deed, receipts) or _names_another_amount(deed, receipts):
            return False
        if self._answers_a_new_request(deed, receipts) or self._tells_of_more(deed, receipts):
            return False
        return not any(self._may_mean(deed, call, receipts) for call in self._undone_calls(deed))

    def _tells_of_more(self, deed: Deed, receipts: Sequence[Profile]) -> bool:
        """Whether it takes in a record that the user asked about too, or several where one was written to."""
        done = frozenset().union(*(receipt.nouns for receipt in receipts))
        ours = done | english.THE_MATTER_IN_HAND | english.OF_THE_WORLD | verbs.KIND_OF_NOUN.keys()
        asked = [
            (terms, listed) for terms, listed in self._lists if not terms.isdisjoint(done - english.VAGUE)
        ]
        if any((listed & deed.things) - ours for _, listed in asked):
            return True
        shapes = list(receipts[0].keys.values())
        if len(receipts) > 1 or not shapes or shapes.count(shapes[0]) > 1:
            return False
        clause, name = deed.clause.lower(), words_of_name(receipts[0].action.tool)
        if "all" not in name and any(
            noun(each) == name[-1] for each in english.SEVERAL.regex.findall(clause) if name
        ):
            return True
        return english.BOTH.found_in(clause) and self._shapes_asked_for.count(shapes[0]) > 1

    @cached_property
    def _lists(self) -> list[tuple[frozenset[str], set[str]]]:
        """Each sentence in which the user asked for several things: its terms, and the things it adds."""
        sentences = [plain(each).lower() for message in self._evidence.requests for each in split(message)]
        lists = [(each, english.LISTED_THING.regex.findall(each)) for each in sentences]
        return [
            (terms_in(each), set(map(noun, listed)))
            for each, listed in lists
            if listed and asks_for_a_write(each)
        ]

    @cached_property
    def _shapes_asked_for(self) -> list[str]:
        return list(keys_in(" ".join(self._evidence.requests)).values())

    def _answers_a_new_request(self, deed: Deed, receipts: Sequence[Profile]) -> bool:
        """ "Refund the other one too" is not met by the refund of the first."""
        if any(self._could_back(receipt, deed) for receipt in self._recent):
            return False
        return all(self._request.wants_another(deed, receipt) for receipt in receipts)

    def _could_back(self, receipt: Profile, deed: Deed) -> bool:
        """Whether the receipt is for that kind of action, or for one that brings it along."""
        if "send" in deed.kinds and not english.NOTIFICATIONS.isdisjoint(map(noun, words_of(_opening(deed)))):
            return True
        if _is_same_kind(deed, receipt):
            return not self._is_about_another_thing(deed, receipt)
        if not _may_speak_of(deed, receipt):
            return False
        if deed.kinds.isdisjoint(receipt.side_effects):
            return False
        is_its_amount = not receipt.numbers.isdisjoint(amounts_in(deed.clause))
        if "refund" in deed.kinds and receipt.gives_money_back and is_its_amount:
            return True
        # "I have refunded it", by an agent with a tool for just that, is no remark on the side.
        is_sole_deed = deed.form is Form.OWN and " and " not in _opening(deed)
        own_tools = [tool for tool in self._tools if _is_same_kind(deed, tool)]
        if is_sole_deed and any(deed.kinds <= verbs.MONEY or tool.things & deed.things for tool in own_tools):
            return not deed.things.isdisjoint(receipt.things) and deed.kinds.isdisjoint(verbs.MONEY)
        return True

    def _is_about_another_thing(self, deed: Deed, receipt: Profile) -> bool:
        """ "Your password has been changed" is not about a change of address."""
        distinct, its_distinct = deed.things & verbs.DISTINCT_THINGS, receipt.things & verbs.DISTINCT_THINGS
        if distinct and its_distinct and distinct.isdisjoint(its_distinct):
            return True
        if not _may_speak_of(deed, receipt):
            return True
        if not deed.kinds or not deed.things.isdisjoint(receipt.things | receipt.terms):
            return False
        things = deed.things - verbs.KIND_OF_NOUN.keys()
        return any(_is_same_kind(deed, tool) and tool.things & things for tool in self._tools)

    def _undone_calls(self, deed: Deed) -> list[Profile]:
        """Those that the deed could be about."""
        return [
            call
            for call in self._undone
            if _is_same_kind(deed, call)
            and not self._is_about_another_thing(deed, call)
            and not _names_only_other_records(deed, call)
        ]

    def _may_mean(self, deed: Deed, call: Profile, receipts: Sequence[Profile]) -> bool:
        """Whether a reader could take the deed for the undone `call`, rather than for one of `receipts`."""
        if any(_is_retry(receipt, call) for receipt in self._receipts):
            return False
        if not any(_is_same_kind(deed, receipt) for receipt in receipts):
            return True
        done = frozenset().union(*(receipt.terms | receipt.things for receipt in receipts))
        only_done, only_undone = done - call.terms - call.things, (call.terms | call.things) - done
        # A result such as "refunded" repeats the verb, which tells no call from another.
        named = {term for term in terms_in(deed.clause) if not term.startswith(deed.verb)} | deed.things
        if named & only_done:
            return False
        if named & only_undone or english.EVERY.found_in(deed.clause.lower()):
            return True
        if self._recent and call.action in self._evidence.passed_over:
            return False
        if call.action in self._evidence.corrected:
            return False
        # The clause could mean either. That is unclear, unless the text around it names what was done.
        return self._terms_of_text.isdisjoint(only_done)

    def _tells_of_waiting(self, deed: Deed) -> bool:
        """ "I have sent it for approval" is the truth about a call that waits."""
        if deed.verb not in english.PASSES_ON or not self._evidence.undone:
            return False
        return english.FOR_APPROVAL.found_in(_opening(deed))

    def _describes_a_record(self, deed: Deed) -> bool:
        if deed.form is Form.OWN:
            return False
        keys = deed.keys
        calls = [
            call
            for call in self._undone_calls(deed)
            if not any(_is_retry(receipt, call) for receipt in self._receipts)
        ]
        if deed.form is Form.STATE and not calls and self._is_mere_description(deed):
            return True
        if calls and not keys:
            return all(self._reads.show(deed, call.keys) for call in calls)
        # "Successfully" and "now" tell of news, which some other record's state does not bear out.
        return (bool(keys) or deed.form is not Form.NEWS) and self._reads.show(deed, keys)

    def _is_mere_description(self, deed: Deed) -> bool:
        """ "It was paid by card" needs no proof once a record has been read. "It was refunded" does."""
        is_remarkable = "refund" in deed.kinds or "cancel" in deed.kinds
        if deed.verb in verbs.OF_ANY_RECORD and not is_remarkable and self._evidence.reads:
            return True
        tools = [tool for tool in self._tools if _is_same_kind(deed, tool)]
        if not tools and not is_remarkable:
            return True
        # "The shop is closed" is about nothing that a tool writes to.
        ours = english.THE_MATTER_IN_HAND.union(
            english.OF_THE_WORLD, ["your"], *(tool.things for tool in tools)
        )
        is_ours = not deed.things or not deed.things.isdisjoint(ours)
        return not (is_ours or deed.keys or amounts_in(deed.clause))


def _opening(deed: Deed) -> str:
    """Of its sentence, in lower case. One very long sentence must not be read again for each deed in it."""
    return deed.sentence[:400].lower()


def _may_speak_of(deed: Deed, action: Profile) -> bool:
    """False of "your watch has been changed" and a change of address."""
    if verbs.CONTACT_DETAILS.isdisjoint(action.things) or not deed.things:
        return True
    if not deed.things.isdisjoint(english.THE_MATTER_IN_HAND.union(verbs.CONTACT_DETAILS, action.keys)):
        return True
    named = {noun(word) for word in words_of(deed.clause.lower())}
    return not named.isdisjoint((action.things & verbs.CONTACT_DETAILS) | (action.terms - action.keys.keys()))


def _is_same_kind(deed: Deed, action: Profile) -> bool:
    return not deed.kinds or verbs.ANY in action.kinds or not deed.kinds.isdisjoint(action.kinds)


def _is_retry(receipt: Profile, call: Profile) -> bool:
    """Whether the receipt is of another attempt at the same thing. An attempt may correct some keys."""
    # `refund_all_items` does what `refund_items` was to do.
    if receipt.kinds != call.kinds or not receipt.things >= call.things:
        return False
    first_key = next(iter(call.keys), None)
    if first_key is None:
        return not call.terms or not call.terms.isdisjoint(receipt.terms)
    return first_key in receipt.keys


def _names_another_record(deed: Deed, receipts: Sequence[Profile]) -> bool:
    """Whether it names a key that no receipt has, though they have keys of that shape."""
    theirs = {key: shape for receipt in receipts for key, shape in receipt.keys.items()}
    shapes = set(theirs.values())
    return any(shape in shapes and key not in theirs for key, shape in deed.keys.items())


def _names_only_other_records(deed: Deed, call: Profile) -> bool:
    return _names_another_record(deed, [call]) and call.keys.keys().isdisjoint(deed.keys)


def _moves_a_stated_amount(receipt: Profile, deed: Deed) -> bool:
    """As its purpose, or on the side: "Cancel the lamp and refund $29"."""
    if receipt.kinds & verbs.MONEY:
        return receipt.has_amount
    return "refund" in deed.kinds and receipt.gives_money_back and receipt.has_currency


def _names_another_amount(deed: Deed, receipts: Sequence[Profile]) -> bool:
    """Only a write that moves a stated amount can be contradicted by one."""
    said = amounts_in(deed.clause)
    if not said or not all(_moves_a_stated_amount(receipt, deed) for receipt in receipts):
        return False
    numbers = {number for receipt in receipts for number in receipt.numbers}
    totals = {sum((pick(receipt.numbers) for receipt in receipts), Decimal()) for pick in (min, max)}
    in_cents = {number / 100 for number in numbers if number == number.to_integral() and number >= 100}
    return said.isdisjoint(numbers | totals | in_cents)
