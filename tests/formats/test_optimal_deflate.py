import zlib
from itertools import pairwise, product

import imagecodecs
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from samples import noise, scene

from huetree.formats.png import encoding, layouts
from huetree.formats.png import optimal_deflate as optimal
from huetree.kernels.formats import lz77, scanlines


@st.composite
def texts(draw):
    """Noise of few or many values, and copies of what came before, from near and far."""
    text = bytearray(noise(draw(st.integers(1, 40))))
    sizes = st.integers(1, 300) | st.integers(1, 40_000)
    for size, distance in draw(st.lists(st.tuples(sizes, st.just(0) | sizes), max_size=6)):
        if distance:
            text += (text[-distance:] * (size // min(distance, len(text)) + 1))[:size]
        else:
            text += (noise(size) >> size % 8).tobytes()
    return np.frombuffer(text, np.uint8)


@given(texts(), st.integers(1, 4))
def test_zlib_reads_what_any_number_of_threads_writes(data, parts):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(optimal, "PART_LIMITS", (len(data) // parts + 1,) * 2)
        streams = {optimal.optimal_deflate(data, 0, threads) for threads in (1, 3)}
    assert [zlib.decompress(stream) for stream in streams] == [data.tobytes()]


def test_codes_stay_within_their_limit_however_rare_a_symbol_is():
    counts = np.rint(1.62 ** np.arange(25)).astype(int)
    data = np.random.default_rng(0).permutation(np.arange(25, dtype=np.uint8).repeat(counts))
    assert zlib.decompress(optimal.optimal_deflate(data, 0, 1)) == data.tobytes()


def test_each_place_gets_its_nearest_match_of_each_size():
    text, sizes = (noise(600) % 3).tobytes(), np.array([3, 4, 6], np.int32)
    data, matches = np.frombuffer(text + bytes(512), np.uint8), np.empty(2000, np.uint32)
    tables = np.zeros((6, 1 << 16), np.uint16), np.zeros(1 << 16, np.uint32)
    matches = matches[: lz77.find_matches(data, 0, sizes, *tables, matches)]
    places = np.split(matches & 0xFFFF, np.flatnonzero(matches >> 31)[1:])
    assert len(places) == len(text)
    wrong = 0
    for at, found in enumerate(places[:-6]):
        starts = (text.rfind(text[at : at + size], 0, at + size - 1) for size in sizes)
        wrong += set(found) != ({at - start for start in starts if start >= 0} or {0})
    # Hashes collide, and the inside of a run is not searched.
    assert wrong < 0.05 * len(text)


@given(st.lists(st.integers(0, 20), min_size=20, max_size=20), st.integers(0, 15))
def test_the_filters_are_the_cheapest_of_all_sequences(numbers, penalty):
    costs, methods = np.reshape(numbers, (4, 5)).astype(float), np.empty(4, np.uint8)

    def total(sequence):
        changes = sum(one != other for one, other in pairwise(sequence))
        return sum(numbers[5 * y + each] for y, each in enumerate(sequence)) + penalty * changes

    scanlines.cheapest_filters(costs, penalty, methods)
    assert total(methods.tolist()) == min(map(total, product(range(5), repeat=4)))


@given(st.integers(1, 90), st.integers(1, 90), st.integers(1, 4), st.sampled_from([8, 16]))
def test_libpng_reads_any_layout(height, width, channels, depth):
    samples = np.cumsum(noise(height, width, channels) % 3, width % 2).astype(f"u{depth // 8}")
    stream = layouts.Layout.of(samples, depth).compress(1)
    header = encoding.HEADER.pack(width, height, depth, encoding.COLOR_TYPES[channels], 0, 0, 0)
    file = encoding.join_chunks([(b"IHDR", header), (b"IDAT", stream)])
    assert np.array_equal(np.atleast_3d(imagecodecs.png_decode(file)), samples)


def test_a_picture_of_two_kinds_is_smaller_than_under_any_one_filter():
    stamps = noise(40, 8, 3)[noise(100, 40) % 40].reshape(100, 320, 3)
    layout = layouts.Layout.of(np.vstack([scene(100, 320), stamps]), 8)
    plain = (encoding.filter_rows(*layout, method) for method in encoding.FILTERS)
    least = min(len(imagecodecs.deflate_encode(rows.ravel(), 11)) for rows in plain)
    assert layout.least_size() < len(layout.compress(1)) < least
