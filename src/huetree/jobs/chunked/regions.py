"""`segment` on Dask arrays and Zarr stores. Only a caller that has Dask gets here."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import dask.array
import numpy as np
from dask.delayed import delayed
from numpy.typing import NDArray

from huetree.core.dask_runs import run_tasks
from huetree.core.progress import stage
from huetree.formats.picture import Picture, Tags
from huetree.formats.volumes.lazy import LazyRaster, assembled, in_blocks, open_lazy
from huetree.formats.volumes.reading import is_lazy, load_raster
from huetree.jobs.regions.inputs import (
    check_connectivity,
    check_spacing,
    load_bands,
    load_mask,
    with_spacing,
)
from huetree.regions.chunked.building import TOP_REGIONS, Blocks, build_top
from huetree.regions.chunked.conversion import Conversion, sample_pixels
from huetree.regions.chunked.hierarchy import ChunkedHierarchy, LazyHierarchy
from huetree.regions.chunked.remains import Rules
from huetree.regions.features import Features
from huetree.regions.hierarchy import Hierarchy
from huetree.regions.merging.building import find_criterion
from huetree.regions.merging.grid import Grid


def segment_lazily(image: Any, segment: Callable[..., Hierarchy], **options: Any) -> Hierarchy:
    """`options` are those of `segment`, which serves an image of one block on a worker."""
    steps, threads = check_spacing(options.pop("spacing")), options["threads"]
    raster = open_lazy(image, options.pop("channel_axis"), len(steps) == 3)
    if steps:
        tags = with_spacing(raster.header.tags, steps, raster.shape)
        raster = replace(raster, header=replace(raster.header, tags=tags))
    options["connectivity"] = check_connectivity(options["connectivity"], len(raster.shape))
    mask = _lazy_mask(options.pop("mask"), raster)
    if raster.present.npartitions > 1:
        return _segment_blocks(raster, raster.present & mask, options)
    build = partial(_on_whole, partial(segment, **options), raster.header)
    task = delayed(build, "segment")(raster.pixels, raster.present, mask)
    return LazyHierarchy(run_tasks([task], threads)[0], raster, threads)


def _segment_blocks(raster: LazyRaster, mask: Any, options: dict[str, Any]) -> Hierarchy:
    connectivity, smoothness = options.pop("connectivity"), options.pop("smoothness")
    threads = options["threads"]
    if options.pop("criterion") != "error":
        raise ValueError(
            "objects are not found block by block: drop `criterion`, or load the image"
        )
    with stage(0.1):
        sample = load_bands(sample_pixels(raster, mask, threads), None, **options)
    features = Features.of(sample)
    grid = Grid(len(raster.shape), connectivity, sample.spacing)
    criterion, softness = find_criterion(features, grid, smoothness)
    criterion = criterion._replace(dimensions=sum(size > 1 for size in raster.shape))
    # The sample may be held as 16-bit levels, but blocks keep the values as they are.
    unit = (sample.unweighted or sample).unit
    scale = features.origin * unit, features.span * unit
    rules = Rules(raster.shape, TOP_REGIONS, grid, criterion, *scale, softness)
    blocks = Blocks(raster, mask, Conversion.like(sample), rules)
    with stage(1):
        top, leaves = build_top(blocks, threads)

    options["band_weights"] = sample.band_weights
    load = partial(_on_whole, partial(load_bands, **options), raster.header)
    return ChunkedHierarchy(top, leaves, blocks, sample, smoothness, threads, load)


def _on_whole(
    job: Callable[..., Any], header: Picture, pixels: Any, present: Any, mask: Any
) -> Any:
    return job(assembled(header, pixels, present), mask=mask)


def _lazy_mask(mask: Any, raster: LazyRaster) -> Any:
    """A mask of any kind as a Dask array of booleans in the image's blocks."""
    chunks, is_volume = raster.present.chunks, len(raster.shape) == 3
    if mask is None:
        return dask.array.ones(raster.shape, chunks=chunks, dtype=bool)
    if is_lazy(mask):
        found = open_lazy(mask, "last", is_volume)
    else:
        found = in_blocks(load_raster(mask, channel_axis="last", prefer_volume=is_volume))
    if found.shape != raster.shape:
        shapes = f"the mask has shape {found.shape} and the image {raster.shape}"
        raise ValueError(f"{shapes}: make them the same")
    return dask.array.map_blocks(
        partial(_mask_block, found.header, raster.header.tags),
        found.pixels.rechunk((*chunks, -1), method="tasks"),
        found.present.rechunk(chunks, method="tasks")[..., None],
        drop_axis=len(chunks),
        meta=np.empty((0,) * len(chunks), bool),
    )


def _mask_block(header: Picture, tags: Tags, pixels: Any, present: Any) -> NDArray[np.bool_]:
    shape = pixels.shape[:-1]
    return load_mask(assembled(header, pixels, present[..., 0]), shape, tags).reshape(shape)
