"""What the boxes of an AVIF or HEIC file say that the decoders do not pass on."""

import struct
from collections.abc import Iterator
from fractions import Fraction

# A full box starts with a byte for its version and three for its flags.
FULL = 4
REPEATS = LONG_INDICES = 1


def boxes_in(data: bytes, start: int, end: int) -> Iterator[tuple[bytes, int, int]]:
    """Each box's name, and the start and end of its content."""
    while start + 8 <= min(end, len(data)):
        size, name = struct.unpack_from(">I4s", data, start)
        header = 16 if size == 1 else 8
        size = int.from_bytes(data[start + 8 : start + 16]) if size == 1 else size or end - start
        yield name, start + header, start + size
        start += max(size, header)


def check_whole(data: bytes) -> None:
    for name, _, end in boxes_in(data, 0, len(data)):
        # Some phones append data of their own, which is no box.
        if end > len(data) and name in (b"meta", b"mdat", b"moov"):
            raise ValueError("the file ends early")


def primary_properties(data: bytes) -> list[tuple[bytes, bytes]]:
    """The names and contents of the primary picture's properties, and then those of the others.

    A picture of tiles has its codec's configuration only on them. Only its own crop is listed.
    """
    meta = _box(data, b"meta")[FULL:]
    container = _box(meta, b"iprp", b"ipco")
    found = [(name, container[a:b]) for name, a, b in boxes_in(container, 0, len(container))]
    primary = int.from_bytes(_box(meta, b"pitm")[FULL:])
    own = dict(_associations(_box(meta, b"iprp", b"ipma"))).get(primary, [])
    others = [each for each in found if each[0] != b"clap"]
    return [found[index - 1] for index in own if 0 < index <= len(found)] + others


def clean_aperture(clap: bytes, height: int, width: int) -> tuple[int, int]:
    """The height and width that a `clap` property leaves.

    Like Chromium, honour only a crop of whole pixels that starts at the top left corner.
    """
    numbers = struct.unpack(">4IiIiI", clap) if len(clap) == 32 else (0, 0)
    if not all(numbers[1::2]):
        return height, width
    across, down, right, below = map(Fraction, numbers[::2], numbers[1::2])
    # The offsets are those of the crop's centre from the picture's.
    at_corner = (width - across) / 2 + right == 0 == (height - down) / 2 + below
    fits = across in range(1, width + 1) and down in range(1, height + 1)
    return (int(down), int(across)) if at_corner and fits else (height, width)


def plays_of(data: bytes) -> int:
    """How many times a sequence plays, with 0 for ever: its track's length over its edit's."""
    track = _box(data, b"moov", b"trak")
    edits, header = _box(track, b"edts", b"elst"), _box(track, b"tkhd")
    if not edits:
        return 0
    if not edits[3] & REPEATS:
        return 1
    # Version 1 of each box has times of 64 bits.
    once = int.from_bytes(edits[8:16] if edits[0] else edits[8:12])
    in_all = int.from_bytes(header[28:36] if header[0] else header[20:24])
    indefinite = in_all == (1 << (64 if header[0] else 32)) - 1
    plays = 0 if indefinite or not once else -(-in_all // once)
    return plays if plays < 1 << 31 else 0


def _box(data: bytes, *path: bytes) -> bytes:
    """The content of the first box at a path of names, or nothing."""
    for wanted in path:
        found = (data[a:b] for name, a, b in boxes_in(data, 0, len(data)) if name == wanted)
        data = next(found, b"")
    return data


def _associations(ipma: bytes) -> Iterator[tuple[int, list[int]]]:
    """Each item with the indices of its properties, which count from 1."""
    if not ipma:
        return
    at, item_bytes, step = FULL + 4, 4 if ipma[0] else 2, 2 if ipma[3] & LONG_INDICES else 1
    # An index's highest bit only marks its property as essential.
    mask = (1 << 8 * step - 1) - 1
    while at + item_bytes < len(ipma):
        first = at + item_bytes + 1
        end = first + step * ipma[first - 1]
        indices = [int.from_bytes(ipma[i : i + step]) & mask for i in range(first, end, step)]
        yield int.from_bytes(ipma[at : first - 1]), indices
        at = end
