"""One offline page on which to slide through the top levels of a hierarchy."""

import math
import os
import shlex
from collections.abc import Sequence
from pathlib import Path, PurePath
from typing import Any

import imagecodecs
import numpy as np
from numpy.typing import NDArray

from huetree.core.file_names import derived_name
from huetree.regions.hierarchy import Hierarchy
from huetree.regions.tables import encode_csv
from huetree.reports.nested_regions import nested_regions
from huetree.reports.pages import data_url, render

LEVELS = 4000
# A photograph of this size makes a page of about 100 MB, which takes a browser a gigabyte.
MOST_PIXELS = 40_000_000
# A mask of more parts makes a page that a browser can hardly open.
MOST_PARTS = 200_000


def explorer_page(
    hierarchy: Hierarchy,
    source: str = "INPUT",
    options: Sequence[str] = (),
    count: int = 100,
    *,
    unshown: Sequence[str] = (),
) -> str:
    """The page's HTML. It opens at `count`, or says that it cannot and opens at the nearest.

    It holds the image without its masked pixels, and the name of `source` without its folder.
    `source` and `options` are those of the command that the page shows for exporting a cut.
    `unshown` names the flags of your own cut, such as "--refine", that the page must say it lacks.

    >>> import huetree as ht
    >>> explorer_page(ht.segment([[0, 1, 9]]), "row.png").startswith("<!doctype html>")
    True
    """
    _check(hierarchy)
    if hasattr(hierarchy, "compute"):  # It is that of a Dask array.
        hierarchy = hierarchy.compute()
    least, most = hierarchy.min_count, min(hierarchy.min_count + LEVELS - 1, hierarchy.max_count)
    count = min(max(count, least), hierarchy.max_count)
    finest, image = hierarchy.cut(most), hierarchy.preview()
    image[finest.labels == 0] = 0
    regions = nested_regions(hierarchy, finest, image)
    height, width = finest.labels.shape
    step = math.ceil(math.sqrt(height * width / MOST_PIXELS))
    labels = finest.labels[::step, ::step]
    command, noun = ("segment", "regions") if hierarchy.connectivity else ("cluster", "clusters")
    path = PurePath(source)
    words = ["huetree", command, _no_option(path.name), *options]
    stem = "input" if source == "-" else _no_option(path.stem)
    ending = f"-{noun}"
    name = derived_name(stem, f"-{ending}.{finest.format.replace('tiff', 'tif')}")
    before, _, after = shlex.quote(name).rpartition(ending)
    data = {
        "least": least,
        "most": most,
        "count": min(count, most),
        "noun": noun,
        "bands": regions.bands,
        # The count goes between these, so that each cut has a file of its own.
        "command": [f"{shlex.join(words)} -n ", f" -o {before}", ending + after],
        "sigmas": [float(f"{each:.9g}") for each in hierarchy.sigma(np.arange(least, most + 1))],
        "levels": regions.levels.tolist(),
        "colors": regions.colors.tolist(),
        "table": encode_csv(regions.table).decode().splitlines(),
        "shape": [*labels.shape, image.shape[2]],
        "step": step,
    }
    return render(
        "explorer.html",
        name="standard input" if source == "-" else path.name,
        size=f"{width:,} × {height:,}",
        asked=count,
        unshown=unshown,
        most_pixels=MOST_PIXELS,
        leaves=_deflated(labels.astype("<i4")),
        original=_deflated(np.diff(image[::step, ::step], axis=1, prepend=np.uint8(0))),
        data=data,
    )


def beside_image(path: str, image: str) -> str:
    """Another file's path from the image's folder, or a blank to fill if that tells too much.

    >>> beside_image("masks/a.png", "scans/a.png"), beside_image("my/own/masks/a.png", "a.png")
    ('../masks/a.png', 'FOLDER/a.png')
    """
    own, folder = Path(path).absolute(), Path(image).absolute().parent
    if own.drive == folder.drive:
        relative = PurePath(os.path.relpath(own, folder))
        if len(relative.parts) - relative.parts.count("..") <= 2:
            return relative.as_posix()
    return f"FOLDER/{own.name}"


def _check(hierarchy: Hierarchy) -> None:
    if len(hierarchy.shape) != 2:
        raise ValueError("a page shows only 2-D images: look at a volume in the napari plug-in")
    if hierarchy.min_count == 0:
        raise ValueError("there is nothing to show: every pixel is masked, NaN or transparent")
    if hierarchy.min_count > MOST_PARTS:
        raise ValueError(
            f"a page shows up to {MOST_PARTS:,} separate parts, and the mask leaves "
            f"{hierarchy.min_count:,}: use another mask"
        )


def _no_option(path: str) -> str:
    return f"./{path}" if path.startswith("-") and path != "-" else path


def _deflated(values: NDArray[Any]) -> str:
    """Not a PNG: a script reads those through a canvas, which limits their size and rounds."""
    packed = imagecodecs.deflate_encode(values.tobytes(), level=2)
    return data_url(bytes(packed), "application/zlib")
