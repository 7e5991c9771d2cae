"""Zarr arrays and OME-Zarr images."""

import errno
import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from numpy.typing import NDArray

from huetree.formats.arrays import is_instance
from huetree.formats.atomic import PathLike, allowed_by, temporary_beside, uninterrupted
from huetree.formats.errors import ImageError
from huetree.formats.extras import import_extra
from huetree.formats.picture import Tags
from huetree.formats.volumes.stack import Stack, check_voxels

# The file that describes a store, in version 3 and in version 2.
METADATA = ("zarr.json", ".zarray", ".zgroup")


def is_store(source: object) -> bool:
    """Whether this is an open Zarr array or group, or the folder of one."""
    if isinstance(source, str | os.PathLike):
        return any(os.path.isfile(Path(source, name)) for name in METADATA)  # noqa: PTH113
    return is_instance(source, "zarr", "Array") or is_instance(source, "zarr", "Group")


def read(source: Any, max_pixels: int) -> Stack:
    stack = open_stack(source)
    check_voxels(stack.values.shape, max_pixels)
    return without_idle_axes(stack._replace(values=stack.values[...]))


def without_idle_axes(stack: Stack) -> Stack:
    """OME-Zarr often has all of its five axes, whether they are used or not."""
    values, last = stack.values, stack.values.ndim - 2
    kept = [at for at, size in enumerate(values.shape) if size > 1 or at >= last or not stack.names]
    return stack._replace(
        values=values[tuple(slice(None) if at in kept else 0 for at in range(values.ndim))],
        names=stack.names and tuple(stack.names[at] for at in kept),
        steps=stack.steps and tuple(stack.steps[at] for at in kept),
    )


def open_stack(source: Any) -> Stack:
    """The array, or the finest level of an OME-Zarr image, without reading its values."""
    zarr = import_extra("zarr", "volumes", "Zarr")
    node = (
        zarr.open(Path(source).absolute(), mode="r")
        if isinstance(source, str | os.PathLike)
        else source
    )
    if isinstance(node, zarr.Array):
        names = getattr(node.metadata, "dimension_names", None)
        names = names or node.attrs.get("_ARRAY_DIMENSIONS", ())
        steps, unit = node.attrs.get("spacing"), node.attrs.get("unit")
        steps = tuple(steps) if isinstance(steps, list) and len(steps) == node.ndim else None
        return Stack(node, tuple(str(name).lower() for name in names), Tags(), steps, unit)
    images = node.attrs.get("ome", node.attrs).get("multiscales")
    if not images:
        raise ImageError("it is a group of arrays: name one of the folders in it")
    image, level = images[0], images[0]["datasets"][0]
    array = node[level["path"]]
    # Early versions name their axes with bare letters, or not at all.
    axes = [
        axis if isinstance(axis, dict) else {"name": axis} for axis in image.get("axes", "tczyx")
    ]
    steps = None
    for part in (level, image):
        for change in part.get("coordinateTransformations", ()):
            if change["type"] == "scale":
                scales = zip(steps or [1] * array.ndim, change["scale"], strict=True)
                steps = tuple(step * scale for step, scale in scales)
    names = tuple("c" if axis.get("type") == "channel" else axis["name"].lower() for axis in axes)
    return Stack(array, names, Tags(), steps, axes[-1].get("unit"))


def write(target: Any, values: NDArray[Any], dimensions: int, tags: Tags) -> None:
    with new_store(target, dimensions, tags, values) as path:
        # One layer of chunks at a time, so that Ctrl-C need not wait for all.
        depth = open_stack(path).values.chunks[0]
        for start in range(0, len(values), depth):
            write_block(path, (slice(start, start + depth),), values[start : start + depth])


@contextmanager
def new_store(target: Any, dimensions: int, tags: Tags, like: Any) -> Iterator[Path]:
    """An empty store for an array `like` this, which is renamed to `target` once it is filled.

    Only a Zarr array is ever replaced.
    """
    if not isinstance(target, str | os.PathLike):
        raise ValueError("a Zarr store is a folder: give its path, not an open file")
    zarr = import_extra("zarr", "volumes", "Zarr")
    path = Path(target).resolve()
    check_replaceable(path)
    layout = {
        "shape": like.shape,
        "dtype": like.dtype,
        "chunks": getattr(like, "chunksize", "auto"),
    }
    names = [*"zyx"[-dimensions:], "c"][: like.ndim]
    notes = {}
    if tags.spacing:
        notes = {"spacing": [*tags.spacing.steps, 1][: like.ndim], "unit": tags.spacing.unit}
    with temporary_beside(path) as new, temporary_beside(path) as old:
        with uninterrupted():
            new.mkdir()
            if path.exists():
                new.chmod(stat.S_IMODE(path.stat().st_mode))
            if source := tags.private_source:
                new.chmod(new.stat().st_mode & allowed_by(source, new.stat().st_gid))
            zarr.create_array(new, dimension_names=names, attributes=notes, **layout)
        yield new
        with uninterrupted():
            try:
                if path.exists():
                    path.rename(old)
                new.rename(path)
            finally:
                if old.exists() and not path.exists():
                    old.rename(path)


def write_block(path: Path, box: tuple[slice, ...], values: NDArray[Any]) -> None:
    """Fill whole chunks of a `new_store`, from any process."""
    zarr = import_extra("zarr", "volumes", "Zarr")
    with uninterrupted():
        if not is_store(path):
            cause = "a worker cannot see this folder: write to a shared disk"
            raise FileNotFoundError(errno.ENOENT, cause, str(path.parent))
        zarr.open_array(path, mode="r+")[(*box, ...)] = values


def check_replaceable(target: PathLike) -> None:
    """Refuse to put a store in the place of anything but a Zarr array."""
    zarr, path = import_extra("zarr", "volumes", "Zarr"), Path(target)
    if path.exists() and not (is_store(path) and isinstance(zarr.open(path, mode="r"), zarr.Array)):
        raise FileExistsError(errno.EEXIST, "is no Zarr array: choose another name", str(target))
