"""Reading and writing palettes: text, binary, or a picture of swatches."""

import io
import os
import struct
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from huetree.formats import writing
from huetree.formats.color.distinct import distinct_colors, without_needless_alpha
from huetree.formats.color.profiles import to_srgb
from huetree.formats.errors import ImageError
from huetree.formats.palettes import binary, text
from huetree.formats.palettes.text import Color
from huetree.formats.picture import Picture, Tags
from huetree.formats.reading import FileSource, identify, name_of, open_binary, open_image

MAX_COLORS = 4096
# Room for the longest palette with a long name on every colour.
MAX_FILE_BYTES = 1 << 22
SWATCH_PIXELS = 32
SWATCHES_PER_ROW = 16

WRITERS: dict[str, Callable[[Sequence[Color]], str | bytes]] = {
    "gpl": text.format_gimp,
    "hex": text.format_hex_lines,
    "txt": text.format_hex_lines,
    "pal": text.format_jasc,
    "json": text.format_json,
    "css": text.format_css,
    "act": binary.format_act,
    "ase": binary.format_ase,
}


def read_palette(source: FileSource) -> NDArray[np.uint8]:
    """The `(K, 3)` or, if any is not opaque, `(K, 4)` sRGB colours of a file, in its order."""
    name = name_of(source)
    with open_binary(source) as file:
        data = file.read(MAX_FILE_BYTES + 1)
        if identify(data):
            file.seek(0)
            return without_needless_alpha(_colors_of_picture(file, name))
    try:
        colors = _parse(data, name)
    except struct.error:
        raise ImageError(f"{name}: the palette is damaged or cut short") from None
    except ValueError as error:
        raise ImageError(f"{name}: {error}") from None
    if not 0 < len(colors) <= MAX_COLORS:
        raise ImageError(f"{name}: has {len(colors):,} colours; a palette has 1 to {MAX_COLORS:,}")
    return without_needless_alpha(np.array([(*color, 255)[:4] for color in colors], np.uint8))


def write_palette(path: str | os.PathLike[str], colors: NDArray[np.uint8]) -> None:
    """Save `(K, 3)` or `(K, 4)` colours in the format that the extension names."""
    writing.write_atomically(path, encode_palette(colors, palette_format(path)))


def palette_format(path: str | os.PathLike[str]) -> str:
    format = Path(path).suffix.lower().lstrip(".")
    if format not in WRITERS and format not in writing.FORMATS:
        known = ", ".join(f".{name}" for name in WRITERS)
        raise ValueError(f"cannot write a palette to {path}: use {known}, or .png for swatches")
    return format


def encode_palette(colors: NDArray[np.uint8], format: str) -> bytes:
    colors = without_needless_alpha(colors)
    if format not in WRITERS:
        return _encode_swatches(colors, format)
    content = WRITERS[format](colors.tolist())
    return content.encode() if isinstance(content, str) else content


def _parse(data: bytes, name: str) -> list[Color]:
    if len(data) > MAX_FILE_BYTES:
        raise ValueError("too large for a palette, and not an image")
    if data.startswith(b"ASEF"):
        return binary.parse_ase(data)
    if data.startswith(b"RIFF") and data[8:12] == b"PAL ":
        return binary.parse_riff(data)
    # A colour table has no signature: only its size, and its name or bytes that no text has.
    is_table = len(data) in binary.ACT_SIZES
    if name.lower().endswith(".act") and not is_table:
        raise ValueError(f"an .act palette has 768 or 772 bytes, not {len(data):,}")
    try:
        if not name.lower().endswith(".act"):
            return text.parse_text(data)
    except ValueError:
        if not (is_table and min(data) < ord("\t")):
            raise
    return binary.parse_act(data)


def _colors_of_picture(file: FileSource, name: str) -> NDArray[np.uint8]:
    """The colours in use: in the order of the file's palette if it has one, else as they appear."""
    with open_image(file, name=name) as image:
        stored = image.picture()
        table = image.decoder.used_palette()
    picture = to_srgb(stored if table is None else Picture(table[None], stored.tags))
    if table is not None:
        return picture.pixels[0]  # type: ignore[no-any-return]
    found = distinct_colors(picture.pixels, MAX_COLORS) if picture.channels <= 4 else None
    if found is None:
        raise ImageError(
            f"{name}: has over {MAX_COLORS:,} colours, too many for a palette: fit one to it first"
        )
    return found[1]


def _encode_swatches(colors: NDArray[np.uint8], format: str) -> bytes:
    columns = min(len(colors), SWATCHES_PER_ROW)
    # The last colour fills the last row.
    cells = np.minimum(np.arange(-(-len(colors) // columns) * columns), len(colors) - 1)
    indices = cells.reshape(-1, columns).repeat(SWATCH_PIXELS, 0).repeat(SWATCH_PIXELS, 1)
    data = writing.encode_indexed(indices, colors, Tags(), format)
    if not np.array_equal(read_palette(io.BytesIO(data)), colors):
        raise ValueError("these swatches would lose the palette's repeated colours: use .gpl")
    return data
