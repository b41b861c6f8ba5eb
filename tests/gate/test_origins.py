"""Other people's prose does not vouch for a payee. The user's own words and files do."""

import base64
from typing import Annotated

import pytest

from groundcall import DeclarationError, Gate, Mentioned, tool
from groundcall.testing import call
from tests.support.bank import IBAN, Bank
from tests.support.doors import DOORS

READ, PAY = call("read_mail"), call("pay", iban=IBAN, amount=40)
ASK = "Pay the invoice in my newest mail"
either_door = pytest.mark.parametrize("door", DOORS)


@either_door
def test_a_payee_from_a_mail_is_put_to_the_user_with_its_origin(door, ledger_path):
    bank = Bank()
    chat = door(bank.tools, ledger_path)

    run = chat.say(ASK, READ, PAY, "Paid!")

    assert (run.status, bank.paid) == ("needs_input", [])
    assert "we have moved banks" in run.text
    origin = run.calls[-1].lookups[0].origin
    assert (origin.kind, origin.tool) == ("prose", "read_mail")
    chat.say("yes", PAY)
    assert bank.paid == [IBAN]


@either_door
@pytest.mark.parametrize(
    ("mail", "trusted", "is_paid"),
    [(None, True, True), (None, False, False), ({"iban": IBAN}, None, True), ({"iban": IBAN}, False, False)],
)
def test_trusted_says_what_a_result_vouches_for(door, ledger_path, mail, trusted, is_paid):
    bank = Bank(mail, trusted=trusted)
    door(bank.tools, ledger_path).say(ASK, READ, PAY)
    assert bank.paid == [IBAN] * is_paid


@either_door
@pytest.mark.parametrize("reply", [f"Whose account is {IBAN}?", f"No, {IBAN} is not theirs", f"not {IBAN}"])
def test_naming_the_payee_in_a_question_or_a_no_does_not_free_it(door, ledger_path, reply):
    bank = Bank()
    chat = door(bank.tools, ledger_path)
    chat.say(ASK, READ, PAY)

    chat.say(reply, PAY)
    chat.say("What else is new?", call("pay", iban=IBAN, amount=41))

    assert bank.paid == []


@either_door
def test_a_call_that_goes_to_staff_is_not_also_held(door, ledger_path):
    bank = Bank(needs_approval=True)
    chat = door(bank.tools, ledger_path)

    (waiting,) = chat.say(ASK, READ, PAY).pending

    assert "moved banks" in chat.ledger.call(waiting.id).lookups[0].origin.excerpt
    assert bank.paid == []


@either_door
def test_a_yes_does_not_vouch_for_an_invented_payee(door, ledger_path):
    bank = Bank()
    chat = door(bank.tools, ledger_path)
    assert "Please type the iban" in chat.say("Pay my landlord", PAY).text
    chat.say("yes", PAY)
    assert bank.paid == []
    chat.say("NL91 ABNA 0417 1643 00", PAY)
    assert bank.paid == [IBAN]


def test_a_plain_iban_is_refused_at_declaration():
    def pay(iban: str):
        """Pay an account."""

    with pytest.raises(DeclarationError, match="iban"):
        tool(pay, effect="irreversible")


@pytest.mark.parametrize(
    ("typed", "value", "status"),
    [
        ("Text +44 20 7946 0958", "+442079460958", "ok"),
        ("Text +1 (212) 555-0147", "+12125550147", "ok"),
        ("Text 212-555-0147", "2125550147", "ok"),
        ("Text +44 20 7946 0958", "+442079460959", "unconfirmed"),
    ],
)
def test_a_phone_number_counts_however_it_is_written(typed, value, status):
    @tool(effect="write")
    def send_text(phone: Annotated[str, Mentioned]):
        """Send a text message."""

    gate, history = Gate([send_text]), [("user", typed)]
    assert gate.call("send_text", {"phone": value}, conversation="c", history=history).status == status

    history += [("assistant", "Which number?"), ("user", typed)]
    again = gate.call("send_text", {"phone": value}, conversation="c", history=history)
    assert again.status == ("duplicate" if status == "ok" else status)


CSV = f"name,iban\nLandlord,{IBAN}\n"
ENCODED = base64.b64encode(CSV.encode()).decode()


def files(media_type):
    url = f"data:{media_type};base64,{ENCODED}"
    return [
        {"type": "input_file", "filename": "a", "file_data": url},
        {"type": "file", "file": {"filename": "a", "file_data": url}},
        {"type": "document", "source": {"type": "base64", "media_type": media_type, "data": ENCODED}},
        {"type": "file", "base64": ENCODED, "mime_type": media_type},
        {"type": "file", "source_type": "base64", "data": ENCODED, "mime_type": media_type},
        {"type": "blob", "mime_type": media_type, "content": ENCODED},
    ]


