"""A picture as indices into a palette."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from functools import partial
from typing import TYPE_CHECKING, Any, Literal, Self

import numpy as np
from numpy.typing import DTypeLike, NDArray

from huetree.core.arrays import look_up
from huetree.core.checks import check_choice
from huetree.formats import devices
from huetree.formats.color.distinct import with_alpha
from huetree.formats.picture import Tags
from huetree.formats.writing import (
    MAX_INDEXED_COLORS,
    WEBP_EFFORTS,
    Target,
    choose_format,
    encode_indexed,
    indexed_to_pil,
    palette_for,
    warn_if_misplaced,
    write_to,
)
from huetree.palettes.palette import Palette, PaletteLike

if TYPE_CHECKING:
    from PIL.Image import Image


@dataclass(frozen=True, eq=False, repr=False)
class Indexed:
    """`indices` is `(H, W)`: uint8, or uint16 above 256 colours; lazy if the image was.

    `tags` holds the colour profile and the resolution, which go into saved files.
    `transparent_entry` is "first" if it was asked to be, and "added" if a given palette lacked it.
    """

    indices: NDArray[Any]
    palette: Palette
    tags: Tags = field(default_factory=Tags)
    transparent_entry: Literal["first", "added"] | None = field(default=None, kw_only=True)

    def __post_init__(self) -> None:
        if isinstance(self.indices, np.ndarray):
            view = self.indices.view()
            view.flags.writeable = False
            object.__setattr__(self, "indices", view)

    def to_array(self) -> NDArray[np.uint8]:
        """The picture: `(H, W, 3)` uint8, or `(H, W, 4)` if the palette has alpha."""
        colors, indices = self.palette.colors, self.indices
        if isinstance(indices, np.ndarray):
            return look_up(colors, indices)
        chunks = (*indices.chunks, colors.shape[1])
        return indices.map_blocks(
            partial(look_up, colors), meta=colors[None], new_axis=2, chunks=chunks
        )

    def to_pil(self) -> Image:
        """A "P" image, or above 256 colours an RGB or RGBA one."""
        return indexed_to_pil(np.asarray(self.indices), self.palette.colors, self.tags)

    def with_nominal(self, nominal: PaletteLike) -> Self:
        """The same indices on other colours, such as those by which a panel knows its inks.

        The visible colours of `nominal` replace those of the palette, in order. A transparent one
        is the key colour of the transparent entry.

        >>> grey = Indexed(np.array([[0, 1]], np.uint8), Palette(["#1a0d23", "#b9cacd"]))
        >>> grey.with_nominal(["#000", "#fff"]).to_array().tolist()
        [[[0, 0, 0], [255, 255, 255]]]
        """
        palette = nominal_palette(self.palette, nominal)
        return replace(self, palette=palette, tags=self.tags.without_color)

    def save(
        self,
        path: Target,
        format: str | None = None,
        *,
        effort: str = "normal",
        bits: int | None = None,
        bit_order: devices.BitOrder | None = None,
        order: devices.Order | None = None,
    ) -> None:
        """Write the file that `encode` gives, by the extension unless `format` is given."""
        format = choose_format(path, format, devices.DEVICE_FORMATS)
        name = devices.header_name(path, format)
        data = self.encode(
            format, effort=effort, bits=bits, bit_order=bit_order, order=order, name=name
        )
        write_to(path, data, self.tags)

    def encode(
        self,
        format: str,
        *,
        effort: str = "normal",
        bits: int | None = None,
        bit_order: devices.BitOrder | None = None,
        order: devices.Order | None = None,
        name: str | None = None,
        threads: int | None = None,
    ) -> bytes:
        """The bytes of a "png", "gif", lossless "webp", "tiff", "bmp", "pbm", "bin" or "h" file.

        "bin" is the packed indices alone, and "h" a C header with them.

        Args:
            effort: how hard to compress: "fast", "normal" or "best".
            bits: for each index in "bin", "h" or "bmp". None is the fewest that hold the palette.
            bit_order: "lsb" puts the leftmost pixel in a byte's low bits, and not in its high ones.
            order: "planes", 8×8 "tiles" or "planar-tiles", in place of "rows" of whole bytes.
            name: what the names in a header start with. None is "image".

        >>> stripes = Indexed(np.array([[0, 1, 2]], np.uint8), Palette(["#000", "#888", "#fff"]))
        >>> stripes.encode("bin").hex(), stripes.encode("bin", bits=4).hex()
        ('18', '0120')
        """
        format = choose_format(None, format, devices.DEVICE_FORMATS)
        check_choice("effort", effort, WEBP_EFFORTS)
        (packing := devices.Packing(bits, bit_order, order)).check(format)
        if name is not None and format != "h":
            raise ValueError("only a C header holds a name: drop `name`")
        indices, colors, tags = np.asarray(self.indices), self.palette.colors, self.tags
        warn_if_misplaced(tags, format)
        is_packed_bmp = format == "bmp" and (bits or len(colors) <= MAX_INDEXED_COLORS)
        if format not in devices.DEVICE_FORMATS and not is_packed_bmp:
            return encode_indexed(indices, colors, tags, format, effort=effort, threads=threads)
        colors, tags = palette_for(colors, tags, format)
        if format == "pbm":
            return devices.encode_pbm(indices, colors)
        colors = self._for_device(indices, colors, format)
        depth, indices = packing.depth(len(colors), format), indices.astype(np.uint8, copy=False)
        if format == "bmp":
            return devices.encode_indexed_bmp(indices, colors, tags, packing)
        if format == "h":
            return devices.encode_header(indices, colors, packing, name or "image")
        return packing.pack(indices, depth)

    def _for_device(
        self, indices: NDArray[Any], colors: NDArray[np.uint8], format: str
    ) -> NDArray[np.uint8]:
        """The entries to store, having checked that a device will know what each index means."""
        remedies = (
            'lay it on paper with `ht.resize(image, background="white")`, '
            "or give index 0 to it with `transparent_first=True`"
        )
        if self.transparent_entry == "added":
            if indices.max() == len(colors) - 1:
                raise ValueError(f"the image has transparency, and the palette none: {remedies}")
            return colors[:-1, :3]
        if format == "bmp":
            is_lost = with_alpha(colors)[:, 3] < 255
            is_lost[0] &= self.transparent_entry != "first"
            if is_lost.any() and is_lost[indices].any():
                raise ValueError(f'BMP has no alpha: use PNG, {remedies} and `alpha="binary"`')
        return colors

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self.__post_init__()

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        return np.asarray(self.to_array(), dtype)

    def __repr__(self) -> str:
        height, width = self.indices.shape
        return f"<{type(self).__name__} {width}×{height}, {len(self.palette)} colours>"

    def _repr_png_(self) -> bytes:
        return encode_indexed(np.asarray(self.indices), self.palette.colors, self.tags, "png")


def nominal_palette(measured: Palette, nominal: PaletteLike) -> Palette:
    """`measured`, with the visible colours of `nominal` in place of its own."""
    colors, given = with_alpha(measured.colors), with_alpha(Palette(nominal).to_srgb().colors)
    is_visible, keys, given = colors[:, 3] > 0, given[given[:, 3] == 0], given[given[:, 3] > 0]
    if len(given) != is_visible.sum():
        raise ValueError(
            f"`nominal` has {len(given)} colours and the palette {is_visible.sum()}: "
            "give one for each, in the same order"
        )
    colors[is_visible, :3] = given[:, :3]
    if len(keys):  # A file without alpha marks transparency by this colour.
        colors[~is_visible] = keys[0]
    return Palette(colors[:, : measured.colors.shape[1]])
