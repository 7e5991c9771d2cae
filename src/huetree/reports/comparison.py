"""One self-contained page on a comparison of palette methods."""

import math
from collections.abc import Sequence
from pathlib import PurePath
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from huetree.formats.picture import Tags
from huetree.formats.writing import encode_indexed, encode_pixels
from huetree.palettes.clustering.entries import in_order
from huetree.palettes.histogram import even_grid, gather
from huetree.reports.pages import data_url, render
from huetree.reports.tables import MEASURES, Rows, alike_images, cells_of, mean_rows

# All pictures share this many pixels, which keeps the page to some tens of megabytes.
PIXELS_IN_ALL, MOST_PIXELS, LEAST_PIXELS = 120_000_000, 25_000_000, 128 * 128
# A thumbnail takes about five times the bytes of as many indexed pixels.
THUMBNAIL_SHARE, MOST_THUMBNAIL_PIXELS = 1 / 10, 200_000
CLOUD_POINTS = 3000
MOST_SWATCHES = 4096


class ComparisonPage:
    """Collects up to `count` pictures at true pixels, so that the results need not be kept.

    Of one that is too large for its share of the page, it takes the middle and a thumbnail.
    """

    def __init__(self, count: int) -> None:
        self.pixels_each = min(max(PIXELS_IN_ALL // count, LEAST_PIXELS), MOST_PIXELS)
        self.images: dict[str, dict[str, Any]] = {}

    def add_image(self, name: str, pixels: NDArray[np.uint8], left_out: Sequence[str]) -> None:
        """`name` is that of its rows, and `left_out` the methods that cannot take it."""
        pixels = np.atleast_3d(pixels)
        cells = gather(pixels, even_grid(5))
        visible = cells[cells.samples[:, 3] > 0].by_color()
        middle = self._middle(pixels)
        self.images[name] = {
            "size": pixels.shape[1::-1],
            "held": middle.shape[1::-1],
            "leftOut": left_out,
            "picture": data_url(encode_pixels(middle, Tags(), "png"), "image/png"),
            "thumbnail": self._thumbnail(pixels) if middle.shape != pixels.shape else None,
            "cloud": _hex(visible.mean_colors()[:: len(visible) // CLOUD_POINTS + 1]),
            "results": [],
        }

    def add_result(self, row: Any, labels: NDArray[np.int32], colors: NDArray[np.uint8]) -> None:
        middle, colors = self._middle(labels), colors * (colors[:, 3:] > 0)
        caption = "score {score:.1f}, MSE {mse:.1f}, ΔE {delta_e:.2f}, {used} colours"
        whole = middle.shape == labels.shape
        self.images[row["image"]]["results"].append(
            {
                "method": row["method"],
                "colors": row["colors"],
                "caption": caption.format_map(row),
                "picture": data_url(encode_indexed(middle, colors, Tags(), "png"), "image/png"),
                "thumbnail": None if whole else self._thumbnail(colors.take(labels, axis=0)),
                "palette": _hex(in_order(colors[colors[:, 3] > 0])[:MOST_SWATCHES]),
            }
        )

    def html(self, rows: Rows) -> bytes:
        """The page, for the images that have `rows`."""
        groups = alike_images(rows)
        group_of = {name: number for number, group in enumerate(groups) for name in group}
        names = list(dict.fromkeys(row["image"] for row in rows))
        images = [
            self.images[name]
            | {"name": title, "group": group_of[name]}
            | _figures(groups[group_of[name]][name])
            for name, title in zip(names, short_names(names), strict=True)
        ]
        means = [{"images": len(group), **_figures(mean_rows(group))} for group in groups]
        page = render(
            "comparison.html",
            figures=MEASURES,
            methods=list(dict.fromkeys(row["method"] for row in rows)),
            sizes=sorted({row["colors"] for row in rows}),
            pixels_each=self.pixels_each,
            data={"images": images, "means": means},
        )
        return page.encode(errors="replace")

    def _middle(self, picture: NDArray[Any]) -> NDArray[Any]:
        """The largest part about the centre that the page can hold, as square as may be."""
        height, width = picture.shape[:2]
        rows = min(height, max(math.isqrt(self.pixels_each), self.pixels_each // width))
        columns = min(width, self.pixels_each // rows)
        top, left = (height - rows) // 2, (width - columns) // 2
        return np.ascontiguousarray(picture[top : top + rows, left : left + columns])

    def _thumbnail(self, pixels: NDArray[np.uint8]) -> str:
        """Means of blocks, as the eye takes them: dropping pixels would coarsen dither."""
        most = min(self.pixels_each * THUMBNAIL_SHARE, MOST_THUMBNAIL_PIXELS)
        factor = math.ceil(math.sqrt(pixels.shape[0] * pixels.shape[1] / most))
        small = Image.fromarray(pixels[..., 0] if pixels.shape[2] == 1 else pixels).reduce(factor)
        return data_url(encode_pixels(np.asarray(small), Tags(), "png"), "image/png")


def short_names(paths: Sequence[str]) -> list[str]:
    """Each file's name, with only as many folders as tell it apart: a page may be passed on.

    >>> short_names(["/home/me/cats/1.png", "/home/me/dogs/1.png", "/home/me/dogs/2.png"])
    ['cats/1.png', 'dogs/1.png', '2.png']
    """
    parts = [PurePath(path).parts[bool(PurePath(path).anchor) :] for path in paths]
    namesakes: dict[tuple[str, ...], list[tuple[str, ...]]] = {}
    for each in parts:
        namesakes.setdefault(each[-1:], []).append(each)

    def shortened(own: tuple[str, ...]) -> str:
        others = [other for other in namesakes[own[-1:]] if other != own]
        kept = 1
        while any(other[-kept:] == own[-kept:] for other in others):
            kept += 1
        return "/".join(own[-kept:])

    return [shortened(each) for each in parts]


def _figures(rows: Rows) -> dict[str, Any]:
    plotted = ("method", "colors", "score", "mse", "delta_e", "seconds")
    return {
        "table": cells_of(rows),
        "points": [{name: row[name] for name in plotted} for row in rows],
    }


def _hex(colors: NDArray[np.uint8]) -> str:
    return colors[:, :3].tobytes().hex()