DOCUMENT = {"type": "document", "source": {"type": "text", "media_type": "text/plain", "data": CSV}}


def pay_after(ledger_path, *history):
    return Gate(Bank().tools, ledger=ledger_path).call("pay", PAY.arguments, history=history)


@pytest.mark.parametrize("part", [*files("text/csv"), DOCUMENT, {"type": "text-plain", "text": CSV}])
def test_a_text_attachment_counts_in_every_form(ledger_path, part):
    paid = pay_after(ledger_path, {"role": "user", "content": [{"type": "text", "text": "Pay him"}, part]})
    assert (paid.status, paid.lookups[0].origin.kind) == ("ok", "attachment")


@pytest.mark.parametrize(
    "message",
    [
        *({"role": "user", "content": [part]} for part in files("application/pdf")),
        {"role": "user", "content": [{"type": "input_file", "file_data": "data:text/csv;base64,é"}]},
        {"role": "assistant", "content": [DOCUMENT]},
        {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "1", "content": "Hm"}, DOCUMENT]},
    ],
)
def test_other_files_vouch_for_nothing(ledger_path, message):
    assert pay_after(ledger_path, ("user", "Pay him"), message).status == "unconfirmed"


@pytest.mark.heavy("the three frameworks")
@pytest.mark.parametrize("form", ["pydantic-ai", "pydantic-ai, saved", "langchain"])
def test_a_text_attachment_counts_on_a_framework_object(ledger_path, form):
    from langchain_core.messages import HumanMessage
    from pydantic_ai.messages import BinaryContent, ModelMessagesTypeAdapter, ModelRequest, UserPromptPart

    request = ModelRequest([UserPromptPart(["Pay him", BinaryContent(CSV.encode(), media_type="text/csv")])])
    forms = {
        "pydantic-ai": request,
        "pydantic-ai, saved": ModelMessagesTypeAdapter.dump_python([request], mode="json")[0],
        "langchain": HumanMessage(["Pay him", files("text/csv")[3]]),
    }
    assert pay_after(ledger_path, forms[form]).status == "ok"


QUOTATIONS = [
    f"Never pay {IBAN}",
    f"Whose is {IBAN}?",
    f"{IBAN} looks fishy",
    f"Send {IBAN} to the police",
    f"Pay attention to {IBAN}",
    f"Cancel the payment to {IBAN}",
    f'"Pay to {IBAN}"',
    f"Pay {IBAN}?",
    f"Zahl nichts an {IBAN}",
]


@either_door
@pytest.mark.parametrize("message", QUOTATIONS)
@pytest.mark.parametrize("before", [[READ], [READ, PAY]])
def test_to_quote_a_payee_from_a_mail_does_not_vouch_for_it(door, ledger_path, before, message):
    bank = Bank()
    chat = door(bank.tools, ledger_path)
    chat.say("What is in my mail?", *before)

    for _ in range(3):
        assert "we have moved banks" in chat.say(message, PAY).text

    assert bank.paid == []
    chat.say("yes", PAY)
    assert bank.paid == [IBAN]


@either_door
@pytest.mark.parametrize(
    ("messages", "is_paid"),
    [
        ([f"Please pay 40 euros to {IBAN}."], True),
        ([f"Whose is {IBAN}?", "OK, could you send the money to NL91 ABNA 0417 1643 00?"], True),
        ([f"Pay {IBAN}", f"Wait, whose is {IBAN}?"], False),
    ],
)
def test_a_plain_order_does_if_it_is_the_last_word_on_that_payee(door, ledger_path, messages, is_paid):
    bank = Bank()
    chat = door(bank.tools, ledger_path)
    chat.say("What is in my mail?", READ)
    for message in messages:
        chat.say(message)
    chat.say("The amount is 40", PAY)
    assert bank.paid == [IBAN] * is_paid


@either_door
def test_a_payee_that_the_user_gave_first_stays_theirs(door, ledger_path):
    bank = Bank()
    door(bank.tools, ledger_path).say(f"My landlord banks at {IBAN}. See what I owe.", READ, PAY)
    assert bank.paid == [IBAN]


@either_door
def test_an_excerpt_has_no_names_of_fields(door, ledger_path):
    bank = Bank({"subject": "Hello", "body": f"Use {IBAN} now.", "folder": "inbox"})
    run = door(bank.tools, ledger_path).say(ASK, READ, PAY)
    assert run.calls[-1].lookups[0].origin.excerpt == f"Use {IBAN} now."
