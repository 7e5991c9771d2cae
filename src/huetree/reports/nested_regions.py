"""The properties of every region in the top levels of a hierarchy, from one pass over the image."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from huetree.core.region_properties import region_moments
from huetree.regions.hierarchy import Hierarchy
from huetree.regions.regions import Regions

# More means than this do not fit beside the picture.
SHOWN_BANDS = 8
SHOWN_MEANS = [f"mean_{band}" for band in range(SHOWN_BANDS)]
COMBINED = {"real_area": np.add, "top": min, "left": min, "bottom": max, "right": max}


class NestedRegions(NamedTuple):
    """A row for each region of any level. The regions of one level are in the order of labels.

    Attributes:
        levels: the least and the greatest count at which it exists, and its last label in the
            finest cut.
        colors: its mean in the picture that is shown.
        table: the columns of `Regions.table` but `label`, with the means of the first bands only.
        bands: how many bands the image has.
    """

    levels: NDArray[np.int64]
    colors: NDArray[np.uint8]
    table: dict[str, NDArray[Any]]
    bands: int


def nested_regions(
    hierarchy: Hierarchy, finest: Regions, shown: NDArray[np.uint8]
) -> NestedRegions:
    """Pool the regions of the cut `finest` along the merges above it."""
    leaves, table = finest.count, finest.table()
    bands = hierarchy._bands.unweighted or hierarchy._bands
    merges = hierarchy.linkage(leaves)[: leaves - hierarchy.min_count, :2].astype(np.intp)
    area = _pooled(table["area"], merges)

    def pooled_means(means: NDArray[Any]) -> NDArray[np.float64]:
        return np.asarray(_pooled((means.T * table["area"]).T, merges).T / area).T

    # A merge adds Ward's cost to the errors of its two parts.
    means = pooled_means(region_moments(bands.values, finest.labels, leaves)[1:, 1:])
    first, second = merges.T
    distances = np.mean(np.square(bands.unit * (means[first] - means[second])), axis=1)
    costs = distances * area[first] * area[second] / area[leaves:]
    errors = _pooled(table["area"] * table["spread"] ** 2, merges, costs=costs)

    columns = {"area": area, "spread": np.sqrt(errors / area)}
    for name, column in table.items():
        if name in COMBINED:
            columns[name] = _pooled(column, merges, COMBINED[name])
        elif name in SHOWN_MEANS or name.startswith("centroid_"):
            columns[name] = pooled_means(column)

    # Whole sums, so that a mean which ends in a half is rounded as in the saved picture.
    moments = region_moments(shown, finest.labels, leaves)[1:]
    sums = _pooled(np.rint(moments[:, 1:] * moments[:, :1]), merges)
    colors = np.rint(sums / area[:, None]).astype(np.uint8)

    counts = leaves - np.arange(len(merges))
    least = np.full(len(area), hierarchy.min_count)
    least[first] = least[second] = counts
    most = np.append(np.full(leaves, leaves), counts - 1)
    last_leaf = _pooled(table["label"], merges, max)
    order = np.argsort(last_leaf, kind="stable")
    return NestedRegions(
        np.column_stack([least, most, last_leaf])[order],
        colors[order],
        {name: columns[name][order] for name in table if name in columns},
        sum(name.startswith("mean_") for name in table),
    )


def _pooled(
    leaves: NDArray[Any],
    merges: NDArray[np.intp],
    combine: Any = np.add,
    costs: NDArray[np.float64] | None = None,
) -> NDArray[Any]:
    """The values of the leaves, and after them that of each merge, plus its cost."""
    values = np.concatenate([leaves, leaves[: len(merges)]])
    for step, (first, second) in enumerate(merges.tolist()):
        cost = 0 if costs is None else costs[step]
        values[len(leaves) + step] = combine(values[first], values[second]) + cost
    return values
