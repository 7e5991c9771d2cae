"""Small generated images and files for the tests of formats and commands."""

import io
import struct

import imagecodecs
import numpy as np
from PIL import Image

from huetree.formats.png.chunks import HEADER, join_chunks, read_chunks


def noise(*shape, dtype=np.uint8, seed=0):
    return np.random.default_rng(seed).integers(0, np.iinfo(dtype).max, shape, dtype, True)


def scene(height=48, width=64, seed=0):
    """Smooth colours with a little grain, like a photo."""
    y, x = np.mgrid[:height, :width] / max(height, width)
    waves = [np.sin(5 * x + 2 * y + seed), np.cos(3 * y - x), np.sin(7 * x * y + 1)]
    grain = np.random.default_rng(seed).normal(0, 3, (height, width, 3))
    return (np.dstack(waves) * 100 + 128 + grain).clip(0, 255).astype(np.uint8)


def saved(image, format, **options):
    """The bytes that Pillow writes for an array or a PIL image."""
    file = io.BytesIO()
    (Image.fromarray(image) if isinstance(image, np.ndarray) else image).save(
        file, format, **options
    )
    return file.getvalue()


def shown(data, mode="RGBA"):
    """The pixels that Pillow reads from a file's bytes."""
    return np.asarray(Image.open(io.BytesIO(data)).convert(mode))


def chunks_of(data):
    return dict(read_chunks(io.BytesIO(data)))


def with_chunks(data, *extra):
    header, *rest = read_chunks(io.BytesIO(data))
    return join_chunks([header, *extra, *rest])


def png_header_only(width, height, *extra):
    """A PNG that claims a size and holds no pixels."""
    return join_chunks(
        [(b"IHDR", HEADER.pack(width, height, 8, 2, 0, 0, 0)), *extra, (b"IDAT", b"")]
    )


def adobe_rgb():
    return bytes(imagecodecs.cms_profile("adobergb"))


def linear_grey():
    return bytes(imagecodecs.cms_profile("gray", gamma=1.0))


def exif(orientation=1, located=False):
    tags = Image.Exif()
    tags[0x0112] = orientation
    if located:
        tags[0x010F] = "SecretCamera"
        tags.get_ifd(0x8825)[2] = (48.0, 51.0, 29.0)
    return tags.tobytes()


LINEAR_GAMMA = (b"gAMA", struct.pack(">I", 100_000))
