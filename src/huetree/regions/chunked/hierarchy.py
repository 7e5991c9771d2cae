"""A hierarchy that holds only the top of its tree, and leaves the pixels where they are."""

import warnings
from collections.abc import Callable
from dataclasses import replace
from functools import cached_property, partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from huetree.core.arrays import look_up
from huetree.core.dask_runs import run_tasks
from huetree.core.progress import Progress, reporting
from huetree.core.trees import Tree
from huetree.formats.inputs import is_dask
from huetree.formats.volumes.lazy import LazyRaster
from huetree.formats.writing import Target
from huetree.regions.bands import Bands
from huetree.regions.chunked.building import Blocks, Top
from huetree.regions.chunked.regions import BlockRegions, LazyRegions
from huetree.regions.hierarchy import Hierarchy
from huetree.regions.regions import Regions

# The options of `cut` that only choose a level. All others need the pixels.
LEVEL_OPTIONS = ("max_sigma", "max_cost", "progress")


class LazyHierarchy(Hierarchy):
    """What `segment` gives for a Dask array or a Zarr store. Its cuts have lazy labels.

    This class serves an image of one block, whose whole hierarchy is at hand.
    """

    _levels: Hierarchy
    _raster: LazyRaster

    def __init__(self, levels: Hierarchy, raster: LazyRaster, threads: int | None) -> None:
        shared = {"connectivity": levels.connectivity, "smoothness": levels.smoothness}
        vars(self).update(shared, _levels=levels, _raster=raster, _threads=threads)

    def compute(self) -> Hierarchy:
        """The same levels as an ordinary hierarchy. This loads the image."""
        return self._whole("compute()")

    # Code that reaches for the pixels gets them, or else a refusal.
    _tree = property(lambda self: self._whole("this")._tree)
    _bands = property(lambda self: self._whole("this")._bands)
    _least_error = property(lambda self: self._whole("this")._least_error)

    shape = property(lambda self: self._raster.shape)
    min_count = property(lambda self: self._levels.min_count)
    max_count = property(lambda self: self._levels.max_count)
    criterion = property(lambda self: self._levels.criterion)
    sigma = property(lambda self: self._levels.sigma)
    split_label = property(lambda self: self._levels.split_label)
    linkage = property(lambda self: self._levels.linkage)

    def cut(self, count: int | None = None, **options: Any) -> Regions:
        """As `Hierarchy.cut`. Options that do more than choose a level load the image."""
        needed = [*_beyond_levels(options), "cut"][0]
        return LazyRegions(self._whole(f"`{needed}`").cut(count, **options), self._raster)

    def coarsen(self, labels: Any, count: int, to: int) -> Any:
        """As `Hierarchy.coarsen`. A Dask array gives a Dask array."""
        if not is_dask(labels):
            return self._levels.coarsen(labels, count, to)
        kind = self._levels.coarsen(np.zeros((0,) * labels.ndim, labels.dtype), count, to)
        table = self._levels.coarsen(np.arange(count + 1), count, to)
        return labels.map_blocks(partial(_converted, table), meta=kind)

    def preview(self) -> NDArray[np.uint8]:
        return self._whole("a preview").preview()

    def save(self, target: Target) -> None:
        self._whole("saving a hierarchy").save(target)

    def _whole(self, what: str) -> Hierarchy:
        return self._levels


class ChunkedHierarchy(LazyHierarchy):
    """The top levels of an image of several blocks."""

    _blocks: Blocks
    _leaves: Any
    _load_bands: Callable[..., Bands]

    def __init__(
        self,
        top: Top,
        leaves: Any,
        blocks: Blocks,
        sample: Bands,
        smoothness: float,
        threads: int | None,
        load_bands: Callable[..., Bands],
    ) -> None:
        """`sample` gives the scale. `load_bands` takes the pixels, their presence and a mask."""
        bands = replace(sample)
        vars(bands)["area"] = top.area
        options = blocks.rules.grid.connectivity, smoothness, top.error
        super().__init__(_TopLevels(top.tree, bands, *options), blocks.raster, threads)
        vars(self).update(_blocks=blocks, _leaves=leaves, _load_bands=load_bands)

    def cut(
        self, count: int | None = None, *, progress: Progress | None = None, **options: Any
    ) -> Regions:
        with reporting(progress):
            if _beyond_levels(options):
                return super().cut(count, **options)
            found = self._levels.cut(count, **options)
        table = np.append(np.int32(0), found.labels)
        labels = self._leaves.map_blocks(partial(look_up, table), meta=self._leaves._meta)
        load = partial(self._cut_in_memory, max(found.count, 1))
        return BlockRegions(found, labels, self._blocks, load, self._threads)

    def _repr_png_(self) -> None:
        """Showing a picture would merge every block again."""

    def _whole(self, what: str) -> Hierarchy:
        self._raster.check_fits(what)
        return self._loaded

    def _cut_in_memory(self, count: int) -> Regions:
        return self._loaded.cut(count)

    @cached_property
    def _loaded(self) -> Hierarchy:
        arrays = self._leaves, self._raster.pixels, self._raster.present, self._blocks.mask
        leaves, *image = run_tasks(arrays, self._threads)
        bands, levels = self._load_bands(*image), self._levels
        # The sample may have had another range than the whole.
        factor = (levels._bands.span * levels._bands.unit / (bands.span * bands.unit)) ** 2
        top = levels._tree
        tree = Tree(leaves, top.starts, top.gains * np.float32(factor), top.roots)
        error = levels._least_error * factor
        return Hierarchy(tree, bands, self.connectivity, self.smoothness, error, self._threads)


class _TopLevels(Hierarchy):
    """The levels over the finest regions that were kept."""

    def _possible(self, count: int) -> int:
        if count <= self.max_count or not self._least_error:
            return super()._possible(count)
        self._warn_of_depth(f"{self.max_count:,} regions, not {count:,}")
        return self.max_count

    def _fewest_within(self, max_sigma: float) -> int:
        if (finest := self.sigma(max(self.max_count, 1))) <= max_sigma:
            return super()._fewest_within(max_sigma)
        self._warn_of_depth(f"sigma {finest:.4g}, not {max_sigma:g}")
        return self.max_count

    def _left_at(self, max_cost: float) -> int:
        count = super()._left_at(max_cost)
        if count == self.max_count and self._least_error:
            self._warn_of_depth(f"{count:,} regions, where `max_cost` may call for more")
        return count

    @staticmethod
    def _warn_of_depth(given: str) -> None:
        cause = "an image in chunks keeps only the top of its tree, so segment a part for more"
        warnings.warn(f"giving {given}: {cause}", stacklevel=5)


def _beyond_levels(options: dict[str, Any]) -> list[str]:
    given = (name for name, value in options.items() if value is not None and value is not False)
    return [name for name in given if name not in LEVEL_OPTIONS]


def _converted(table: NDArray[np.int32], labels: NDArray[Any]) -> NDArray[np.int32]:
    if labels.min(initial=0) < 0 or labels.max(initial=0) >= len(table):
        raise ValueError(f"labels must be from 0 to {len(table) - 1}, as those of that cut are")
    return np.asarray(table[labels])
