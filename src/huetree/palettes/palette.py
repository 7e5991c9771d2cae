"""A list of colours."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import IO, TYPE_CHECKING, Any, TypeAlias, Union

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from huetree.core.color import Space
from huetree.formats.color.distinct import with_alpha, without_needless_alpha
from huetree.formats.color.profiles import to_srgb
from huetree.formats.inputs import is_pil, load_for_palette
from huetree.formats.picture import Picture, Tags
from huetree.palettes.dithers import Dither

if TYPE_CHECKING:
    from PIL.Image import Image

MAX_COLORS = 4096
# Old versions of Pillow needed so many entries, and programs still pad their palettes to it.
PADDED_LENGTH = 256

PaletteLike: TypeAlias = Union["Palette", Sequence[str], ArrayLike, str, os.PathLike[str], "Image"]


@dataclass(frozen=True, eq=False, init=False, repr=False)
class Palette:
    """From 1 to 4,096 colours, in order. `np.asarray` gives them as `(K, 3)` or `(K, 4)` uint8.

    They are sRGB, unless `tags` holds the colour profile of the image that they came from.

    >>> palette = Palette(["#000", "#ff8800"])
    >>> np.asarray(palette).tolist()
    [[0, 0, 0], [255, 136, 0]]
    >>> palette.hex()
    ['#000000', '#ff8800']
    """

    colors: NDArray[np.uint8]
    tags: Tags

    def __init__(self, colors: PaletteLike, tags: Tags | None = None) -> None:
        if isinstance(colors, Palette):
            tags = tags or colors.tags
        table = _checked(colors)
        table.flags.writeable = False
        object.__setattr__(self, "colors", table)
        object.__setattr__(self, "tags", tags.colors if tags else Tags())

    @classmethod
    def load(cls, path: str | os.PathLike[str] | IO[bytes]) -> Palette:
        """Read a file of GIMP, JASC, Adobe, hex codes, JSON or CSS, or an image of few colours."""
        from huetree.formats.palettes.palette_files import read_palette

        return cls(read_palette(path))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the colours as sRGB, in the format of the extension. A picture shows swatches."""
        from huetree.formats.palettes.palette_files import write_palette

        write_palette(path, self.to_srgb().colors)

    def to_srgb(self) -> Palette:
        """The same colours without a profile."""
        return Palette(to_srgb(Picture(self.colors[None], self.tags)).pixels[0])

    def hex(self) -> list[str]:
        """Each colour as `#rrggbb`, or if it is not opaque as `#rrggbbaa`."""
        from huetree.formats.palettes.hex_codes import format_hex

        return [format_hex(color) for color in self.colors.tolist()]

    def __len__(self) -> int:
        return len(self.colors)

    def __iter__(self) -> Iterator[NDArray[np.uint8]]:
        return iter(self.colors)

    def __getitem__(self, index: Any) -> Any:
        return self.colors[index]

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Palette):
            return NotImplemented
        return np.array_equal(self.colors, other.colors) and self.tags == other.tags

    def __hash__(self) -> int:
        return hash((self.colors.tobytes(), self.tags))

    def __reduce__(self) -> tuple[Any, ...]:
        return Palette, (self.colors, self.tags)

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        return np.array(self.colors, dtype, copy=copy)

    def __repr__(self) -> str:
        return f"Palette({self.hex()})" if len(self) <= 16 else f"<Palette of {len(self)} colours>"

    def _repr_png_(self) -> bytes:
        from huetree.formats.palettes.palette_files import encode_palette

        return encode_palette(self.to_srgb().colors, "png")


class FittedPalette(Palette):
    """What `fit_palette` returns: a palette with the `space` and `dither` that it was made for.

    They are the defaults of `remap` on it. `Palette(fitted)` has the colours alone, as a file does.
    """

    space: Space
    dither: Dither

    def __init__(self, colors: PaletteLike, space: Space, dither: Dither) -> None:
        super().__init__(colors)
        object.__setattr__(self, "space", space)
        object.__setattr__(self, "dither", dither)

    def __reduce__(self) -> tuple[Any, ...]:
        return FittedPalette, (self.colors, self.space, self.dither)


def _checked(colors: Any) -> NDArray[np.uint8]:
    if isinstance(colors, str) and colors.startswith("#"):
        raise TypeError(f"a palette is a list of colours: write [{colors!r}]")
    if isinstance(colors, str | os.PathLike):
        return Palette.load(colors).colors
    if is_pil(colors):
        colors = _table_of(colors)
    if isinstance(colors, list | tuple) and colors:
        rows = [_row(color) for color in colors]
        # Floats run to 1, where a plain 0 or 1 may stand among them. Hex codes never do.
        if any(np.asarray(row).dtype.kind == "f" for row in rows):
            pairs = zip(colors, rows, strict=True)
            rows = [
                np.divide(row, 255 if isinstance(color, str) else 1).tolist()
                for color, row in pairs
            ]
        opaque = 1.0 if isinstance(rows[0][0], float) else 255
        channels = max(map(len, rows))
        colors = [[*row, opaque][:channels] for row in rows]
    table = np.asarray(colors)
    if table.ndim != 2 or table.shape[1] not in (3, 4) or table.dtype.kind not in "uif":
        raise ValueError(
            "a palette is a list of hex strings or a (K, 3) or (K, 4) array of numbers, "
            f"not {table.dtype} values of shape {table.shape}"
        )
    if not 1 <= len(table) <= MAX_COLORS:
        raise ValueError(f"a palette has from 1 to {MAX_COLORS:,} colours, not {len(table):,}")
    top = 1 if table.dtype.kind == "f" else 255
    if not (table.min() >= 0 and table.max() <= top):
        raise ValueError(
            "a palette holds whole numbers from 0 to 255 or floats from 0 to 1, not "
            f"{table.dtype} values from {table.min()} to {table.max()}: scale or convert them"
        )
    return np.array(np.rint(table * 255.0) if top == 1 else table, np.uint8, order="C")


def _table_of(image: Image) -> NDArray[np.uint8]:
    """The entries of a mode P image, used or not, which is how Pillow passes a palette."""
    if image.mode != "P":
        raise ValueError(
            f"a PIL image gives a palette only in mode P, and this has mode {image.mode}: "
            "for its colours, use `ht.fit_palette`"
        )
    if not (count := len(image.getpalette() or ()) // 3):
        raise ValueError("this PIL image has no palette yet: give it one with putpalette")
    entries = image.crop((0, 0, count, 1))
    entries.putdata(range(count))
    table = with_alpha(to_srgb(load_for_palette(entries)).pixels[0])
    if count == PADDED_LENGTH:
        # No pixel would take the repeats at the end, which only cost a device bits.
        table = table[: np.unique(table, axis=0, return_index=True)[1].max() + 1]
    return without_needless_alpha(table)


def _row(color: Any) -> list[Any]:
    if isinstance(color, str):
        from huetree.formats.palettes.hex_codes import parse_hex

        return list(parse_hex(color))
    if np.ndim(color) != 1 or len(color) not in (3, 4):
        raise ValueError(f"a colour is a hex string or three or four numbers, not {color!r}")
    return list(color)
