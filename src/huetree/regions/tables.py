"""What is measured of regions and of the borders between them, as columns."""

import io
import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from huetree.core.moments import CHANNELS, WEIGHT, Moments
from huetree.core.region_properties import region_errors, region_moments, region_places
from huetree.regions.bands import Bands
from huetree.regions.merging.borders import Borders, Layout, borders_between
from huetree.regions.merging.grid import Grid

Columns = dict[str, NDArray[Any]]

ROWS_PER_STEP = 1 << 14
# For each axis of a volume: its name, and those of a box's two sides. An image has the last two.
AXES = (("plane", "front", "back"), ("row", "top", "bottom"), ("column", "left", "right"))
REAL_SIZES = {2: "real_area", 3: "volume"}


def region_table(bands: Bands, labels: NDArray[np.int32], moments: Moments) -> Columns:
    """The columns of `Regions.table` after the label. `moments` are those of the picture."""
    bands, count = bands.unweighted or bands, len(moments) - 1
    errors = region_errors(bands.values, labels, count, bands.weights)
    places = region_places(labels, count) if labels.ndim > 1 else None
    return table_columns(bands, moments, errors, places)


def table_columns(
    bands: Bands, moments: Moments, errors: NDArray[Any], places: NDArray[np.int64] | None
) -> Columns:
    """The same columns, from what was measured of the regions."""
    area = moments[1:, WEIGHT]
    columns = {
        "area": area.astype(np.int64 if bands.weights is None else np.float64),
        **{f"mean_{band}": mean.copy() for band, mean in enumerate(moments[1:, CHANNELS].T)},
        "spread": bands.unit * np.sqrt(errors / (area * bands.values.shape[-1])),
    }
    if places is None:
        return columns
    sums, starts, stops = places
    centroids = sums / area
    axes, lows, highs = zip(*AXES[-len(sums) :], strict=True)
    columns |= {f"centroid_{axis}": each for axis, each in zip(axes, centroids, strict=True)}
    columns |= dict(zip((*lows, *highs), (*starts, *stops), strict=True))
    return columns | _in_real_units(bands, area, centroids)


def _in_real_units(bands: Bands, area: NDArray[Any], centroids: NDArray[Any]) -> Columns:
    if bands.spacing is None:
        return {}
    dimensions, affine = len(centroids), bands.picture.tags.affine
    if affine:
        places = affine.array[:3, :dimensions] @ centroids + affine.array[:3, 3:]
    else:
        places = (centroids * np.array(bands.spacing)[:, None])[::-1]
    named = {f"centroid_{axis}": place for axis, place in zip("xyz", places, strict=False)}
    return {REAL_SIZES[dimensions]: area * math.prod(bands.spacing), **named}


def adjacency_table(bands: Bands, labels: NDArray[np.int32], count: int, layout: Layout) -> Columns:
    """The columns of `Regions.adjacency`."""
    bands, dimensions = bands.unweighted or bands, labels.ndim
    faces = Grid(dimensions, 2 * dimensions, bands.spacing)
    layout = faces if layout is None else layout
    pairs, lengths = _sorted_pairs(borders_between(layout, labels, count, 1))
    if isinstance(layout, Grid):
        if layout != faces:  # Regions that meet only at corners have no length of border.
            across_faces, face_lengths = _sorted_pairs(borders_between(faces, labels, count, 1))
            lengths = np.zeros(len(pairs))
            lengths[np.searchsorted(pairs, across_faces)] = face_lengths
        lengths *= math.prod(bands.spacing or [1]) ** (1 - 1 / dimensions)
    source, target = (pairs >> 32).astype(np.int32), pairs.astype(np.int32)
    means = region_moments(bands.values, labels, count, bands.weights)[:, CHANNELS]
    squares = sum((band[source] - band[target]) ** 2 for band in means.T)
    contrast = bands.unit * np.sqrt(squares)
    return {"source": source, "target": target, "length": lengths, "contrast": contrast}


def _sorted_pairs(borders: Borders) -> tuple[NDArray[np.int64], NDArray[np.float64]]:
    """Each pair of regions as the two halves of one number, and the length of its border."""
    first, second, lengths = borders.pairs()
    pairs = first.astype(np.int64) << 32 | second
    order = np.argsort(pairs)[np.count_nonzero(first == 0) :]
    return pairs[order], lengths[order]


def encode_csv(columns: Columns) -> bytes:
    """Columns of numbers under their names."""
    line = ",".join("%d" if values.dtype.kind == "i" else "%.9g" for values in columns.values())
    file = io.StringIO()
    print(*columns, sep=",", file=file)
    for start in range(0, len(next(iter(columns.values()))), ROWS_PER_STEP):
        parts = (values[start : start + ROWS_PER_STEP].tolist() for values in columns.values())
        file.writelines(line % row + "\n" for row in zip(*parts, strict=True))
    return file.getvalue().encode()
