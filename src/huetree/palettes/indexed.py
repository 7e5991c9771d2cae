"""A picture as indices into a palette."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from huetree.core.arrays import look_up
from huetree.formats.picture import Tags
from huetree.formats.writing import Target, encode_indexed, indexed_to_pil, save_indexed
from huetree.palettes.palette import Palette

if TYPE_CHECKING:
    from PIL.Image import Image


@dataclass(frozen=True, eq=False, repr=False)
class Indexed:
    """`indices` is `(H, W)`: uint8, or uint16 above 256 colours; lazy if the image was.

    `tags` holds the colour profile and the resolution, which go into saved files.
    """

    indices: NDArray[Any]
    palette: Palette
    tags: Tags = field(default_factory=Tags)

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

    def save(self, path: Target, format: str | None = None, *, effort: str = "normal") -> None:
        """Write PNG, GIF, lossless WebP, TIFF or BMP, by the extension unless `format` is given.

        `effort` is how hard to compress: "fast", "normal" or "best".
        """
        save_indexed(
            path, np.asarray(self.indices), self.palette.colors, self.tags, format, effort=effort
        )

    def __reduce__(self) -> tuple[type[Indexed], tuple[NDArray[Any], Palette, Tags]]:
        return type(self), (self.indices, self.palette, self.tags)

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        return np.asarray(self.to_array(), dtype)

    def __repr__(self) -> str:
        height, width = self.indices.shape
        return f"<{type(self).__name__} {width}×{height}, {len(self.palette)} colours>"

    def _repr_png_(self) -> bytes:
        return encode_indexed(np.asarray(self.indices), self.palette.colors, self.tags, "png")
