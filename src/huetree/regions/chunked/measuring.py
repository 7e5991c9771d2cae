"""Measuring regions that spread over many blocks."""

from functools import partial
from typing import Any, NamedTuple

import numpy as np
from dask.delayed import delayed
from numpy.typing import NDArray

from huetree.core.arrays import look_up
from huetree.core.dask_runs import run_tasks
from huetree.core.moments import CHANNELS, WEIGHT, Moments, merged_moments
from huetree.core.region_properties import region_errors, region_moments, region_places
from huetree.formats.volumes.lazy import Box
from huetree.regions.chunked.building import Blocks
from huetree.regions.chunked.conversion import Conversion


class Measures(NamedTuple):
    """What `region_moments` gives for the pixels, `region_errors` and `region_places`."""

    moments: Moments
    errors: NDArray[np.float64]
    places: NDArray[np.int64]


def measure_blocks(blocks: Blocks, labels: Any, count: int, threads: int | None) -> Measures:
    """Measure the piece that each region has in each block, and add the pieces up."""
    raster, convert = blocks.raster, blocks.convert._replace(factors=None)
    measure = delayed(partial(_measure_pieces, convert=convert), "measure-block")
    tasks = [measure(box, *parts) for box, parts in raster.blocks(raster.pixels, labels)]
    found = zip(*run_tasks(tasks, threads), strict=True)
    owners, moments, values, errors, places = map(np.concatenate, found)

    apart = values[:, CHANNELS] - merged_moments(values, owners)[owners, CHANNELS]
    errors += values[:, WEIGHT] * (apart**2).sum(axis=1)
    whole = np.zeros((count + 1, *places.shape[1:]), np.int64)
    whole[:, 1] = max(raster.shape)
    for row, combine in enumerate((np.add, np.minimum, np.maximum)):
        combine.at(whole[:, row], owners, places[:, row])
    totals = np.bincount(owners, errors, count + 1)[1:].astype(np.float64)
    return Measures(merged_moments(moments, owners), totals, np.moveaxis(whole[1:], 0, -1))


def _measure_pieces(box: Box, pixels: Any, labels: NDArray[np.int32], convert: Conversion) -> Any:
    """A row for label 0, and for each label that the block has."""
    is_here = np.zeros(labels.max() + 1, bool)
    is_here[labels] = is_here[0] = True
    owners = np.flatnonzero(is_here)
    pieces, count = look_up(np.cumsum(is_here, dtype=np.int32) - 1, labels), len(owners) - 1
    values, _ = convert(pixels, labels > 0)
    moments = region_moments(values, pieces, count)
    errors = np.append(0, region_errors(values, pieces, count, moments=moments))
    places = np.insert(np.moveaxis(region_places(pieces, count), -1, 0), 0, 0, axis=0)
    corner = np.array([span.start for span in box])
    places[:, 0] += moments[:, [WEIGHT]].astype(np.int64) * corner
    places[:, 1:] += corner
    return owners, region_moments(np.asarray(pixels), pieces, count), moments, errors, places
