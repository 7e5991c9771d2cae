"""Any input of `segment` and `cluster` as a picture or a volume."""

from dataclasses import replace
from importlib.util import find_spec
from typing import IO, Any

import numpy as np

from huetree.core.checks import check_integer
from huetree.formats.arrays import BAND_NAMES, DEPTH_NAMES, ChannelAxis, is_instance, no_data_of
from huetree.formats.errors import ImageError
from huetree.formats.inputs import ImageSource, is_dask, is_file, load, load_file
from huetree.formats.masks import has_data
from huetree.formats.picture import Picture, Tags
from huetree.formats.reading import (
    MAX_PIXELS,
    SIGNATURE_BYTES,
    blaming,
    identify,
    marked_private,
    name_of,
    open_binary,
)
from huetree.formats.volumes import nifti, zarr_stores
from huetree.formats.volumes.stack import Stack, Volume, check_voxels

# Two affines of one grid differ by their rounding to float32, in a unit that is usually the mm.
AFFINE_TOLERANCE = 1e-2


def load_raster(
    image: ImageSource | Volume,
    *,
    page: int | None = None,
    max_pixels: int = MAX_PIXELS,
    channel_axis: ChannelAxis = "auto",
    prefer_volume: bool = False,
) -> Picture | Volume:
    """As `load`, for volumes too. `prefer_volume` settles what a third axis is, if nothing does."""
    if isinstance(image, Volume):
        return image
    source: Any = image
    max_pixels = check_integer("max_pixels", max_pixels, 1)
    page = None if page is None else check_integer("page", page, 0)
    is_told = prefer_volume or channel_axis not in ("auto", "last")
    if zarr_stores.is_store(source) or is_instance(source, "nibabel.spatialimages", "SpatialImage"):
        is_store = zarr_stores.is_store(source)
        with blaming(name_of(image), "zarr" if is_store else "nifti"):
            _refuse_page(page)
            source = (zarr_stores.read if is_store else nifti.from_image)(source, max_pixels)
    elif is_file(source):
        with open_binary(source) as file:
            source = _read_file(file, name_of(image), page, max_pixels, is_told)
    elif page is not None:
        return load(source, page=page)
    if not isinstance(source, Stack):
        if not _is_volume(source, channel_axis, prefer_volume):
            return marked_private(
                load(source, max_pixels=max_pixels, channel_axis=channel_axis), image
            )
        source = _stack_of_array(source, max_pixels)
    found = source.arranged(channel_axis, prefer_volume)
    picture = marked_private(found.picture if isinstance(found, Volume) else found, image)
    if picture.mask is None:
        picture = replace(picture, mask=has_data(picture.pixels, picture.tags.no_data))
    return found._replace(picture=picture) if isinstance(found, Volume) else picture


def load_aligned(
    source: ImageSource | Volume,
    name: str,
    shape: tuple[int, ...],
    tags: Tags,
    max_pixels: int = MAX_PIXELS,
) -> Picture:
    """A mask or the like, which must lie on the grid of an image with this shape and these tags."""
    raster = load_raster(
        source, max_pixels=max_pixels, channel_axis="last", prefer_volume=len(shape) == 3
    )
    picture, own_shape = picture_and_shape(raster)
    if own_shape != shape:
        raise ValueError(f"{name} has shape {own_shape} and the image {shape}: make them the same")
    own, other = picture.tags.affine, tags.affine
    if own and other and not np.allclose(own.matrix, other.matrix, atol=AFFINE_TOLERANCE):
        raise ValueError(f"{name} has another affine than the image: resample it to the image")
    return picture


def picture_and_shape(raster: Picture | Volume) -> tuple[Picture, tuple[int, ...]]:
    """The pixels on two axes, and the shape of their labels."""
    return raster if isinstance(raster, Volume) else (raster, raster.pixels.shape[:2])


def _read_file(file: IO[bytes], name: str, page: int | None, max_pixels: int, is_told: bool) -> Any:
    start = file.read(SIGNATURE_BYTES)
    file.seek(0)
    with blaming(name, "nifti"):
        if nifti.is_nifti(file):
            _refuse_page(page)
            return nifti.read(file, max_pixels)
    if page is None and identify(start) == "tiff":
        from huetree.formats.tiff.stacks import read_stack

        with blaming(name, "tiff"):
            if stack := read_stack(file, max_pixels, is_told):
                return stack
    file.seek(0)
    return load_file(file, name, page, max_pixels)


def _is_volume(source: Any, channel_axis: ChannelAxis, prefer_volume: bool) -> bool:
    """Whether an object in memory is for `Stack` rather than for `load`."""
    is_array = hasattr(source, "ndim") or isinstance(source, list | tuple)
    if not is_array or (channel_axis == "last" and not prefer_volume):
        return False
    axes = source.ndim if hasattr(source, "ndim") else np.ndim(source)
    names = names_of(source)
    is_deep = (prefer_volume or not DEPTH_NAMES.isdisjoint(names)) and BAND_NAMES.isdisjoint(names)
    return axes > 3 or (
        axes == 3 and (channel_axis is None or (channel_axis in ("auto", "last") and is_deep))
    )


def is_lazy(image: Any) -> bool:
    """Whether this is a Dask array, an xarray of one or, given Dask, a Zarr store."""
    if is_instance(image, "xarray", "DataArray"):
        return is_dask(image.data)
    is_opened = is_instance(image, "huetree.formats.volumes.lazy", "LazyRaster")
    is_store = zarr_stores.is_store(image)
    return is_dask(image) or is_opened or bool(is_store and find_spec("dask"))


def names_of(source: Any) -> tuple[str, ...]:
    is_labelled = is_instance(source, "xarray", "DataArray")
    return tuple(str(name).lower() for name in source.dims) if is_labelled else ()


def _stack_of_array(source: Any, max_pixels: int) -> Stack:
    if not isinstance(source, np.ndarray) and hasattr(source, "shape"):
        check_voxels(source.shape, max_pixels)
    names = names_of(source)
    return Stack(np.asanyarray(source), names, Tags(no_data=no_data_of(source) if names else None))


def _refuse_page(page: int | None) -> None:
    if page is not None:
        raise ImageError("only TIFF files and animations have pages: leave out `page`")
