"""TIFF stacks: volumes as ImageJ, OME and tifffile save them."""

import io
import math
import re
from dataclasses import replace
from typing import IO, Any

import numpy as np
import tifffile

from huetree.formats.arrays import LIKELY_BANDS, has_short_last_axis
from huetree.formats.errors import ImageError
from huetree.formats.tiff.fields import options_for, tags_of
from huetree.formats.tiff.pages import TiffDecoder
from huetree.formats.tiff.segments import decode_strictly, unlogged
from huetree.formats.volumes.stack import Stack, Volume, check_voxels

# tifffile's letters for axes, where our names are not the same in lower case.
AXIS_NAMES = {"S": "rgb"}
# OME may give the depth a unit of its own.
METRES = {"m": 1.0, "cm": 1e-2, "mm": 1e-3, "µm": 1e-6, "nm": 1e-9}


def read_stack(file: IO[bytes], max_pixels: int, is_told: bool) -> Stack | None:
    """All the pages in one array, or None unless they make one that is more than a picture.

    Pages that nothing declares a volume are refused, unless the user `is_told` what they are.
    """
    with unlogged():
        series = _only_series(file)
        pages = series and series.axes.strip("YXS")
        if not pages or (pages == "C" and not series.is_truncated):
            return None
        names = [AXIS_NAMES.get(axis, axis.lower()) for axis in series.axes]
        if series.kind == "shaped" and series.axes == "QYX":  # A bare array was saved.
            if has_short_last_axis(series.shape):
                names = ["y", "x", "c"]
            elif series.shape[0] > LIKELY_BANDS:
                names[0] = "z"
        if "z" not in names and "c" not in names[-1:] and pages != "C" and not is_told:
            count = math.prod(series.shape) // series.keyframe.size
            raise ImageError(
                f"has {count} pages: choose one from 0 to {count - 1} with `ht.load(file, page=N)`"
                ", or give `channel_axis=None` for a volume or `channel_axis=0` for bands"
            )
        check_voxels(series.shape, max_pixels)
        _check_whole(series, file)
        tags = tags_of(series.keyframe)
        sizes, unit = _voxel_size(series)
        steps = tuple(sizes.get(axis, 1.0) for axis in series.axes) if sizes else None
        if steps and "Z" not in series.axes:  # Unnamed pages may be planes all the same.
            steps = (sizes["Z"], *steps[1:])
        tags = replace(tags, spacing=None, dpi=None if steps else tags.dpi)
        for page in {page.keyframe for page in series.pages}:
            decode_strictly(page)
        return Stack(series.asarray(), tuple(names), tags, steps, unit)


def encode_stack(volume: Volume) -> bytes:
    """An ImageJ hyperstack, in the volume's own type: a page for each channel of each plane."""
    picture, values = volume.picture, volume.pixels
    values = values.view(np.uint8) * np.uint8(255) if values.dtype == bool else values
    in_color = picture.channels == 3 and values.dtype == np.uint8 and not picture.all_bands
    channels = 1 if in_color else picture.channels
    if not in_color:
        values = np.moveaxis(values.reshape(*volume.shape, -1), 3, 1).reshape(-1, *volume.shape[1:])
    tags = (
        picture.tags if picture.channels in (1, 3) and channels == 1 else picture.tags.without_color
    )
    options = options_for(tags)
    description = options.get("description", "ImageJ=1.11a\n")
    description += f"images={len(values)}\nchannels={channels}\nslices={volume.shape[0]}\n"
    description += "hyperstack=true\nmode=grayscale\n" if channels > 1 else ""
    file = io.BytesIO()
    with tifffile.TiffWriter(file, bigtiff=values.nbytes > 4e9) as writer:
        for page in values:
            photometric = "rgb" if in_color else "minisblack"
            layout: dict[str, Any] = {"photometric": photometric, "description": description}
            writer.write(page, **(options | layout), compression="zlib", metadata=None)
            description = None
    return file.getvalue()


def _only_series(file: IO[bytes]) -> Any:
    """The series of pages that is all the file holds. A damaged file is left to `TiffDecoder`."""
    try:
        decoder = TiffDecoder(file)
    except MemoryError:
        raise
    except Exception:
        return None
    if decoder.count == 1 and not decoder.is_volume:
        return None
    # Pages that were written one at a time are a series each, unless their notes are ignored.
    for is_shaped in (None, False):
        file.seek(0)
        # No other file is opened on the word of this one.
        tiff = tifffile.TiffFile(file, name="image.tif", _multifile=False, is_shaped=is_shaped)
        whole = [each for each in tiff.series if not each.keyframe.subfiletype & 0b101]
        if len(whole) == 1:
            return whole[0]
    return None


def _check_whole(series: Any, file: IO[bytes]) -> None:
    """tifffile fills what is missing with zeros."""
    size = file.seek(0, io.SEEK_END)
    for page in series.pages:
        ends = page and map(sum, zip(page.dataoffsets, page.databytecounts, strict=True))
        if page is None or max(ends) > size:
            raise ValueError("some of its planes are missing")


def _voxel_size(series: Any) -> tuple[dict[str, float], str | None]:
    """The spacing by tifffile's letters for the axes, and its unit, if the file states them."""
    tiff, page = series.parent, series.keyframe
    plane = tags_of(page).spacing
    if tiff.is_ome and plane:
        text = tiff.pages.first.description
        depth = re.search(r'PhysicalSizeZ="([^"]+)"', text)
        named = re.search(r'PhysicalSizeZUnit="([^"]+)"', text)
        unit = named[1] if named else "µm"
        factor = METRES[unit] / METRES[plane.unit] if {unit, plane.unit} <= set(METRES) else 1
        steps = float(depth[1]) * factor if depth else 1.0, *plane.steps
        return dict(zip("ZYX", steps, strict=True)), plane.unit
    notes = tiff.imagej_metadata or (tiff.shaped_metadata or [{}])[0]
    across, down = page.resolution
    if not (plane or isinstance(notes.get("spacing"), int | float)) or not (across and down):
        return {}, None
    sizes = {"Z": abs(float(notes.get("spacing", 1))), "Y": 1 / down, "X": 1 / across}
    return sizes, plane.unit if plane else notes.get("unit")
