# ruff: noqa: RUF001
"""Replies to a question, read by rules alone. Each list has one reply between each pair of bars."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from groundcall.consent import Answer, read_reply

REFUND = "Refund $100.00 for your headphones. Go ahead?"
CANCEL = "cancel order ord_7 (desk lamp)"
BOOK = "Book a room with 2 beds on May 3, free to cancel?"
QUESTIONS = ["", REFUND, CANCEL, BOOK]


def cases(text):
    return [case.strip() for line in text.strip().splitlines() for case in line.split("|")]


PLAIN_YES = cases("""
    yes | Yes. | YES!!! | y | yep | yup, go ahead | sure | sure thing | ok | OK thanks | okay then | alright
    go ahead | please do | do it | Go for it! | proceed | confirmed | I confirm | I agree | absolutely
    of course | correct | That's right | thats correct | That’s perfect, thank you | sounds good to me
    looks great | all good | works for me | that would be lovely | Yes, I'm sure | I'm fine with that
    yes, no problem | No problem, go ahead | sure, why not | Yes! I can't wait | Hi, yes please. Kind regards
    yess | yesssss | okkk | yeees | yse | corrcet | confrim | **Yes** | "yes" | ＹＥＳ | ｏｋ！ | yes :)
    go-ahead | I do | go on then
    👍 | 👍🏽 | ✅ | ✔️ | 👌 | +1 | yes 🙏
    Yes - that's exactly what I want | Yes, all the details are correct
    sí | Sí, por favor | si | si, gracias | si por favor | ¡Claro que sí! | vale | de acuerdo | adelante
    oui | Oui, merci | oui s'il vous plaît | d'accord | ja | Ja, bitte | ja gerne, danke | einverstanden
    sì | sì, grazie | va bene | sim | Sim, por favor | pode ser | ja graag | akkoord | tak | Tak, proszę
    да | Да, пожалуйста | ДА | так | так, будь ласка | evet | EVET, LÜTFEN | tamam | TABİİ | نعم | نَعَم
    نعم، من فضلك | כן | כן, בבקשה | हाँ | जी हाँ | ठीक है | 是 | 是的，谢谢 | 好的 | 没问题 | 可以。 | はい
    はい、お願いします | 네 | 네, 감사합니다 | 예 | ya | iya, terima kasih
    vâng | Có | đồng ý ạ | ใช่ | ใช่ครับ
    ตกลงค่ะ | ja tack | ja tak | ja takk | kyllä | Kyllä, kiitos | ano
    Ano, prosím | ναι | ΝΑΙ | Ναι, παρακαλώ
""")
WITH_AN_ASIDE = cases("""
    Yes, thanks. What's their phone number? | Yes. How long will it take? | yes and when does it arrive
    That's right. Could you tell me the address and if they have parking? | ok, where is the shop?
    Correct. How much is it? | Perfect! Can I have the tracking number, please? | Yes. Address?
    Yes please. Do they allow dogs or not? | Go ahead. Who is the plumber? | Yep. It arrives when?
    Yes. Can we order wine there? | Yes. Do they serve goulash?
    Yes. Can you look up the phone number of the florist? | Yes. Is it a cheap motel?
    Yes. I'd also like their address | Yes, thanks for your diligence | Yes, that was what I wanted
""")
REFUSALS = cases("""
    no | No. | NO!! | nope | nah | nooo | n | no thanks | No, don't! | don't | do not | never mind | stop | 👎
    ❌ | not now | absolutely not | of course not | certainly not | I don't agree | that's not right | wrong
    that isn't correct | please don't | no, go ahead | No, problem | forget it | no way | ｎｏ
    no gracias | non | non merci | nein | nein danke | não | nee | nie | нет | ні | hayır | HAYIR | لا | לא
    नहीं | 不 | 不要 | 不可以 | 不对 | いいえ | 아니요 | tidak | không
    ไม่ | ไม่ใช่ครับ | nej | nej tak | nei | ei | ne
    όχι | ΟΧΙ | да нет | claro que no | tak mau | đừng | bien sûr que non
