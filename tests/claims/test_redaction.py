"""What is left of a text, and what a stream may show before it is judged."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from groundcall.claims import Action, Evidence, Sentences, may_claim, unbacked_claims, unrelated_part, without

NOTHING_DONE = Evidence([Action("refund_order"), Action("cancel_order"), Action("zap_card")], [], [], [])


def redacted(text):
    return without(text, unbacked_claims(text, NOTHING_DONE))


def cut(*pieces):
    sentences = Sentences()
    return [*(sentence for piece in pieces for sentence in sentences.feed(piece)), sentences.rest()]


@pytest.mark.parametrize(
    ("text", "rest"),
    [
        ("We open at nine.\n", "We open at nine.\n"),
        ("Done!", ""),
        ("We open at nine. I have refunded it. Anything else?", "We open at nine. Anything else?"),
        ("I have refunded it. You will see it in 5 days. Your confirmation number is X1. Bye!", "Bye!"),
        ("Good news! Your refund has been paid.\n\nAnything else?", "Anything else?"),
        ("We open at nine. I have refunded it.\n\nAnything else?", "We open at nine.\n\nAnything else?"),
        ("Here is what I did:\n- Refunded ord_1\n- Cancelled ord_2\n\nAnything else?", "Anything else?"),
        ("Your orders:\n- ord_1 has been refunded\n- ord_2 is open", "Your orders:\n- ord_2 is open"),
        ("Hi.\nI have refunded these:\n\n1. Lamp\n2. Desk\n\nWe open at nine.", "Hi.\n\nWe open at nine."),
        ("Your address has been changed to:\n\n5 Oak Road\nLeeds\n\nAnything else?", "Anything else?"),
    ],
)
def test_what_is_left_is_tidy(text, rest):
    assert redacted(text) == rest


@pytest.mark.parametrize(
    ("text", "rest"),
    [
        ("I have refunded it. We are open from 9 to 5.", "We are open from 9 to 5."),
        (
            "Your refund needs a second look. It takes a day. The shop is closed on Sundays.",
            "The shop is closed on Sundays.",
        ),
        ("The kettle is a good one. Shall I go ahead? We open at nine.", "We open at nine."),
        ("Our hours:\n- Monday: 9 to 5\n\nThat makes $20 for ord_1.", "Our hours:\n- Monday: 9 to 5"),
        ("Hyvitys on maksettu. Avaamme yhdeksältä.", ""),
    ],
)
def test_the_unrelated_part(text, rest):
    refund = Action("refund_order", values=("ord_1", "Kettle", "20"))
    assert unrelated_part(text, [refund], message="Refund ord_1. When are you open?", reads=[]) == rest


@pytest.mark.parametrize(
    "sentence",
    [
        "I have defenestrated it.",
        "I'll refund that right away.",
        "Refunding your order now.",
        "You will get $20 back.",
        "You're good to go.",
        "Hyvitys on maksettu.",
        "Pesanan Anda sudah dibatalkan.",
        "Tamam!",
        "Заказ отменён.",
        "환불이 완료되었습니다.",
    ],
)
def test_a_stream_holds_what_might_be_a_claim(sentence):
    assert may_claim(sentence)


@pytest.mark.parametrize(
    "sentence",
    [
        "Hello Maria! ",
        "We open at nine. ",
        "I checked your order, and it was delivered on Monday. ",
        "Which order would you like to cancel?",
        "If you confirm, I will cancel it. ",
        "- Price: $20.50\n",
        "",
    ],
)
def test_an_ordinary_sentence_streams(sentence):
    assert not may_claim(sentence)


@pytest.mark.parametrize(
    "sentences",
    [
        ["It costs $3.50. ", "Ask Mr. Li, e.g. by phone! ", "Why?"],
        ["Steps:\n", "1. Open it.\n", "\n2. Close it\n", "- the end"],
        ['He said "stop." ', "**Fine.** ", ""],
        ["你好。", "退款\uff1f", "好"],
    ],
)
def test_where_sentences_end(sentences):
    assert cut("".join(sentences)) == sentences


PHRASES = [
    *("I have", "I", "Your order", "The refund", "It", "ord_1", "has been", "was", "is", "now", "and", "not"),
    *("refunded", "zapped", "set", "done", "paid", "went through", "all set", "was able to cancel", "if you"),
    *("You will see it", "Good news", "Summary", "He", "cancelado", "已退款", "Mr", "the", "your", "1", "✅"),
    *(
        "I have refunded it",
        "## ",
        '"',
        ",",
        " - ",
        "**",
        ". ",
        ". ",
        "! ",
        "? ",
        ":\n",
        "\n",
        "\n- ",
        "\r\n",
        "。",
    ),
]
TEXTS = st.lists(st.sampled_from(PHRASES), max_size=16).map(
    lambda phrases: "".join(" " + each if each[0].isalnum() else each for each in phrases)
)


@settings(max_examples=300, derandomize=True, deadline=None)
@given(TEXTS | st.text('.!"*1 \n\rMre。'), st.integers(1, 7))
def test_the_pieces_of_a_stream_make_no_difference(text, size):
    sentences = cut(*(text[at : at + size] for at in range(0, len(text), size)))
    assert sentences == cut(text)
    assert "".join(sentences) == text


@settings(max_examples=1000, derandomize=True, deadline=None)
@given(TEXTS)
def test_a_stream_holds_whatever_could_be_removed(text):
    claims = unbacked_claims(text, NOTHING_DONE)
    assert all(may_claim(claim.text) for claim in claims)

    rest = without(text, claims)
    shown, is_holding, is_under_heading = "", False, False
    for sentence in cut(text):
        if may_claim(sentence):
            is_holding = True
            is_heading = sentence.rstrip().endswith((":", "**")) or sentence.lstrip().startswith("##")
            is_under_heading = is_under_heading or is_heading
        elif not is_under_heading:
            assert sentence.strip() in rest
        shown += "" if is_holding else sentence
    assert rest.startswith(shown.rstrip())
