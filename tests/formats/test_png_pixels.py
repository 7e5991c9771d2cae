import io
import zlib

import imagecodecs
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import huetree as ht
from huetree.formats.png.chunks import DEPTHS, HEADER, INDEXED, SAMPLES, join_chunks
from huetree.formats.png.raster import ADAM7, ONE_PASS

KINDS = [(kind, depth) for kind, depths in DEPTHS.items() for depth in depths]


def random_png(kind, depth, width, height, interlaced, keyed, filters=5):
    """Any bytes are valid residues, so random rows try every filter on every kind of pixel."""
    random, content = np.random.default_rng(width * height), b""
    for left, top, across, down in ADAM7 if interlaced else ONE_PASS:
        length = -(-len(range(left, width, across)) * depth * SAMPLES[kind] // 8)
        for _ in range(top, height if length else 0, down):
            content += bytes([random.integers(filters)]) + random.bytes(length)
    chunks = [(b"IHDR", HEADER.pack(width, height, depth, kind, 0, 0, interlaced))]
    if kind == INDEXED:
        chunks.append((b"PLTE", random.bytes(3 << depth)))
    if keyed and kind < 4:
        chunks.append((b"tRNS", b"\x07" if kind == INDEXED else b"\0\1" * SAMPLES[kind]))
    return join_chunks([*chunks, (b"IDAT", zlib.compress(content))])


@given(st.integers(1, 40), st.integers(1, 20), st.booleans(), st.booleans())
def test_every_kind_agrees_with_libpng(width, height, interlaced, keyed):
    for kind, depth in KINDS:
        data = random_png(kind, depth, width, height, interlaced, keyed)
        found, expected = ht.read(io.BytesIO(data)), imagecodecs.png_decode(data)
        assert found.dtype == expected.dtype
        assert np.array_equal(found, expected)


def test_an_unknown_filter_is_damage():
    with pytest.raises(ht.ImageError, match="unknown filter"):
        ht.read(io.BytesIO(random_png(2, 8, 9, 30, False, False, filters=6)))
