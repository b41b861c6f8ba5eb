"""A value counts however it is written, and a different value never does."""

# ruff: noqa: RUF001

import random

import pytest

from groundcall.grounding.mentions import mentions, same_value, token

SEEDS = range(150)
SCRIPTS = ["٠١٢٣٤٥٦٧٨٩", "۰۱۲۳۴۵۶۷۸۹", "०१२३४५६७८९", "০১২৩৪৫৬৭৮৯", "０１２３４５６７８９"]


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("Reach me on +1 (212) 555-0187.", "+12125550187"),
        ("It's +12125550187", "+1 212-555-0187"),
        ("It's +1 212 555 0187", "12125550187"),
        ("(212) 555-0187", "212.555.0187"),
        ("Try 0044 20 7946 0958", "+442079460958"),
        ("Try +44 (0)20 7946 0958", "00442079460958"),
        ("Try \u202a+33\xa06\xa012\xa034\xa056\xa078\u202c", "+33612345678"),
        ("Try 06 12 34 56 78 later", "0612345678"),
        ("Tel. 030/1234567", "0301234567"),
        ("Try 212\u2013555\u20130187", "2125550187"),
        ("Try 212-555-0187 212-555-0188", "2125550188"),
        ("Try 212 555 0187 2 times", "2125550187"),
        ("On 2024-03-05 212 555 0187 rang", "2125550187"),
        ("ann,212 555 0187,100", "2125550187"),
        ("Charge 4242 4242 4242 4242 100 euros", "4242424242424242"),
        ("Use 3782 822463 10005", "378282246310005"),
        ("My account number is 3141 5926", "31415926"),
        ("Use 31415926", "3141 5926"),
        ("612 345 678", "612345678"),
        ("sort code 20-10-15", "201015"),
        ("Use 40-47-84", "404784"),
        ("Pay NL91ABNA0417164300", "NL91 ABNA 0417 1643 00"),
        ("Pay NL91-ABNA-0417-1643-00", "nl91abna0417164300"),
        ("Pay NL91 ABNA 0417 1643 00 50 euros", "NL91 ABNA 0417 1643 00"),
        ("orders 1001 1002 1003", "1002"),
        ("https://shop.test/orders/ord_7/items?x=1", "ord_7"),
        ("https://shop.test/?order=ord_7&x=1", "ord_7"),
        ("https://shop.test/?to=ann%2Bx%40b.co&x=1", "ann+x@b.co"),
        ("https://shop.test/?q=order%20ord_7", "ord_7"),
        ("https://shop.test/?q=order+ord_7", "ord_7"),
        ("https://shop.test/a%20b", "https://shop.test/a%20b"),
        ("mailto:ann%40b.co?subject=hi", "ann@b.co"),
        ("tel:%2B12125550187", "+12125550187"),
        ("see invoice_INV-2044.pdf", "INV-2044"),
        ("see 2024_INV-2044_final.PDF.", "INV-2044"),
        ("see receipt-ord_77.png", "ord_77"),
        ("see invoice_2044.pdf", "2044"),
        ("order№2044", "2044"),
        ("№2044", "№2044"),
        ("order no.2044", "2044"),
        ("Nº2044", "2044"),
        ("order#2044", "2044"),
        ("заказord_7готов", "ord_7"),
        ("الطلب2044", "2044"),
        ("ל-2044", "2044"),
        ("طلب ٢٠٤٤", 2044),
        ("order 2044", "२०४४"),
    ],
)
def test_the_same_value(text, value):
    assert mentions(text, value)


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("Try 212 555 0187", "+12125550187"),
        ("Try 2125550187", "+2125550187"),
        ("Try +1 212 555 0187", "2125550187"),
        ("Try +1 212 555 0187", "0187"),
        ("Try +1 212 555 0187", "+1 212 555"),
        ("Try (212) 555-0187", "555-0187"),
        ("Try 020 7946 0958", "+442079460958"),
        ("account 0031415926535", "31415926535"),
        ("Try 212 555 0187 2 times", "21255501872"),
        ("Try 212-555-0187 50 times", "212555018750"),
        ("Use 4242 4242 4242 4242", "424242424242"),
        ("Use 4242 4242 4242 4242", "4242"),
        ("Pay NL91 ABNA 0417 1643 00", "0417164300"),
        ("Pay NL91 ABNA 0417 1643 00", "NL91 ABNA 0417 1643"),
        ("Pay NO93 8601 1117 947", "9386011117947"),
        ("2044 2045", "20442045"),
        ("amounts 100 200 3000", "1002003000"),
        ("from 1000-2000", "10002000"),
        ("on 2024-03-05", "20240305"),
        ("on 05.03.2024", "05032024"),
        ("on 05-03-24", "050324"),
        ("on 20240305", "2024-03-05"),
        ("account 12345.67", "1234567"),
        ("account 1234567", "12345.67"),
        ("account 314159 500 euros", "314159500"),
        ("at 192.168.10.20", "1921681020"),
        ("https://shop.test/212/555/0187", "2125550187"),
        ("ann@b.co.evil.org", "ann@b.co"),
        ("ann@b.co.рф", "ann@b.co"),
        ("no.ann@b.co", "ann@b.co"),
        ("\u0430ann@b.co", "ann@b.co"),
        ("ann@b.co.zip", "ann@b.co"),
        ("https://x.test/?to=ann@b.co%2Eevil.org", "ann@b.co"),
        ("https://x.test/?to=jo%2Eann%40b.co", "ann@b.co"),
        ("https://x.test/?to=jo+ann%40b.co", "ann@b.co"),
        ("https://x.test/?q=%202044", "202044"),
        ("ord_7-b.pdf", "ord_7"),
        ("ord_7_2.pdf", "ord_7"),
        ("invoice_INV-2044.pdf", "2044"),
        ("invoice_INV-20445.pdf", "INV-2044"),
        ("backup_data1.csv", "data1.csv"),
        ("shop1.com", "shop1"),
        ("NO2044", "2044"),
        ("Ж2044", "2044"),
        ("café2044", "2044"),
        ("٢٠٤٤٥", "2044"),
    ],
)
def test_a_different_value(text, value):
    assert not mentions(text, value)


