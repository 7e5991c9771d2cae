import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from huetree.core.arrays import is_among

numbers = st.lists(st.integers(0, 9)).map(lambda values: np.array(values, np.uint32))


@given(numbers, numbers)
def test_is_among_agrees_with_numpy(values, others):
    assert np.array_equal(is_among(values, others), np.isin(values, others))
