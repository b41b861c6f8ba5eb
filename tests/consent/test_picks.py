# ruff: noqa: RUF001
"""Replies to a numbered list, read by rules alone."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from groundcall.consent import Answer, Pick, read_pick

ORDERS = [("ord_41", "Blue desk lamp, $24.00"), ("ord_52", "Red floor lamp, $80.00"), ("ord_63", "Oak chair")]
FIRST, SECOND, THIRD = (key for key, _ in ORDERS)


def cases(text):
    return [case.strip() for line in text.strip().splitlines() for case in line.split("|")]


PICKS = {
    (FIRST,): """1 | one | number one | first | The first one, please | 1st | ord_41 | ORD_41. | #ord_41 | 41
        the blue one | blue lamp | the $24 one | the one for 24.00
        der erste | 第一个 | the first, not the second""",
    (
        SECOND,
    ): """2 | #2 | 2. | 2) | ２ | ٢ | two | option 2 | number 2 thanks | the second one | 2nd | la segunda
        la deuxième | второй | no, the second one | not the first, the second | not the first but the second
        yes, the red one | I meant the floor lamp | it's ord_52
        2, the red lamp | sorry, 2 | refund the second
        the first, no, the second | I'll take 2""",
    (THIRD,): "3 | last | the last one | the chair | OAK | el último | the third one please | the chair, 3",
    (
        FIRST,
        THIRD,
    ): "1 and 3 | 3 and 1 | 1, 3 | 1,3 | ord_41 and ord_63 | the first and the last | 1 y 3 | 1 & 3",
    (FIRST, SECOND, THIRD): "all | all of them | All, please | 1, 2 and 3 | todos",
}
REFUSALS = cases("""
    no | none | none of those | neither | not the chair | not 2 | not ord_52 | not 1 and 3 | what is ord_52?
    what is ord_52 | the second one? | which is the red one | don't take the first | keep the first | nein
    the second, no | 2 if it is cheaper | wait | one second | just a second | all but the first | that's all
    the first one is wrong | anything except the chair | 2 tomorrow but not now | no la segunda
""")
UNCLEAR = cases("""
    yes | ok | the lamp | 4 | 0 | -1 | both | the green one | ord_5 | ord_521 | 1 or 2 | 1 2 | the blue chair
    the second lamp | all lamps | the chair is fine | first, the chair
    2 lamps | 2 hapana | thanks | that one
    not 1, 2 and 3 | 2, not 2 | the 1st chair | $ | 2.5 | the one | I have 2 | 1-3 | 2...
""")


@pytest.mark.parametrize(("reply", "keys"), [(r, keys) for keys, text in PICKS.items() for r in cases(text)])
def test_a_reply_picks_by_key_place_or_label(reply, keys):
    assert read_pick(reply, ORDERS) == Pick(Answer.YES, keys)


@pytest.mark.parametrize("reply", REFUSALS)
def test_a_question_or_a_refusal_is_no_pick(reply):
    assert read_pick(reply, ORDERS) == Pick(Answer.NO)


@pytest.mark.parametrize("reply", [*UNCLEAR, "", pytest.param("2 " * 500_000, id="huge")])
def test_what_fits_several_or_none_is_unclear(reply):
    assert read_pick(reply, ORDERS) == Pick(Answer.UNCLEAR)


@pytest.mark.parametrize("reply", ["both", "Both of them", "the two", "les deux", "beide bitte"])
def test_both_picks_a_pair(reply):
    assert read_pick(reply, ORDERS[:2]) == Pick(Answer.YES, (FIRST, SECOND))


def test_a_yes_picks_an_only_candidate():
    for reply in ["yes", "sí", "👍", "yes, the lamp", "1", "that's the one"]:
        assert read_pick(reply, ORDERS[:1]) == Pick(Answer.YES, (FIRST,)), reply
    for reply in ["no", "yes, the chair", "yes, but the red one", "2", "yes?", "thanks"]:
        assert read_pick(reply, ORDERS[:1]).keys == (), reply