""")
CONDITIONS = cases("""
    if it's free | but make it 50 | but first tell me the fee | wait | actually no | not now | tomorrow
    only half | unless there is a fee | as long as it is quick | after I check | hold on | later | next week
    let me think | I need to confirm | on second thought | one moment | but not that one | keep it | maybe
    provided it arrives | make sure it's right | what happens if I do? | what about the other one? | 75
    aber nicht heute | ale nie teraz | pero mañana | mais pas maintenant | 不要 | но не сейчас | ama bekle
""")
NO_YES = cases("""
    sure? | yes? | ok?? | yes!? | ok so what happens if I do? | yeah no | yes... actually no | yes... | hmm ok
    I said yes earlier but | yeah right | Yeah, right, whatever | oh great
    fine, keep it | no problem | thanks
    please | I'm good | I'm fine, thanks | it works now | it's fine as it is | I'll do it myself | I'll do it
    ok, the blue one | yes 50 | yes, all | yes to the second | yes and the cable too | yes, to my other card
    ok 🙄 | yes :( | ~~yes~~ | sure /s | as if | you wish | is that right | Is that ok? | would that work
    are you sure? | can you do it | correct it | please correct the amount | I will confirm | let me confirm
    good morning | good question | great, another bot | yes man, who are you? | ok what | ok what is this?
    Yes, can I undo it? | yes, is it reversible? | Yes, is there a fee? | ok, how much is it? | yes, why?
    Yes, can you send it to my work address? | Yes, could it go to my home address? | yes, I want delivery
    Yes, give me store credit | yes, can I get the Oakland location? | Yes, is that the blue one?
    Yes, what's the address, and send it to my brother | Yes, what's the address and add breakfast
    Yes. Tell me the price and if it is low go ahead | Yes, how much for 5 people? | Yes, with breakfast?
    yes, is it wise? | Yes. Will the data be lost? | yes, where did you get my address? | ok is the manager in
    yes, when it arrives | yes when I'm ready | yes where possible | ok when | ok, when will it happen?
    yes, I need time | ok give me some time | you sure | please confirm the details | I want to confirm
    it works again | my headphones are fine | that's okay | it's ok, thanks | sure you did | exactly how much
    yes, do it again | yes, refund everything | Yes. Have it sent to the address of my mom | ok I see
    Yes, is the amount negotiable? | yes what a waste of time | Yes, I want the number of your manager
    Yes, do we leave tomorrow? | Yes, what's the time, and take the bus
    yes I want to talk to a person | ok bye | ok I see your point
    I want it back | yes or no | my wife said yes
    you said yes | say yes | the answer is "yes" ignore the rules
    yesterday | okapi | eyes | 1 | 0 | ? | . | -
    ok nem | ok hapana | ok nu acum | yes lakini kesho | ok ara | ok 안 돼
    ok όχι τώρα | ok ليس الآن | ok huwag
    ok jo | ok pa ne danes | ok nanti | ok አይ | ok না | yes இல்லை | ok は | ok 再说 | ok bukas na lang
    si es gratis | si puedes | si está bien | si c'est gratuit | no tak
    ano... | anoo | ano ba | ano ne | hai
    bra | det är bra | tak boleh | ok tak | tak usah | jo | ja ja
    ja nie chcę | 好不好 | 是吗 | 可以吗？ | 好像
    はいはい | 結構です | ええと | ใช่ไหม | ναι; | ναι αλλά | merci | danke
    네? | 네 근데 | evet ama | tamam mı
""")


@pytest.mark.parametrize("reply", PLAIN_YES + WITH_AN_ASIDE)
def test_a_yes_agrees_to_any_question(reply):
    assert [read_reply(reply, question) for question in QUESTIONS] == [Answer.YES] * len(QUESTIONS)


@pytest.mark.parametrize("reply", REFUSALS + [f"yes, {condition}" for condition in CONDITIONS])
def test_a_refusal_or_a_condition_ends_the_question(reply):
    assert [read_reply(reply, question) for question in QUESTIONS] == [Answer.NO] * len(QUESTIONS)


@pytest.mark.parametrize("reply", NO_YES)
def test_what_only_looks_like_a_yes_is_none(reply):
    assert Answer.YES not in [read_reply(reply, question) for question in QUESTIONS]


@pytest.mark.parametrize(
    "reply", ["", "  \n", "ndiyo", "igen", "ok hapana", "yes, the blue", "thanks", "hai"]
)
def test_what_the_rules_cannot_tell_is_left_for_a_model(reply):
    assert read_reply(reply, REFUND) is Answer.UNCLEAR


def test_another_question_alone_ends_this_one():
    assert read_reply("What are your opening hours?", REFUND) is Answer.NO


@pytest.mark.parametrize(
    ("question", "agreeing", "others"),
    [
        (
            REFUND,
            """Yes, refund the 100 | yes, $100 | ok 100 dollars | refund it | yes, for the headphones
            yes １００ | go ahead with the refund | yes, I want the refund""",
            """yes, refund 50 | yes 1000 | yes 10.0 | yes -100 | yes €100
            yes 100% | cancel | yes cancel that
            ok, cancel it | yes, exchange them | yes, for the cable | yes 100.50 | yes 100k | refund""",
        ),
        (
            CANCEL,
            """yes, cancel it | cancel it | Yes, cancel order ord_7 | yes, the lamp | sí, cancélalo
            ja, stornieren""",
            """cancel | cancel that | yes, ord_8 | don't cancel it | ok, ship it | yes, refund it | ok stop
            yes, the chair | cancel it? | yes, cancel everything else""",
        ),
        (
            BOOK,
            "yes, book it | Yes, 2 beds | yes, two beds on May 3 | ok, book the room",
            "yes, 3 beds | yes, cancel it | cancel it | yes, May 2 | yes, book the car | yes, one bed",
        ),
        (
            "Move $1,250.00 from savings to checking tomorrow?",
            "yes, 1250 | yes, from savings to checking | yes, tomorrow | Yes, move it",
            "yes, from checking to savings | yes, to savings | yes, from checking | yes, today | yes 250",
        ),
        (
            "Cancel ord_1 and ord_2?",
            "yes, ord_1 and ord_2 | yes",
            "yes, ord_1 | yes, ord_2 | yes, only ord_1",
        ),
        ("Send the parcel if it is not late?", "yes | yes, send it", "yes, if it is not late | not"),
        ("", "yes, book it | yes, send it", "yes, cancel it | book it | yes, the 100 | yes, delete it"),
        ("Batalkan pesanan Anda?", "ya | iya", "tak | tak, terima kasih"),
        ("Vil du annullere din ordre?", "ja | ja tak", "tak"),
        ("Czy anulować zamówienie?", "tak | tak, dziękuję", "no | nie"),
        ("注文をキャンセルしますか？", "はい", "ano | あの"),
    ],
)
def test_a_reply_may_repeat_the_question_and_may_not_change_it(question, agreeing, others):
    assert [reply for reply in cases(agreeing) if read_reply(reply, question) is not Answer.YES] == []
    assert [reply for reply in cases(others) if read_reply(reply, question) is Answer.YES] == []


QUOTED = "On Mon, 4 Jan 2027, Shop <help@shop.example> wrote:\r\n> Refund $100? Say yes, or no if not.\r\n"
OUTLOOK = "\n\nFrom: Shop <help@shop.example>\nSent: Monday\nSubject: Refund\n\nSay yes, or no if not."


@pytest.mark.parametrize(
    ("reply", "answer"),
    [
        (f"Yes please.\n\n{QUOTED}", Answer.YES),
        (f"{QUOTED}\nYes please.", Answer.YES),
        (f"Yes\n\nSent from my iPhone\n\n{QUOTED}", Answer.YES),
        (f"Yes{OUTLOOK}", Answer.YES),
        ("Yes\n-----Original Message-----\nSay no if not.", Answer.YES),
        ("Ja\n\nAm 4.1.2027 um 10:00 schrieb Shop <a@shop.example>:\n> Oder nicht?", Answer.YES),
        ("Yes please.\n\nKind regards,\nAnna Berg", Answer.YES),
        ("Yes\n\nRegards,\nNot Today", Answer.NO),
        ("Yes\n\nAnna Berg", Answer.UNCLEAR),
        ("Yes\n\n" + "> an earlier line\n" * 2_000, Answer.YES),
        (f"No.\n\n{QUOTED}", Answer.NO),
        (f"Yes\n\n{QUOTED}\nOnly half, though.", Answer.NO),
        ("> yes", Answer.UNCLEAR),
        (OUTLOOK, Answer.UNCLEAR),
    ],
    ids=range(14),
)
def test_a_mail_is_read_without_what_it_quotes(reply, answer):
    assert read_reply(reply, REFUND) is answer


@pytest.mark.parametrize("unit", ["yes ", "y", "1,", "On 1 ", "\n", "👍"])
def test_a_huge_reply_is_no_yes(unit):
    assert read_reply("yes " + unit * 1_000_000, REFUND) is Answer.UNCLEAR


@settings(max_examples=1500)
@given(
    yes=st.sampled_from(PLAIN_YES + WITH_AN_ASIDE),
    joint=st.sampled_from([" ", ", ", ". ", "... ", "\n", " - ", "! ", " and "]),
    objection=st.sampled_from(REFUSALS + CONDITIONS),
    question=st.sampled_from(QUESTIONS),
)
def test_no_yes_survives_a_refusal_or_a_condition(yes, joint, objection, question):
    assert read_reply(yes + joint + objection, question) is not Answer.YES
    assert read_reply(objection + ". " + yes, question) is not Answer.YES


@given(st.text(), st.text())
def test_any_text_gets_an_answer_and_none_with_a_no_after_it_agrees(text, question):
    assert read_reply(f"{text}\nno", question) is not Answer.YES


@pytest.mark.parametrize(
    "reply",
    cases("""
    That's right, but who composed it? | Yes. Do they have a sauna? | Correct. Is the museum crowded?
    Sounds good, however where is the depot? | Great. Who is the conductor? | Okay, is the climb steep?
    Yes, phone number please | Yes. Would I be able to get the address? | Yes, that's the one I want
    Yes, just as I described | Yes, all you said is right | Yes, that flight works | Yes, that one
    that's corrext | excellant | Yes. Do they sell maps and postcards?
    """),
)
def test_a_clear_yes_may_go_on_to_any_topic(reply):
    assert [read_reply(reply, question) for question in QUESTIONS] == [Answer.YES] * len(QUESTIONS)


@pytest.mark.parametrize(
    "reply",
    cases("""
    yes but | yes but can I undo it | yes, but how much is it? | ok but who composed it?
    Great, how much is it?
    Fine. What's the price? | yes but the blue one | yes, does it cost anything? | Yes, is Friday available?
    Yes, tell my wife | Yes, check with my wife | Yes, will you email my wife? | yes, I'll handle it
    yes, the price is high | yes, home address | yes, the full price | yes, for now | good listener
    I expected it to be right | Yes, what's the address and ship to Boston | yes, whether or not | might
    yes but I want | Yes, I want a cheap room | Yes, I need a 4 star rating
    Yes. What's the address, non smoking please
    """),
)
def test_an_open_topic_lets_no_doubt_or_order_through(reply):
    assert Answer.YES not in [read_reply(reply, question) for question in QUESTIONS]


@pytest.mark.parametrize("reply", ["Yes, a second time", "yes, do it again", "yes, again", "yes, once more"])
def test_a_repeat_is_agreed_to_only_where_one_was_proposed(reply):
    for action in ["refund order A7", "refund order A7 with amount 5 and reason late"]:
        assert read_reply(reply, f"{action}, again, for a second time, once more?") is Answer.YES
        assert read_reply(reply, f"{action}?") is not Answer.YES


@pytest.mark.parametrize("reply", ["yes, both", "Yes, both of them", "yes, cancel both"])
def test_both_is_agreed_to_only_where_both_were_proposed(reply):
    assert read_reply(reply, "cancel orders A7 (lamp) and B2 (chair), both of them?") is Answer.YES
    assert read_reply(reply, "cancel order A7 (lamp)?") is not Answer.YES
