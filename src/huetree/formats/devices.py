"""Files that panels, consoles and firmware take: packed indices, a C header, PBM and BMP."""

import os
import re
import struct
import zlib
from pathlib import Path
from typing import Literal, NamedTuple, get_args

import numpy as np
from numpy.typing import NDArray

from huetree.core.checks import check_choice, check_used
from huetree.core.color import LUMINANCE
from huetree.formats.color.distinct import with_alpha
from huetree.formats.picture import Tags
from huetree.formats.png.chunks import METRES_PER_INCH
from huetree.formats.png.encoding import pack_bits

BitOrder = Literal["msb", "lsb"]
Order = Literal["rows", "planes", "tiles", "planar-tiles"]

# These hold indices alone. A picture without a palette has no such form.
DEVICE_FORMATS = ("bin", "h", "pbm")
DEPTHS = {"bin": (1, 2, 4, 8), "h": (1, 2, 4, 8), "bmp": (1, 4, 8)}
BIT_ORDERS, ORDERS = get_args(BitOrder), get_args(Order)
TILE_SIDE = 8
BYTES_PER_LINE = 16
# The file's header and Windows' BITMAPINFOHEADER.
BMP_HEADERS = struct.Struct("<2sI4xI IiiHHIIiiII")
BMP_INFO_BYTES, BMP_DPI = 40, 96


class Packing(NamedTuple):
    """How indices become bytes. What is None was not asked for.

    Attributes:
        bits: for each pixel. None is the fewest that hold the palette.
        bit_order: whether the leftmost pixel of a byte is in its "msb" or its "lsb".
        order: "rows" from the top; "planes", a picture for each bit from the lowest; "tiles";
            or "planar-tiles", in which each row has its planes.
    """

    bits: int | None = None
    bit_order: BitOrder | None = None
    order: Order | None = None

    def check(self, format: str | None) -> None:
        """Refuse what a file of this format, or with None of any, could not follow."""
        check_choice("bit_order", self.bit_order or "msb", BIT_ORDERS)
        check_choice("order", self.order or "rows", ORDERS)
        given = [name for name, value in self._asdict().items() if value is not None]
        if format not in ("bin", "h", None):
            reason = f"{format.upper()} packs pixels in its own way, unlike .bin and .h"
            check_used(given, ["bits"] * (format in DEPTHS), reason)
        if self.bits is not None:
            check_choice("bits", self.bits, DEPTHS[format or "bin"])

    def depth(self, count: int, format: str) -> int:
        """The bits of an index into `count` colours."""
        least = next((bits for bits in DEPTHS[format] if count <= 1 << bits), None)
        if least is None:
            raise ValueError(f".{format} holds up to 256 colours, not {count:,}: use PNG, or fewer")
        if self.bits is not None and self.bits < least:
            raise ValueError(
                f"the palette's {count} entries need {least} bits: raise `bits`, or use fewer"
            )
        return int(self.bits or least)

    def pack(self, indices: NDArray[np.uint8], depth: int) -> bytes:
        """The indices at `depth` bits each. Zeros fill the last byte of each row."""
        if self.order in ("tiles", "planar-tiles"):
            indices = _rows_of_tiles(indices)
        if self.order in ("planes", "planar-tiles"):
            planes = [indices >> bit & 1 for bit in range(depth)]
            indices, depth = np.concatenate(planes, axis=int(self.order != "planes")), 1
        packed = pack_bits(indices, depth)
        if self.bit_order == "lsb":
            # Each byte with its pixels in reverse.
            fields = np.arange(256)[:, None] >> np.arange(0, 8, depth) & (1 << depth) - 1
            packed = pack_bits(fields.astype(np.uint8), depth)[packed, 0]
        return packed.tobytes()


