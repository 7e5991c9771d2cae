import pytest
from hypothesis import given
from hypothesis import strategies as st

from huetree.core.threads import spans, spread


@given(st.integers(0, 500), st.integers(1, 100))
def test_spans_cover_the_range_once(length, size):
    parts = [range(length)[span] for span in spans(length, size)]
    assert [number for part in parts for number in part] == list(range(length))
    assert all(0 < len(part) <= size for part in parts)


@pytest.mark.parametrize("threads", [1, 2, 7, None])
def test_outcomes_keep_their_order(threads):
    assert spread(lambda number: number**2, range(50), threads) == [n**2 for n in range(50)]


def test_a_failure_reaches_the_caller():
    with pytest.raises(ZeroDivisionError):
        spread(lambda number: 1 / number, range(-20, 20), 3)
