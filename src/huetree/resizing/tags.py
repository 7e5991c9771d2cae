"""Making the tags of a picture follow it to another size."""

import warnings
from dataclasses import replace

import numpy as np

from huetree.formats.picture import GeoField, Tags, geo_field, resolution, spacing
from huetree.resizing.layout import Layout

# GeoTIFF's fields, and its key whose value says that a pixel's position is that of its centre.
PIXEL_SCALE, TIE_POINTS, TRANSFORMATION = 33550, 33922, 34264
KEY_DIRECTORY, CAMERA_MODEL = 34735, 50844
RASTER_TYPE, PIXEL_IS_POINT = 1025, 2


def moved_tags(tags: Tags, layout: Layout) -> Tags:
    """The tags with which the picture keeps its size on paper and its place on a map."""
    down, across = layout.down.step, layout.across.step
    dpi = tags.dpi and resolution(tags.dpi[0] / across, tags.dpi[1] / down)
    steps = tags.spacing and spacing(
        np.multiply(tags.spacing.steps[-2:], (down, across)), tags.spacing.unit
    )
    geo = _moved_map(dict(tags.geo), layout)
    return replace(tags, dpi=dpi, spacing=steps, geo=geo, sform=None, qform=None)


def _moved_map(fields: dict[int, tuple[float, ...]], layout: Layout) -> tuple[GeoField, ...]:
    if fields.pop(CAMERA_MODEL, None):
        warnings.warn("`resize` drops the map's camera model (RPC)", stacklevel=2)
    keys = fields.get(KEY_DIRECTORY, ())
    is_centred = (RASTER_TYPE, PIXEL_IS_POINT) in zip(keys[4::4], keys[7::4], strict=False)
    moved = {code: np.array(values, float) for code, values in fields.items()}
    # From the old columns and rows to the new, as GeoTIFF's 4×4 matrices have it.
    move, shift = np.eye(4), is_centred / 2
    for number, axis in enumerate(layout[::-1]):
        move[number, number], move[number, 3] = 1 / axis.step, axis.place(shift) - shift
        if PIXEL_SCALE in moved:
            moved[PIXEL_SCALE][number : number + 1] *= axis.step
        if TIE_POINTS in moved:
            positions = moved[TIE_POINTS][number::6]
            positions[:] = positions / axis.step + move[number, 3]
    if len(moved.get(TRANSFORMATION, ())) == move.size:
        moved[TRANSFORMATION] = moved[TRANSFORMATION].reshape(4, 4) @ np.linalg.inv(move)
    return tuple(geo_field(code, values) for code, values in moved.items())