def digits(draw, count):
    return str(draw.randrange(2 * 10 ** (count - 1), 10**count))


def grouped(draw, number, sizes, separators=" -.\xa0\u202f"):
    rest = iter(number)
    return draw.choice(separators).join("".join(next(rest) for _ in range(size)) for size in sizes)


def phone(draw):
    country, sizes = draw.choice(
        [("1", (3, 3, 4)), ("44", (2, 4, 4)), ("33", (1, 2, 2, 2, 2)), ("91", (5, 5))]
    )
    number = digits(draw, sum(sizes))
    opening = draw.choice(["+", "00"])
    return f"+{country}{number}", opening + grouped(draw, country + number, (len(country), *sizes))


def card(draw):
    start = digits(draw, 15)
    total = sum(sum(divmod(int(digit) * (2 - at % 2), 10)) for at, digit in enumerate(start))
    number = f"{start}{-total % 10}"
    return number, grouped(draw, number, (4, 4, 4, 4), " -\xa0")


def iban(draw):
    account = digits(draw, 18)
    number = f"DE{98 - int(f'{account}131400') % 97:02}{account}"
    return number, grouped(draw, number, (4, 4, 4, 4, 4, 2))


def sentence(draw, written):
    if draw.random() < 0.3:
        written = written.translate(str.maketrans("0123456789", draw.choice(SCRIPTS)))
    return draw.choice(["{}", "Use {}.", "Use ({}), thanks", '{{"to": "{}"}}', "请用{}谢谢"]).format(written)


@pytest.mark.parametrize("kind", [phone, card, iban])
def test_either_side_may_have_separators(kind):
    for seed in SEEDS:
        draw = random.Random(seed)
        plain, written = kind(draw)
        assert mentions(sentence(draw, written), plain), written
        assert mentions(sentence(draw, plain), written), written
        assert same_value(written) == same_value(plain) == token(plain), written


@pytest.mark.parametrize("kind", [phone, card, iban])
def test_no_part_of_a_number_and_no_near_miss_is_the_number(kind):
    for seed in SEEDS:
        draw = random.Random(seed)
        plain, written = kind(draw)
        text, cut = sentence(draw, written), draw.randrange(2, len(plain) - 1)
        changed = f"{plain[:cut]}{(int(plain[cut]) + 1) % 10}{plain[cut + 1 :]}"
        for other in (plain[:cut], plain[cut:], changed, f"{plain}0", f"+9{plain.lstrip('+')}"):
            assert not mentions(text, other), (text, other)
            assert same_value(other) != same_value(written)


def test_neighbours_are_never_glued():
    for seed in SEEDS:
        draw = random.Random(seed)
        date = f"20{draw.randrange(10, 30)}-0{draw.randrange(1, 10)}-{draw.randrange(10, 29)}"
        kinds = [digits(draw, draw.randrange(3, 9)), digits(draw, 4), date, f"{digits(draw, 3)}.50", "10:45"]
        first, second = draw.sample(kinds, 2)
        text = f"See {first}{draw.choice([' ', ', ', '; ', ' and ', chr(10)])}{second} please"
        assert not mentions(text, "".join(filter(str.isdigit, text))), text
        assert mentions(text, first), text
        assert mentions(text, second), text


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        ("+1 (212) 555-0187", "+1 (212) 555-0187"),
        ("NL91 ABNA 0417 1643 00", "nl91 abna 0417 1643 00"),
        ("№2044", "no2044"),
        ("٢٠٤٤", "٢٠٤٤"),
        ("https://x.test/a%40B", "https://x.test/a%40b"),
        (" #Straße ", "strasse"),
        (7.0, "7"),
        (True, ""),
    ],
)
def test_tokens_stay_as_ledgers_have_them(value, expected):
    assert token(value) == expected


@pytest.mark.parametrize(
    "value",
    ["Ann@B.co", "2024-03-05", "1000-2000", "12345.67", "10.0.12.144", "AB12-3456-7890-WXYZ", "№7", None],
)
def test_any_other_value_is_the_same_only_as_its_token(value):
    assert same_value(value) == token(value)
