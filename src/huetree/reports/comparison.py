"""One self-contained page on a comparison of palette methods."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from huetree.formats.picture import Tags
from huetree.formats.writing import encode_indexed, encode_pixels
from huetree.palettes.entries import in_order
from huetree.palettes.histogram import even_grid, gather
from huetree.reports.pages import png_address, render
from huetree.reports.tables import HEADINGS, Rows, cells_of, mean_rows

# All pictures share this many pixels, which keeps the page to some megabytes.
PIXELS_IN_ALL, MOST_PIXELS, LEAST_PIXELS = 24_000_000, 400_000, 12_000
CLOUD_POINTS = 3000
MOST_SWATCHES = 4096


class ComparisonPage:
    """Collects small copies of `count` pictures, so that the results need not be kept."""

    def __init__(self, count: int) -> None:
        self.pixels_each = min(max(PIXELS_IN_ALL // count, LEAST_PIXELS), MOST_PIXELS)
        self.images: dict[str, dict[str, Any]] = {}

    def add_image(self, name: str, title: str, pixels: NDArray[np.uint8]) -> None:
        """`name` is that of its rows. The page shows only `title`, as it may be passed on."""
        cells = gather(np.atleast_3d(pixels), even_grid(5))
        visible = cells[cells.samples[:, 3] > 0].by_color()
        self.images[name] = {
            "name": title,
            "picture": png_address(encode_pixels(self._small(pixels), Tags(), "png")),
            "cloud": _hex(visible.mean_colors()[:: len(visible) // CLOUD_POINTS + 1]),
            "results": [],
        }

    def add_result(self, row: Any, labels: NDArray[np.int32], colors: NDArray[np.uint8]) -> None:
        self.images[row["image"]]["results"].append(
            {
                "method": row["method"],
                "colors": row["colors"],
                "caption": f"MSE {row['mse']:.1f}, ΔE {row['delta_e']:.2f}, {row['used']} colours",
                "picture": png_address(encode_indexed(self._small(labels), colors, Tags(), "png")),
                "palette": _hex(in_order(colors[colors[:, 3] > 0])[:MOST_SWATCHES]),
            }
        )

    def html(self, rows: Rows) -> bytes:
        """The page, for the images that have `rows`."""
        names = dict.fromkeys(row["image"] for row in rows)
        views = [
            {**self.images[name], **_figures([row for row in rows if row["image"] == name])}
            for name in names
        ]
        overall = _figures(mean_rows(rows))
        page = render(
            "comparison.html", headings=HEADINGS, data={"images": views, "overall": overall}
        )
        return page.encode(errors="replace")

    def _small(self, picture: NDArray[Any]) -> NDArray[Any]:
        """Every so many pixels, since averaging would show colours that the result lacks."""
        step = math.ceil(math.sqrt(picture.shape[0] * picture.shape[1] / self.pixels_each))
        return np.ascontiguousarray(picture[::step, ::step])


def _figures(rows: Rows) -> dict[str, Any]:
    plotted = ("method", "colors", "mse", "delta_e", "seconds")
    return {
        "table": cells_of(rows),
        "points": [{name: row[name] for name in plotted} for row in rows],
    }


def _hex(colors: NDArray[np.uint8]) -> str:
    return colors[:, :3].tobytes().hex()
