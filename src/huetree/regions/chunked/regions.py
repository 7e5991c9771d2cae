"""A cut whose labels are a Dask array."""

from collections.abc import Callable
from functools import cached_property, partial
from typing import Any

import dask.array
import numpy as np
from dask.delayed import delayed

from huetree.core.dask_runs import run_tasks
from huetree.formats.picture import Tags
from huetree.formats.svg import is_svg
from huetree.formats.volumes import zarr_stores
from huetree.formats.volumes.lazy import LazyRaster
from huetree.formats.volumes.writing import raster_format
from huetree.formats.writing import Target, warn_if_misplaced
from huetree.regions.chunked.building import Blocks
from huetree.regions.chunked.measuring import Measures, measure_blocks
from huetree.regions.regions import Regions
from huetree.regions.tables import Columns, table_columns


class LazyRegions(Regions):
    """Regions whose `labels` and `to_array()` are Dask arrays in the chunks of the image.

    This class wraps regions that are in memory, and leaves all else to them.
    """

    _found: Regions
    _raster: LazyRaster

    def __init__(self, found: Regions, raster: LazyRaster) -> None:
        vars(self).update(count=found.count, sigma=found.sigma, _found=found, _raster=raster)
        vars(self)["_numbers"] = found._numbers

    def compute(self) -> Regions:
        """The same regions as ordinary ones. This loads the image."""
        return self._whole("compute()")

    @cached_property
    def labels(self) -> Any:
        return dask.array.from_array(self._found.labels, self._raster.chunks, name=False)

    def to_array(self) -> Any:
        painted, axis = self._found.to_array(), self._raster.header.channel_axis
        chunks = list(self._raster.chunks)
        chunks[axis:axis] = [-1] * (painted.ndim - len(chunks))
        return dask.array.from_array(painted, tuple(chunks), name=False)

    def __getattr__(self, name: str) -> Any:
        """Code that reaches for the fields of ordinary regions gets them, or else a refusal."""
        if name not in Regions.__dataclass_fields__:
            raise AttributeError(name)
        return getattr(self._whole("this result"), name)

    def _whole(self, what: str) -> Regions:
        return self._found


class BlockRegions(LazyRegions):
    """Regions whose labels, means and table are worked out block by block."""

    _block_labels: Any
    _blocks: Blocks
    _load: Callable[[], Regions]
    _threads: int | None

    def __init__(
        self,
        found: Regions,
        labels: Any,
        blocks: Blocks,
        load: Callable[[], Regions],
        threads: int | None,
    ) -> None:
        """`found` are the same regions over the tree's leaves. `load` gives them over pixels."""
        super().__init__(found, blocks.raster)
        vars(self).update(_block_labels=labels, _blocks=blocks, _load=load, _threads=threads)

    @cached_property
    def labels(self) -> Any:
        return self._block_labels.rechunk(self._raster.chunks, method="tasks")

    @property
    def tags(self) -> Tags:
        return self._raster.header.tags

    @property
    def format(self) -> str:
        """As for ordinary regions, or "zarr" if the image is too large to load."""
        return super().format if self._raster.fits else "zarr"

    def to_array(self) -> Any:
        painted = self._means_in_blocks().rechunk((*self._raster.chunks, -1), method="tasks")
        header = self._raster.header
        if header.pixels.ndim == 2:
            return painted[..., 0]
        return np.moveaxis(painted, -1, header.channel_axis)

    def table(self) -> Columns:
        columns = table_columns(self._blocks.convert.bands, *self._measures)
        return {"label": np.arange(1, self.count + 1), **columns}

    def to_svg(self, **style: Any) -> str:
        return self._whole("an SVG").to_svg(**style)

    def save(self, target: Target, format: str | None = None, **style: Any) -> None:
        if style or is_svg(target, format) or raster_format(target, format) != "zarr":
            return self._whole("a picture in this format").save(target, format, **style)
        painted = self._means_in_blocks()
        is_flat = self._raster.header.pixels.ndim == 2
        self._store(target, painted[..., 0] if is_flat else painted)

    def save_labels(self, target: Target, format: str | None = None) -> None:
        if raster_format(target, format) != "zarr":
            return self._whole("writing labels in this format").save_labels(target, format)
        self._store(target, self._block_labels)

    def _repr_png_(self) -> None:
        """Showing a picture would merge every block again."""

    def _whole(self, what: str) -> Regions:
        self._raster.check_fits(what)
        return self._loaded

    @cached_property
    def _loaded(self) -> Regions:
        return self._load()

    @cached_property
    def _measures(self) -> Measures:
        return measure_blocks(self._blocks, self._block_labels, self.count, self._threads)

    def _means_in_blocks(self) -> Any:
        convert, pixels = self._blocks.convert, self._raster.pixels
        paint = partial(convert.painted, moments=self._measures.moments)
        kind = np.empty((0,) * pixels.ndim, pixels.dtype)
        return dask.array.map_blocks(paint, pixels, self._block_labels[..., None], meta=kind)

    def _store(self, target: Target, array: Any) -> None:
        warn_if_misplaced(self.tags, "zarr")
        with zarr_stores.new_store(target, len(self._raster.shape), self.tags, array) as path:
            blocks = self._raster.blocks(array)
            write = delayed(partial(zarr_stores.write_block, path), "write-block")
            run_tasks([write(box, part) for box, (part,) in blocks], self._threads)
