"""Writing TIFF, in any depth and with any number of bands, so that GDAL sees the same gaps."""

import io
from dataclasses import replace
from typing import Any

import numpy as np
import tifffile
from numpy.typing import NDArray

from huetree.formats.masks import as_sample, both, has_data
from huetree.formats.picture import Picture, Tags
from huetree.formats.tiff.fields import options_for

TABLE_ENTRIES = 256


def encode_tiff(picture: Picture) -> bytes:
    """A TIFF of the picture's own values, deflated unless they have a depth such as 12 bits."""
    in_color = picture.is_rgb or picture.channels == 3 + picture.has_alpha
    options: dict[str, Any] = {"photometric": "rgb" if in_color else "minisblack"}
    is_for_imagej = picture.tags.spacing and not picture.tags.dpi
    is_whole = picture.mask is None and picture.alpha_band is None
    if is_for_imagej and is_whole and picture.channels > 1 and not in_color:
        from huetree.formats.tiff.stacks import encode_stack
        from huetree.formats.volumes.stack import Volume

        # ImageJ takes such channels only as pages.
        return encode_stack(Volume(picture, (1, *picture.pixels.shape[:2])))
    if picture.channels > 1:
        options["planarconfig"] = "contig"
        extras = range(3 if in_color else 1, picture.channels)
        options["extrasamples"] = [
            "unassalpha" if band == picture.alpha_band else "unspecified" for band in extras
        ]
    if picture.white and (picture.white & (picture.white + 1)) == 0:
        options |= {"bitspersample": picture.white.bit_length(), "compression": None}
    return _encode(picture, options)


def encode_indexed_tiff(
    indices: NDArray[np.uint8], colors: NDArray[np.uint8], tags: Tags
) -> bytes | None:
    """A TIFF with a palette, or None if it cannot show the colours' transparency.

    TIFF's palette is opaque, but in a map one index may stand for no data.
    """
    alphas = colors[:, 3:].ravel()
    clear = np.flatnonzero(alphas < 255)
    is_map = bool(tags.geo) or tags.no_data is not None
    if len(clear) > is_map or alphas[clear].any():
        return None
    table = np.zeros((3, TABLE_ENTRIES), np.uint16)
    table[:, : len(colors)] = colors[:, :3].T.astype(np.uint16) * 257
    free = int(clear[0]) if len(clear) else len(colors)
    no_data = as_sample(tags.no_data, indices.dtype)
    if free == TABLE_ENTRIES or (no_data is None and not len(clear)):
        no_data = None
    elif no_data is None:
        no_data = free
    elif no_data != free:
        # The map keeps its no-data value, so the colour that had this index takes the other.
        order = np.arange(TABLE_ENTRIES, dtype=np.uint8)
        order[[free, no_data]] = no_data, free
        indices, table = order[indices], table[:, order]
    tags = replace(tags, no_data=None if no_data is None else int(no_data))
    picture = Picture(indices, tags, mask=has_data(indices, tags.no_data))
    return _encode(picture, {"photometric": "palette", "colormap": table})


def _encode(picture: Picture, options: dict[str, Any]) -> bytes:
    pixels, tags, mask = picture.pixels, picture.tags, picture.mask
    if as_sample(tags.no_data, pixels.dtype) is None:
        tags = replace(tags, no_data=None)
    # GDAL heeds only the first that it finds of a mask, a no-data value and an alpha band.
    if picture.alpha_band is not None and (mask is not None or tags.no_data is not None):
        mask = both(mask, pixels[..., picture.alpha_band] > 0)
    implied = has_data(pixels, tags.no_data)
    if mask is None and implied is not None:
        mask = np.ones_like(implied)
    file = io.BytesIO()
    common: dict[str, Any] = {"compression": "zlib", "metadata": None}
    # Compression seldom adds to the size, and a classic TIFF ends at 4 GiB.
    with tifffile.TiffWriter(file, bigtiff=pixels.nbytes > 4e9) as writer:
        writer.write(pixels, **(common | options_for(tags) | options))
        if mask is not None and not (mask.all() if implied is None else (mask == implied).all()):
            writer.write(mask, photometric="mask", subfiletype=4, **common)
    return file.getvalue()
