# ruff: noqa: RUF001
"""The words with which people pick from a list."""

PLACES = (
    """first, top, former, primero, primera, primer, premier, première, erste, ersten, erstes, primo, prima,
    primeiro, primeira, eerste, pierwszy, pierwsza, pierwsze, первый, первая, первое, перший, birinci, ilk,
    الأول, הראשון, पहला, 第一, 一番目, 1番目, 最初, 첫 번째, 첫번째, pertama, första, første, první""",
    """second, segundo, segunda, deuxième, seconde, zweite, zweiten, zweites, secondo, seconda, tweede,
    drugi, druga, drugie, второй, вторая, второе, ikinci, الثاني, השני, दूसरा, 第二, 二番目, 2番目,
    두 번째, 두번째, druhý""",
    """third, tercero, tercera, tercer, troisième, dritte, dritten, drittes, terzo, terza, terceiro, terceira,
    derde, trzeci, trzecia, третий, третья, третье, третій, üçüncü, الثالث, השלישי, तीसरा, 第三, 三番目,
    3番目, 세 번째, 세번째, ketiga, tredje, třetí""",
    "fourth, cuarto, cuarta, quatrième, vierte, vierten, quarto, quarta, vierde, четвёртый, 第四",
    "fifth, quinto, quinta, cinquième, fünfte, fünften, vijfde, пятый, 第五",
    "sixth",
    "seventh",
    "eighth",
    "ninth",
    "tenth",
)
"""In order, from the first."""

LAST = """last, bottom, latter, último, última, ultimo, ultima, dernier, dernière, letzte, letzten, letztes,
    laatste, ostatni, ostatnia, последний, последняя, sonuncu, 最后, 最後, 마지막, terakhir, sista"""

BOTH = """both, the two, ambos, ambas, (los|las) dos, les deux, beide, beides, entrambi, entrambe, oba, obie,
    оба, обе, 两个都, 両方, 둘 다"""

ALL = "all, every one, everything, todos, todas, tous, toutes, alle, tutti, tutte, wszystkie, все, 全部"

AND = "and, &, +, plus, y, et, und, e, и, 和, と"

OPTION = "option, choice, opción, opção, opzione"
"""A number after one of these is a place, and nothing else."""

FILLERS = """
    the, my, a, #, number, (that|this) one, one, ones, of (them|those|these), of, with, for, from, in, on, at,
    item, order, (it's|it is|that's|that is|that would be), i (mean|meant|said|want|need|choose|pick|prefer),
    (i'd|i would) (like|prefer), (i'll|i will|let's|) (take|go with|use|pick|choose|select|do), just, only,
    all of it, actually, sorry, el, la, los, las, le, les, der, die, das, den, il, lo,
    o, de, het, número, numéro, nummer,
    个, 個, 一个, の, で, です
"""
"""Harmless around a pick. Praise is not: "the lamp is fine" may well mean to leave it alone."""

THAT_ONE = "(that|this) one (please|thanks|)"
"""Picks an only candidate."""

REMARKS = "it, it's, its, they, they're, i, i'm, i've, we, because, since, that's"
"""A clause that starts with one of these is English, whatever it goes on to say: "it leaks"."""

MISGIVINGS = """scam, fraud, suspicious, strange, odd, weird, unknown, stranger, already, stay, stays, leave,
    intact, undamaged, unharmed, safely, happy, pleased, satisfied, love, loved, liked"""
"""To say one of these of a candidate is not to ask for it."""

ALL_IS_WELL = "arrived, came, delivered, received, worked, fits, here"
"""Nor is it to end on one of these: "the lamp arrived", unlike "the lamp arrived broken"."""

PART_OF = "of, for, on, from, off"
"""An amount before one of these is what to do with a candidate, and does not describe it."""

MONTHS = "january, february, march, april, may, june, july, august, september, october, november, december"

NO_PICK = """(one|a|just a|un|um|uno|une) (second|sec|moment|minute|segundo|secondo|seconde), at (last|first),
    first of all, (that's|that is) all, second (thought|thoughts), all (good|right|set|done)"""
"""These hold the word for a place, and name none."""
