"""A picture of flat areas."""

import os
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from huetree.core.checks import check_choice, check_threads, check_used
from huetree.formats.color.distinct import with_alpha
from huetree.formats.devices import Packing
from huetree.formats.svg import encode_svg, is_svg
from huetree.formats.writing import Target, encode_indexed, write_to
from huetree.palettes.indexed import Indexed
from huetree.vector.style import Outlines, Shapes, Style

_LAYER = re.compile(r"color-\d{2,4}-[0-9a-f]{6}")
_BLACK_AND_WHITE = np.array([[0, 0, 0], [255, 255, 255]], np.uint8)


@dataclass(frozen=True, eq=False, repr=False)
class Poster(Indexed):
    """An `Indexed` without specks, that also saves as SVG and as one mask for each colour."""

    # The RGBA pixels that it was made from, whose anti-aliasing says where the edges run.
    _source: NDArray[np.uint8] | None = None

    def save(
        self, path: Target, format: str | None = None, *, effort: str = "normal", **style: Any
    ) -> None:
        """Write SVG, or any format of `Indexed.save`, by the extension unless `format` is given.

        SVG takes the options of `to_svg`.
        """
        if is_svg(path, format):
            check_choice("for SVG, effort", effort, ("normal",))
            write_to(path, self.to_svg(**style).encode(), self.tags)
        else:
            check_used(style, Packing._fields, "only SVG has outlines")
            super().save(path, format, effort=effort, **style)

    def to_svg(
        self,
        *,
        outlines: Outlines = "curves",
        shapes: Shapes = "stacked",
        outline_tolerance: float | None = None,
        threads: int | None = None,
    ) -> str:
        """A named group for each colour. Neighbours share their outline, so there are no gaps.

        Args:
            outlines: "curves" with lines, "polygons", or the exact squares of "pixels".
            shapes: "stacked" reach under each other, for screens. "cutout" shapes only abut.
            outline_tolerance: how many pixels an outline may stray from the edge. None is 0.2.
        """
        from huetree.vector.tracing import trace

        style = Style(outlines, shapes, outline_tolerance).checked()
        colors = with_alpha(self.palette.colors)
        paths = trace(self.indices, colors, style, self._source, check_threads(threads))
        shown = with_alpha(self.palette.to_srgb().colors)
        layers = [
            (_layer_name(entry, shown), shown[entry].tobytes(), paths[entry]) for entry in paths
        ]
        return encode_svg(self.indices.shape, self.tags, layers, crisp=not style.overlaps)

    def masks(self) -> NDArray[np.bool_]:
        """`(K, H, W)`: where each entry of the palette is."""
        return np.asarray(self.indices == np.arange(len(self.palette))[:, None, None])

    def layers(self) -> dict[str, bytes]:
        """For each visible colour in use, a file name and a PNG that is white where it is."""
        tags, shown, found = self.tags.without_color, self.palette.to_srgb().colors, {}
        for entry in np.flatnonzero(with_alpha(self.palette.colors)[:, 3]).tolist():
            if (mask := self.indices == entry).any():
                found[f"{_layer_name(entry, shown)}.png"] = encode_indexed(
                    mask.view(np.uint8), _BLACK_AND_WHITE, tags, "png"
                )
        return found

    def save_layers(self, folder: str | os.PathLike[str]) -> None:
        """Write `layers()` into a folder, in place of the layers of any earlier poster."""
        Path(folder).mkdir(parents=True, exist_ok=True)
        layers = self.layers()
        for name, data in layers.items():
            write_to(Path(folder, name), data, self.tags)
        for earlier in layers_in(folder):
            if earlier.name not in layers:
                earlier.unlink()


def _layer_name(entry: int, colors: NDArray[np.uint8]) -> str:
    return f"color-{entry:02}-{colors[entry, :3].tobytes().hex()}"


def layers_in(folder: str | os.PathLike[str]) -> list[Path]:
    """The files in a folder that are named as layers."""
    return sorted(path for path in Path(folder).glob("color-*.png") if _LAYER.fullmatch(path.stem))