@pytest.mark.parametrize(
    ("candidates", "reply", "keys"),
    [
        ([("2", "Lamp"), ("7", "Chair")], "2", ()),
        ([("2", "Lamp"), ("7", "Chair")], "#2", ()),
        ([("2", "Lamp"), ("7", "Chair")], "7", ("7",)),
        ([("2", "Lamp"), ("7", "Chair")], "option 2", ("7",)),
        ([("2", "Lamp"), ("7", "Chair")], "the second", ("7",)),
        ([("1", "Lamp"), ("2", "Chair")], "2", ("2",)),
        ([("ord_2", "Lamp"), ("ord_1", "Chair")], "ord_2", ("ord_2",)),
        ([("ord_2", "Lamp"), ("ord_1", "Chair")], "2", ()),
        ([("a", "Pack of 2"), ("b", "Single")], "2", ()),
        ([("x1", "May 2"), ("x9", "June 9")], "the 2nd", ()),
        ([("eco", "Economy"), ("biz", "First class")], "first", ()),
        ([("eco", "Economy"), ("biz", "First class")], "first class", ("biz",)),
        ([("al@x.example", "Al"), ("bo@x.example", "Bo")], "Bo@X.example please", ("bo@x.example",)),
        ([("#W123", "Lamp"), ("#W456", "Chair")], "w456", ("#W456",)),
        ([("k1", "Salt and pepper"), ("k2", "Oil")], "salt and pepper", ("k1",)),
        ([("k1", "Lamp"), ("k2", "Lamp shade")], "lamp", ()),
        ([], "yes", ()),
    ],
)
def test_a_word_that_could_mean_two_candidates_picks_neither(candidates, reply, keys):
    assert read_pick(reply, candidates) == Pick(Answer.YES if keys else Answer.UNCLEAR, keys)


def test_a_no_does_not_pick_the_label_that_has_it():
    assert read_pick("no", [("m1", "No Time to Lose"), ("m2", "Up")]) == Pick(Answer.NO)


@given(st.text(), st.lists(st.tuples(st.text(), st.text()), max_size=3))
def test_any_text_picks_only_keys_of_the_list(reply, candidates):
    pick = read_pick(reply, candidates)
    assert set(pick.keys) <= {key for key, _ in candidates}
    assert bool(pick.keys) == (pick.answer is Answer.YES)


PURCHASES = [("ord_1001", "03 May, $149.00"), ("ord_1002", "Kettle, 2027-06-09, $35.00"), ("ord_1003", "Rug")]


@pytest.mark.parametrize(
    ("reply", "key"),
    [
        ("The one from 3 May, all of it", "ord_1001"),
        ("the third of May", "ord_1001"),
        ("May 3rd", "ord_1001"),
        ("the one from June 9", "ord_1002"),
        ("Refund $20 of ord_1002, it arrived broken", "ord_1002"),
        ("refund 2 dollars of the rug", "ord_1003"),
        ("the kettle please, it leaks", "ord_1002"),
        ("I would like to send the rug back because it smells", "ord_1003"),
        ("the second one, it rattles", "ord_1002"),
    ],
)
def test_ordinary_words_do_not_spoil_a_pick(reply, key):
    assert read_pick(reply, PURCHASES) == Pick(Answer.YES, (key,))


@pytest.mark.parametrize(
    "reply",
    cases("""
    the second of May | the $20 kettle | refund $149 of ord_1002 | the kettle hapana
    the kettle, lakini kesho
    is the kettle in stock | the kettle does not leak | the kettle, it matches the rug
    the kettle and the sofa
    ord_1002 looks suspicious | it is my first time | I need the tracking number of the kettle
    leave the rug
    """),
)
def test_ordinary_words_do_not_make_a_pick(reply):
    assert read_pick(reply, PURCHASES).keys == ()


@pytest.mark.parametrize("reply", ["that one", "Yes, that one", "This one, please."])
def test_that_one_picks_an_only_candidate(reply):
    assert read_pick(reply, PURCHASES[:1]) == Pick(Answer.YES, ("ord_1001",))
    assert read_pick(reply, PURCHASES).keys == ()
