import gc
import io

from hypothesis import given, settings
from hypothesis import strategies as st

from huetree.core import file_bytes
from huetree.core.file_bytes import FileBytes, Spooled

BOUNDS = st.integers(-40, 40)


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.binary(max_size=30), BOUNDS, BOUNDS, BOUNDS, BOUNDS)
def test_parts_and_slices_are_those_of_bytes(data, first, last, start, stop):
    part = FileBytes(io.BytesIO(data)).part(first, last)
    assert part[start:stop] == data[first:last][start:stop]
    assert part.open().read() == b"".join(part.pieces()) == data[first:last]


def test_a_mark_is_found_across_pieces(monkeypatch):
    monkeypatch.setattr(file_bytes, "PIECE_BYTES", 4)
    for start in range(8):
        data = FileBytes(io.BytesIO(bytes(start) + b"abc"))
        assert b"abc" in data
        assert b"abd" not in data


def test_a_part_outlives_its_temporary_file(monkeypatch):
    monkeypatch.setattr(file_bytes, "BYTES_IN_MEMORY", 2)
    part = Spooled([b"abc", b"def"]).part(1, 6).part(1, 3)
    gc.collect()
    assert part[:] == b"cd"
