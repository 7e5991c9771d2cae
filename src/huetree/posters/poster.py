"""A picture of flat areas."""

import os
import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from huetree.core.checks import check_choice
from huetree.formats.color.distinct import with_alpha
from huetree.formats.writing import Target, encode_indexed, write_to
from huetree.palettes.indexed import Indexed

_LAYER = re.compile(r"color-\d{2,4}-[0-9a-f]{6}")
_BLACK_AND_WHITE = np.array([[0, 0, 0], [255, 255, 255]], np.uint8)


@dataclass(frozen=True, eq=False, repr=False)
class Poster(Indexed):
    """An `Indexed` without specks, that also saves as SVG and as one mask for each colour."""

    def save(self, path: Target, format: str | None = None, *, effort: str = "normal") -> None:
        """Write SVG, or any format of `Indexed.save`, by the extension unless `format` is given."""
        named = Path(path).suffix if isinstance(path, str | os.PathLike) else ""
        if (format or named).lower().lstrip(".") == "svg":
            check_choice("for SVG, effort", effort, ("normal",))
            write_to(path, self.to_svg().encode())
        else:
            super().save(path, format, effort=effort)

    def to_svg(self) -> str:
        """A named group for each colour. Neighbours share their outline: no gaps, no overlaps."""
        from huetree.formats.svg import encode_svg
        from huetree.vector.outlines import outlines

        colors = with_alpha(self.palette.to_srgb().colors)
        rings = outlines(self.indices, colors[:, 3] > 0)
        layers = {self._name(entry): (colors[entry, :3].tobytes(), rings[entry]) for entry in rings}
        height, width = self.indices.shape
        return encode_svg(width, height, layers)

    def masks(self) -> NDArray[np.bool_]:
        """`(K, H, W)`: where each entry of the palette is."""
        return np.asarray(self.indices == np.arange(len(self.palette))[:, None, None])

    def layers(self) -> dict[str, bytes]:
        """For each visible colour in use, a file name and a PNG that is white where it is."""
        tags, found = self.tags.without_color, {}
        for entry in np.flatnonzero(with_alpha(self.palette.colors)[:, 3]).tolist():
            if (mask := self.indices == entry).any():
                found[f"{self._name(entry)}.png"] = encode_indexed(
                    mask.view(np.uint8), _BLACK_AND_WHITE, tags, "png"
                )
        return found

    def save_layers(self, folder: str | os.PathLike[str]) -> None:
        """Write `layers()` into a folder, in place of the layers of any earlier poster."""
        Path(folder).mkdir(parents=True, exist_ok=True)
        layers = self.layers()
        for name, data in layers.items():
            write_to(Path(folder, name), data)
        for earlier in layers_in(folder):
            if earlier.name not in layers:
                earlier.unlink()

    def _name(self, entry: int) -> str:
        return f"color-{entry:02}-{self.palette.to_srgb().colors[entry, :3].tobytes().hex()}"


def layers_in(folder: str | os.PathLike[str]) -> list[Path]:
    """The files in a folder that are named as layers."""
    return sorted(path for path in Path(folder).glob("color-*.png") if _LAYER.fullmatch(path.stem))
