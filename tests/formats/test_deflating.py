import zlib

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from samples import noise

from huetree.formats.png import deflate


@given(st.integers(1, 200_000), st.integers(1, 256), st.integers(1, 300), st.integers(1, 12))
def test_zlib_reads_spliced_streams(size, values, run, level):
    # Few values and long runs make every kind of block: stored, fixed and dynamic.
    data = (noise(size // run + 1, dtype=np.uint16) % values).astype(np.uint8).repeat(run)
    data[::7] = noise(len(data[::7])) * (size % 2)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(deflate, "PART_BYTES", size // 3 + 1)
        streams = {deflate.deflate(data, level, threads) for threads in (1, 3)}
    assert [zlib.decompress(stream) for stream in streams] == [data.tobytes()]


def test_surplus_is_ignored_and_a_shortfall_is_not():
    assert deflate.inflate(zlib.compress(b"abcdef"), 4).tobytes() == b"abcd"
    with pytest.raises(ValueError, match="end early"):
        deflate.inflate(zlib.compress(b"abc"), 4)
