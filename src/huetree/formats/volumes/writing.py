"""Writing pictures and volumes in the formats of arrays as well as those of images."""

import io
import os
import warnings
from pathlib import Path

import numpy as np

from huetree.formats.picture import Picture
from huetree.formats.volumes import nifti, zarr_stores
from huetree.formats.volumes.stack import Volume
from huetree.formats.writing import (
    Target,
    choose_format,
    save_picture,
    warn_if_misplaced,
    write_to,
)

ARRAY_FORMATS = ("npy", "nii", "nii.gz", "zarr")


def raster_format(target: Target | None, format: str | None = None, default: str = "png") -> str:
    """As `choose_format`, with the formats of arrays. An open file gets the `default`."""
    if format is None and not isinstance(target, str | os.PathLike):
        return default
    name = f".{format}" if format is not None else Path(str(target)).name
    found = next((each for each in ARRAY_FORMATS if name.lower().endswith(f".{each}")), None)
    return found or choose_format(target, format)


def label_format(target: Target | None, format: str | None = None) -> str:
    """The format of a label image: only these give back the numbers as one grey channel."""
    format = raster_format(target, format)
    if format not in ("png", "tiff", *ARRAY_FORMATS):
        raise ValueError(f"{format.upper()} would not keep labels as numbers: use PNG or TIFF")
    return format


def check_holds_volumes(format: str) -> None:
    if format not in ("tiff", *ARRAY_FORMATS):
        raise ValueError(f"{format.upper()} cannot hold a volume: use .tif, .nii.gz, .zarr or .npy")


def save_raster(target: Target, picture: Picture, shape: tuple[int, ...], format: str) -> None:
    """Write the picture, or the volume of this `shape` whose planes it holds."""
    if len(shape) == 3:
        check_holds_volumes(format)
    tags, values = picture.tags, Volume(picture, shape).pixels
    if tags.affine and not format.startswith("nii"):
        message = f"{format.upper()} cannot hold the scan's affine: use .nii.gz to keep it"
        warnings.warn(message, stacklevel=3)
    if format not in ARRAY_FORMATS and len(shape) == 2:
        return save_picture(target, picture, format)
    warn_if_misplaced(tags, format)
    if format == "zarr":
        return zarr_stores.write(target, values, len(shape), tags)
    if format == "npy":
        # This format does not name its axes, so the bands go back to where they were.
        has_bands = values.ndim > len(shape)
        file = io.BytesIO()
        np.save(file, np.moveaxis(values, -1, picture.channel_axis) if has_bands else values)
        return write_to(target, file.getvalue(), tags)
    if format == "tiff":
        from huetree.formats.tiff.stacks import encode_stack

        return write_to(target, encode_stack(Volume(picture, shape)), tags)
    return write_to(target, nifti.encode(values, len(shape), tags, format.endswith("gz")), tags)
