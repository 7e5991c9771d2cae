"""One offline page on which to slide through the top levels of a hierarchy."""

import shlex
import zlib
from base64 import b64encode
from collections.abc import Sequence
from pathlib import PurePath
from typing import Any

import numpy as np
from numpy.typing import NDArray

from huetree.core.region_properties import region_moments
from huetree.formats.picture import Tags
from huetree.formats.writing import encode_pixels
from huetree.regions.hierarchy import Hierarchy
from huetree.reports.pages import png_address, render

LEVELS = 4000
# A browser repaints this many pixels while the slider moves. A larger image is thinned out.
SHOWN_PIXELS = 2_000_000
SHOWN_SIDE = 16_000
# More means than this do not fit beside the picture.
SHOWN_BANDS = 8
# A mask of more parts makes a page that a browser can hardly open.
MOST_PARTS = 200_000
MEANS = [f"mean_{band}" for band in range(SHOWN_BANDS)]
FIGURES = ("area", "spread", "centroid_row", "centroid_column", "top", "left", "bottom", "right")


def explorer_page(
    hierarchy: Hierarchy, source: str = "INPUT", options: Sequence[str] = (), count: int = 100
) -> str:
    """The page's HTML. It opens at `count` or the nearest that it has.

    It holds the image without its masked pixels, and the name of `source` without its folder.
    `source` and `options` are those of the command that the page shows for exporting a cut.

    >>> import huetree as ht
    >>> explorer_page(ht.segment([[0, 1, 9]]), "row.png").startswith("<!doctype html>")
    True
    """
    least, most = hierarchy.min_count, min(hierarchy.min_count + LEVELS - 1, hierarchy.max_count)
    if least == 0:
        raise ValueError("there is nothing to show: every pixel is masked, NaN or transparent")
    if least > MOST_PARTS:
        raise ValueError(
            f"a page shows up to {MOST_PARTS:,} separate parts, and the mask leaves {least:,}: "
            "use another mask"
        )
    finest, image = hierarchy.cut(most), hierarchy.preview()
    image[finest.labels == 0] = 0
    name, table = PurePath(source).name, finest.table()
    height, width = finest.labels.shape
    step = int(
        np.ceil(max(np.sqrt(height * width / SHOWN_PIXELS), max(height, width) / SHOWN_SIDE))
    )
    labels = zlib.compress(finest.labels[::step, ::step].astype("<i4").tobytes())
    command, noun = ("segment", "regions") if hierarchy.connectivity else ("cluster", "clusters")
    output = f"{PurePath(source).stem}-{noun}.{finest.format.replace('tiff', 'tif')}"
    data = {
        "least": least,
        "most": most,
        "count": min(max(count, least), most),
        "command": [
            shlex.join(["huetree", command, _no_option(name), *options]),
            shlex.join(["-o", _no_option(output)]),
        ],
        "sigmas": _short(hierarchy.sigma(np.arange(least, most + 1))),
        "splits": [hierarchy.split_label(level) for level in range(least, most)],
        "labels": b64encode(labels).decode(),
        "colors": region_moments(image, finest.labels, most)[1:, 1:].round().astype(int).tolist(),
        "means": [_short(table[mean]) for mean in MEANS if mean in table],
        "figures": {figure: _short(table[figure]) for figure in FIGURES},
    }
    shown = encode_pixels(image[::step, ::step], Tags(), "png", effort="fast")
    return render(
        "explorer.html",
        name=name,
        noun=noun,
        size=f"{width} × {height}",
        image=png_address(shown),
        data=data,
    )


def _no_option(path: str) -> str:
    return f"./{path}" if path.startswith("-") and path != "-" else path


def _short(values: NDArray[Any]) -> list[float]:
    """Numbers that take few characters in JSON."""
    if values.dtype.kind == "i":
        return list(values.tolist())
    return [float(f"{value:.7g}") for value in values.tolist()]