def _rows_of_tiles(indices: NDArray[np.uint8]) -> NDArray[np.uint8]:
    height, width = indices.shape
    if height % TILE_SIDE or width % TILE_SIDE:
        raise ValueError(
            f"{width}×{height} pixels are no whole tiles of 8×8: "
            "`resize` with :pad or :fill to multiples of 8"
        )
    tiles = indices.reshape(-1, TILE_SIDE, width // TILE_SIDE, TILE_SIDE).swapaxes(1, 2)
    return tiles.reshape(-1, TILE_SIDE)


def encode_header(
    indices: NDArray[np.uint8], colors: NDArray[np.uint8], packing: Packing, name: str
) -> bytes:
    """A header for C and C++, in which every name starts with what `name` can give to one."""
    name, depth = _identifier(name), packing.depth(len(colors), "h")
    data, (height, width) = packing.pack(indices, depth), indices.shape
    entries = "".join(
        "    {" + ", ".join(f"0x{value:02x}" for value in color) + "},\n"
        for color in colors.tolist()
    )
    lines = "".join(
        f"    0x{data[start : start + BYTES_PER_LINE].hex(' ').replace(' ', ', 0x')},\n"
        for start in range(0, len(data), BYTES_PER_LINE)
    )
    # By the checksum, two pictures of one name clash rather than one standing for both.
    guard = f"HUETREE_{name.upper()}_{zlib.crc32(entries.encode() + data):08X}_H"
    side = "low" if packing.bit_order == "lsb" else "high"
    return f"""\
/* Palette indices in {packing.order or "rows"}, with the leftmost pixel in a byte's {side} bits. */
#ifndef {guard}
#define {guard}

#include <stdint.h>

#define {name}_width {width}
#define {name}_height {height}
#define {name}_bits {depth}
#define {name}_colors {len(colors)}

static const uint8_t {name}_palette[{len(colors)}][{colors.shape[1]}] = {{
{entries}}};

static const uint8_t {name}_data[{len(data)}] = {{
{lines}}};

#endif
""".encode()


def header_name(target: object, format: str) -> str | None:
    """What the names in a header are made from: its file's name, if it is a header and has one."""
    if format == "h" and isinstance(target, str | os.PathLike) and target != "-":
        return Path(target).stem
    return None


def _identifier(name: str) -> str:
    """ASCII letters and digits, with single underscores between them. Other letters go by number.

    >>> _identifier("8-bit café */")
    'image_8_bit_cafu00e9'
    """
    spelt = "".join(f"u{ord(c):04x}" if c.isalnum() and not c.isascii() else c for c in name)
    words = re.findall(r"[A-Za-z0-9]+", spelt)
    return "_".join(words if words and words[0][0].isalpha() else ["image", *words])


def encode_pbm(indices: NDArray[np.uint8], colors: NDArray[np.uint8]) -> bytes:
    """A binary PBM, in which the darker of two tones is black, and so 1."""
    colors = with_alpha(colors)
    is_opaque = colors[:, 3] == 255
    if not is_opaque.all() and not is_opaque[indices].all():
        raise ValueError(
            'PBM has no transparency: use `ht.resize(image, background="white")`, or PNG'
        )
    tones = np.unique(colors[is_opaque, :3], axis=0)
    if len(tones) > 2:
        raise ValueError(
            f"PBM is black and white, and the palette has {len(tones):,} colours: "
            "give the `palette` 000000,ffffff"
        )
    darker = min(tones, key=LUMINANCE.dot)
    is_black = (colors[:, :3] == darker).all(axis=1) & (len(tones) == 2 or darker @ LUMINANCE < 128)
    return b"P4\n%d %d\n" % indices.shape[::-1] + np.packbits(is_black[indices], axis=1).tobytes()


def encode_indexed_bmp(
    indices: NDArray[np.uint8], colors: NDArray[np.uint8], tags: Tags, packing: Packing
) -> bytes:
    """A BMP with the whole palette, in order and without its alpha."""
    depth, (height, width) = packing.depth(len(colors), "bmp"), indices.shape
    rows = pack_bits(indices[::-1], depth)
    rows = np.pad(rows, ((0, 0), (0, -rows.shape[1] % 4)))
    # Small readers expect an entry for every index that the depth allows.
    table = np.zeros((1 << depth, 4), np.uint8)
    table[: len(colors), :3] = colors[:, 2::-1]
    start = BMP_HEADERS.size + table.size
    if start + rows.size >= 1 << 32:
        raise ValueError("BMP holds at most 4 GB: use PNG")
    per_metre = [round(dots / METRES_PER_INCH) for dots in tags.dpi or (BMP_DPI, BMP_DPI)]
    info = BMP_INFO_BYTES, width, height, 1, depth, 0, rows.size, *per_metre, len(table), 0
    return (
        BMP_HEADERS.pack(b"BM", start + rows.size, start, *info) + table.tobytes() + rows.tobytes()
    )
