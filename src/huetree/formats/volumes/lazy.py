"""Images and volumes that stay where they are, and are read one block at a time through Dask."""

import math
from dataclasses import dataclass, replace
from itertools import accumulate, pairwise, product
from typing import Any

import numpy as np
from numpy.typing import NDArray

from huetree.core.arrays import as_plane
from huetree.formats.arrays import ChannelAxis, no_data_of, tags_of_labelled
from huetree.formats.masks import both, has_data
from huetree.formats.picture import Picture, Tags
from huetree.formats.reading import MAX_PIXELS, blaming, name_of
from huetree.formats.volumes import zarr_stores
from huetree.formats.volumes.reading import names_of
from huetree.formats.volumes.stack import Stack, Volume

# Merging a block of this size takes about 200 MB, and far longer than Dask needs to hand it out.
BLOCK_PIXELS, BLOCK_BYTES = 1 << 22, 1 << 25

Box = tuple[slice, ...]


@dataclass(frozen=True, eq=False)
class LazyRaster:
    """Blocks whose size depends on the image alone, so that its chunks do not change a result.

    Attributes:
        pixels: a Dask array, `(H, W, C)` or `(Z, H, W, C)`.
        present: a Dask array in the same blocks, false where the source has no data.
        header: what the source says of its values, with one pixel in place of them.
        chunks: those that lazy results should have.
        max_pixels: the most that may be loaded at once.
    """

    pixels: Any
    present: Any
    header: Picture
    chunks: Any
    max_pixels: int = MAX_PIXELS

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(self.present.shape)

    @property
    def fits(self) -> bool:
        """Whether the image may be loaded."""
        return math.prod(self.shape) <= self.max_pixels

    @property
    def cuts(self) -> list[list[slice]]:
        """The spans of the blocks along each axis."""
        ends = (accumulate(sizes, initial=0) for sizes in self.present.chunks)
        return [[slice(*pair) for pair in pairwise(each)] for each in ends]

    def blocks(self, *arrays: Any) -> list[tuple[Box, list[Any]]]:
        """Each block's box in reading order, and its part of each array as a delayed object."""
        parts = zip(*(array.to_delayed(optimize_graph=False).flat for array in arrays), strict=True)
        return list(zip(product(*self.cuts), map(list, parts), strict=True))

    def check_fits(self, what: str) -> None:
        """Refuse `what` if the image may not be loaded."""
        if not self.fits:
            raise ValueError(
                f"{what} needs the image in memory, and its {math.prod(self.shape):,} pixels are "
                f"over the limit of {self.max_pixels:,}: keep to tables and .zarr, or take a part"
            )


def open_lazy(image: Any, channel_axis: ChannelAxis, prefer_volume: bool) -> LazyRaster:
    """Anything that `is_lazy`, as `load_raster` would arrange it. No pixel is read."""
    if isinstance(image, LazyRaster):
        return image
    if zarr_stores.is_store(image):
        with blaming(name_of(image), "zarr"):
            stack = zarr_stores.open_stack(image)
        return _of_store(stack, channel_axis, prefer_volume)
    names = names_of(image)
    stack = Stack(image.data if names else image, names)
    if np.isnan(stack.values.shape).any():
        raise ValueError("the array's shape is unknown: call its compute_chunk_sizes() first")
    axis = stack.band_axis(channel_axis, prefer_volume)
    if names and len(names) - (axis is not None) == 2:
        stack = Stack(stack.values, (), tags_of_labelled(image, 2 if axis is None else axis))
    elif names:
        stack = stack._replace(tags=Tags(no_data=no_data_of(image)))
    own = tuple(sizes for at, sizes in enumerate(stack.values.chunks) if at != axis)
    return replace(_of_stack(stack, axis), chunks=own)


def in_blocks(raster: Picture | Volume) -> LazyRaster:
    """An image in memory, to be sent to workers block by block."""
    from dask.array.core import from_array

    picture, shape = raster if isinstance(raster, Volume) else (raster, raster.pixels.shape[:2])
    pixels = picture.pixels.reshape(*shape, -1)
    sides = _block_sides(shape, pixels.shape[-1] * pixels.itemsize)
    mask = np.ones(shape, bool) if picture.mask is None else picture.mask.reshape(shape)
    present = from_array(mask, sides, name=False)
    one = replace(picture, pixels=picture.pixels[:1, :1].copy(), mask=None)
    return LazyRaster(from_array(pixels, (*sides, -1), name=False), present, one, sides)


def assembled(
    header: Picture, pixels: NDArray[Any], present: NDArray[np.bool_]
) -> Picture | Volume:
    """One block, or all of them, as `load_raster` would give it."""
    plane = as_plane(np.asarray(pixels), present.ndim)
    mask = None if present.all() else as_plane(present, present.ndim)
    picture = replace(header, pixels=plane if header.pixels.ndim == 3 else plane[..., 0], mask=mask)
    return picture if present.ndim == 2 else Volume(picture, present.shape)


def _of_store(stack: Stack, channel_axis: ChannelAxis, prefer_volume: bool) -> LazyRaster:
    from dask.array.core import from_array

    def read_in(chunks: Any) -> Stack:
        values = from_array(stack.values, chunks, name=False, inline_array=True)
        return zarr_stores.without_idle_axes(stack._replace(values=values))

    whole = read_in(-1)
    axis = whole.band_axis(channel_axis, prefer_volume)
    # One task reads all the small chunks of a block.
    side = max(_of_stack(whole, axis).present.chunksize)
    return _of_stack(read_in([max(side // size, 1) * size for size in stack.values.chunks]), axis)


def _of_stack(stack: Stack, axis: int | None) -> LazyRaster:
    values = stack.values
    shape = [size if at == axis else min(size, 1) for at, size in enumerate(values.shape)]
    one = np.zeros(shape, values.dtype)
    found = stack._replace(values=one).arranged(axis, False)
    picture = found.picture if isinstance(found, Volume) else found
    pixels = values[..., None] if axis is None else np.moveaxis(values, axis, -1)
    sides = _block_sides(pixels.shape[:-1], one.nbytes)
    pixels = pixels.rechunk((*sides, -1), method="tasks").astype(picture.pixels.dtype)
    kind = np.empty((0,) * len(sides), bool)
    present = pixels.map_blocks(_present, picture.tags.no_data, drop_axis=len(sides), meta=kind)
    return LazyRaster(pixels, present, replace(picture, mask=None), sides)


def _present(pixels: NDArray[Any], no_data: float | None) -> NDArray[np.bool_]:
    plane = as_plane(pixels, pixels.ndim - 1)
    found = both(np.ones(plane.shape[:2], bool), has_data(np.asarray(plane), no_data))
    if np.ma.is_masked(plane):
        found &= ~np.ma.getmaskarray(plane).any(axis=2)
    return np.asarray(found).reshape(pixels.shape[:-1])


def _block_sides(shape: tuple[int, ...], pixel_bytes: int) -> tuple[int, ...]:
    """Powers of two, as chunks mostly are, unless a side is the image's own."""
    sides = list(shape)
    while math.prod(sides) > max(min(BLOCK_PIXELS, BLOCK_BYTES // pixel_bytes), 1):
        axis = sides.index(max(sides))
        sides[axis] = 1 << (sides[axis] - 1).bit_length() - 1
    return tuple(sides)
