"""Binary palettes: Adobe's colour tables and swatch exchange files, and Microsoft's RIFF."""

import struct
from collections.abc import Sequence

from huetree.formats.palettes.hex_codes import format_hex
from huetree.formats.palettes.text import Color

ACT_COLORS = 256
# A colour table, then perhaps the number of colours used and the index of a transparent one.
ACT_SIZES = (3 * ACT_COLORS, 3 * ACT_COLORS + 4)
ACT_OPAQUE = 0xFFFF
# The colour stored for the transparent entry: magenta, by custom.
ACT_KEY = (255, 0, 255)
ASE_COLOR_BLOCK = 1
# A swatch that is neither global nor a spot colour.
ASE_NORMAL = 2


def parse_act(data: bytes) -> list[Color]:
    footer = data[3 * ACT_COLORS :]
    count, transparent = struct.unpack(">HH", footer) if footer else (ACT_COLORS, ACT_OPAQUE)
    if not 0 < count <= ACT_COLORS:
        count = ACT_COLORS
    colors: list[Color] = list(struct.iter_unpack("3B", data[: 3 * count]))
    # Many programs leave the index at 0 to mean none, and many palettes start with black.
    if transparent < count and (transparent > 0 or any(colors[0])):
        colors[transparent] = (0, 0, 0, 0)
    return colors


def format_act(colors: Sequence[Color]) -> bytes:
    see_through = [index for index, color in enumerate(colors) if [*color[3:]] not in ([], [255])]
    if len(colors) > ACT_COLORS or len(see_through) > 1 or any(colors[i][3] for i in see_through):
        raise ValueError(
            f".act holds {ACT_COLORS} colours, opaque but for one that may be fully transparent: "
            "use .hex, .json or .gpl"
        )
    entries = (ACT_KEY if i in see_through else color[:3] for i, color in enumerate(colors))
    table = b"".join(map(bytes, entries)).ljust(3 * ACT_COLORS, b"\0")
    return table + struct.pack(">HH", len(colors), *(see_through or [ACT_OPAQUE]))


def parse_riff(data: bytes) -> list[Color]:
    start = data.find(b"data", 12)
    (count,) = struct.unpack_from("<H", data, start + 10 if start > 0 else len(data))
    return [struct.unpack_from("3Bx", data, start + 12 + 4 * index) for index in range(count)]


def parse_ase(data: bytes) -> list[Color]:
    (blocks,) = struct.unpack_from(">I", data, 8)
    colors, start = [], 12
    for _ in range(blocks):
        kind, length = struct.unpack_from(">HI", data, start)
        if kind == ASE_COLOR_BLOCK:
            colors.append(_parse_ase_color(data[start + 6 : start + 6 + length]))
        start += 6 + length
    return colors


def format_ase(colors: Sequence[Color]) -> bytes:
    if len(colors[0]) == 4:
        raise ValueError(".ase holds no transparency: use .css, .hex, .json or .gpl")
    blocks = [b"ASEF", struct.pack(">HHI", 1, 0, len(colors))]
    for color in colors:
        name = format_hex(color) + "\0"
        block = struct.pack(">H", len(name)) + name.encode("utf-16-be")
        block += struct.pack(">4s3fH", b"RGB ", *(value / 255 for value in color), ASE_NORMAL)
        blocks += [struct.pack(">HI", ASE_COLOR_BLOCK, len(block)), block]
    return b"".join(blocks)


def _parse_ase_color(block: bytes) -> Color:
    (name_length,) = struct.unpack_from(">H", block)
    start = 2 + 2 * name_length
    (model,) = struct.unpack_from("4s", block, start)
    if model not in (b"RGB ", b"Gray"):
        name = model.decode("ascii", "replace").strip()
        raise ValueError(f"its {name!r} swatches have no fixed sRGB value: export them as RGB")
    values = struct.unpack_from(">3f" if model == b"RGB " else ">f", block, start + 4)
    if not all(0 <= value <= 1 for value in values):
        raise ValueError("a swatch has values outside 0 to 1")
    return [round(value * 255) for value in values] * (3 // len(values))
