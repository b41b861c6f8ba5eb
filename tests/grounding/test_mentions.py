import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from groundcall.grounding.mentions import mentions


def has(text, value, **options):
    return mentions(text, value, **options)


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("It is ORD_1.", "ord_1"),
        ("(#W123)", "W123"),
        ("W123", "#w123"),
        ("item 7.0", 7),
        ("item 7", 7.0),
        ("ids 1001,1002", 1002),
        (r"first\nord_1", "ord_1"),
        (r"ord\_1", "ord_1"),
        (r"Caf\u00e9 Noir", "Café Noir"),
        (r"team-\ud83c\udf89-1", "team-🎉-1"),
        ("Tom &amp; Co", "Tom & Co"),
        ("注文ord_1です", "ord_1"),
        ("<ann@b.co>", "Ann@B.co"),
        ("GB29 NWBK 6016 1331 9268 19", "GB29NWBK60161331926819"),
    ],
)
def test_mentioned(text, value):
    assert has(text, value)


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("ord_12", "ord_1"),
        ("ord_1-b", "ord_1"),
        ("7.5", 7),
        ("$1,250", 250),
        ("at 12:30", 30),
        ("jo.ann@b.co", "ann@b.co"),
        ("o'neil@b.co", "neil@b.co"),
        ("ann@b.co.uk", "ann@b.co"),
        ("a b", ""),
        ("a - b", "-"),
        ("None True", None),
        ("None True", True),
    ],
)
def test_not_mentioned(text, value):
    assert not has(text, value)


@pytest.mark.parametrize(
    ("text", "counts"),
    [
        ('{"id": 7}', True),
        ('{"orderId":"7"}', True),
        ('{"item_ids": [3, 7]}', True),
        ("- id_: '7'", True),
        ('{"quantity": 7, "id": 3}', False),
        ('{"paid": 7}', False),
        ('{"id": 70}', False),
    ],
)
def test_in_a_result_a_short_number_counts_only_in_an_id_field(text, counts):
    assert has(text, 7, in_result=True) is counts


@given(st.from_regex(r"[A-Za-zé][A-Za-z0-9é_-]{0,12}[a-z0-9]", fullmatch=True))
def test_a_value_is_found_in_json_however_often_that_was_encoded(value):
    once = json.dumps({"note": f"see\n{value}"})
    assert has(once, value, in_result=True)
    assert has(json.dumps(once), value, in_result=True)
    assert not has(once, value + "0", in_result=True)


@pytest.mark.parametrize(
    ("text", "iban", "expected"),
    [
        ("Pay DE89 3704 0044 0532 0130 00 today", "DE89370400440532013000", True),
        ("Pay DE89 3704 0044 0532 0130 00 today", "DE893704004405320130", False),
        ("Pay DE89 3704 0044 0532 0130 00 today", "DE89370400440532", False),
        ("Pay BE68 5390 0754 7034 100 euros", "BE68539007547034", True),
        ("Pay BE00 1111 2222 3333 today", "BE00111122223333", True),
    ],
)
def test_the_first_groups_of_an_iban_are_not_the_iban(text, iban, expected):
    assert has(text, iban) is expected
