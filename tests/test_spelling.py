from functools import cache

from hypothesis import given
from hypothesis import strategies as st

from groundcall.core.spelling import nearest_spellings

words = st.text("abé東", max_size=12)


@cache
def shared(one, other):
    """The longest common subsequence, by its definition."""
    if not (one and other):
        return 0
    if one[0] == other[0]:
        return 1 + shared(one[1:], other[1:])
    return max(shared(one[1:], other), shared(one, other[1:]))


@given(word=words.filter(bool), known=st.lists(words), least=st.sampled_from([0.1, 0.6, 0.75, 1]))
def test_the_nearest_are_those_that_share_most_in_order(word, known, least):
    scored = [(other, 2 * shared(word, other) / len(word + other)) for other in known]
    expected = sorted((pair for pair in scored if pair[1] >= least), key=lambda pair: -pair[1])
    assert nearest_spellings(word, known, least=least, limit=3) == expected[:3]


def test_nothing_is_near_an_empty_word_or_a_huge_one():
    assert nearest_spellings("", ["", "a"], least=0.6, limit=5) == []
    assert nearest_spellings("euro" * 1_000_000, ["euro"], least=0.6, limit=5) == []
