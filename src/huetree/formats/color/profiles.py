"""Converting to sRGB, from an ICC profile or from PNG's colour chunks."""

import io
import warnings
from collections.abc import Callable
from functools import lru_cache
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from huetree.core.threads import spans
from huetree.formats.color.depth import to_eight_bits
from huetree.formats.picture import Picture, Tags

# From `(N, 3)` colours, or `(N, 4)` inks, to `(N, 3)` sRGB.
Conversion: TypeAlias = Callable[[NDArray[np.uint8]], NDArray[np.uint8]]

PIXELS_PER_STEP = 1 << 17
# The many profiles called sRGB differ from each other by rounding.
SRGB_TOLERANCE = 1


def to_srgb(picture: Picture) -> Picture:
    """The same look as uint8 sRGB, with no colour tags. Pixels that mean sRGB are not copied."""
    pixels = to_eight_bits(picture.pixels, picture.white)
    plain = picture.tags.without_color
    convert = _conversion(picture.tags)
    if convert is None:
        return Picture(pixels, plain)
    out = pixels.copy().reshape(-1, picture.channels)
    if picture.channels < 3:
        greys = convert(np.arange(256, dtype=np.uint8).repeat(3).reshape(-1, 3))[:, 1]
        out[:, 0] = greys[out[:, 0]]
    else:
        for span in spans(len(out), PIXELS_PER_STEP):
            out[span, :3] = convert(out[span, :3])
    return Picture(out.reshape(pixels.shape), plain)


def means_srgb(tags: Tags) -> bool:
    """Whether values look the same without these tags."""
    return _conversion(tags) is None


def cmyk_to_srgb(inks: NDArray[np.uint8], tags: Tags) -> NDArray[np.uint8]:
    """Convert `(H, W, 4)` inks through their profile, or without one as ideal inks."""
    profiled = _through_profile(tags.icc) if tags.icc and tags.icc_space == b"CMYK" else None
    convert = profiled or _ideal_inks
    flat = inks.reshape(-1, 4)
    out = np.empty((len(flat), 3), np.uint8)
    for span in spans(len(flat), PIXELS_PER_STEP):
        out[span] = convert(flat[span])
    return out.reshape(*inks.shape[:2], 3)


def _ideal_inks(inks: NDArray[np.uint8]) -> NDArray[np.uint8]:
    light = 255 - inks.astype(np.uint16)
    return ((light[:, :3] * light[:, 3:] + 127) // 255).astype(np.uint8)


@lru_cache(maxsize=8)
def _conversion(tags: Tags) -> Conversion | None:
    """How to reach sRGB, or None if the values are there already."""
    chunks, convert = dict(tags.png_chunks), None
    # PNG's order of precedence: cICP, the profile, sRGB, then gAMA and cHRM.
    if tags.icc and b"cICP" not in chunks:
        convert = _through_profile(tags.icc)
    elif b"cICP" in chunks or (chunks and b"sRGB" not in chunks):
        from huetree.formats.color.primaries import conversion_of_chunks

        convert = conversion_of_chunks(chunks)
    if convert is None:
        return None
    steps = np.array([0, 4, 12, 32, 64, 128, 192, 255], np.uint8)
    probe = np.stack(np.meshgrid(steps, steps, steps), axis=-1).reshape(-1, 3)
    moved = np.abs(convert(probe).astype(int) - probe).max()
    return convert if moved > SRGB_TOLERANCE else None


def _through_profile(icc: bytes) -> Conversion | None:
    """None for a profile that cannot be used, which browsers ignore."""
    from PIL import Image, ImageCms

    mode = {b"GRAY": "L", b"CMYK": "CMYK"}.get(icc[16:20], "RGB")
    try:
        # Without its cache of one pixel, a transform can be shared by threads.
        transform = ImageCms.buildTransform(
            io.BytesIO(icc),
            ImageCms.createProfile("sRGB"),
            mode,
            "RGB",
            flags=ImageCms.Flags.NOCACHE,
        )
    except ImageCms.PyCMSError as error:
        warnings.warn(f"a colour profile is damaged ({error}), and is ignored", stacklevel=2)
        return None

    def convert(colors: NDArray[np.uint8]) -> NDArray[np.uint8]:
        row = Image.frombytes(mode, (colors.size // len(mode), 1), colors.tobytes())
        converted: NDArray[np.uint8] = np.asarray(transform.apply(row))[0]
        # A grey profile is a curve, which serves each channel alike.
        return converted[:, 1].reshape(colors.shape) if mode == "L" else converted

    return convert
