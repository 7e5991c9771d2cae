"""Reading an image into an array."""

from typing import Any

from numpy.typing import NDArray

from huetree.formats.inputs import ImageSource, is_file, is_pil, load
from huetree.formats.reading import MAX_PIXELS


def read(
    source: ImageSource, *, page: int | None = None, max_pixels: int = MAX_PIXELS
) -> NDArray[Any]:
    """Return the upright pixels, `(H, W)` or `(H, W, C)`, in the file's own depth and values.

    A palette becomes its colours, and CMYK becomes sRGB. `page` picks a page of a TIFF or a frame
    of an animation, from 0. A file of more than `max_pixels` is refused before it is decoded.

    >>> import io
    >>> import huetree as ht
    >>> ht.read(io.BytesIO(b"P2 3 1 65535  0 300 65535"))
    array([[    0,   300, 65535]], dtype=uint16)
    """
    pixels = load(source, page=page, max_pixels=max_pixels, channel_axis="last").pixels
    # Pillow hands out read-only arrays.
    decoded = is_file(source) or is_pil(source)
    return pixels.copy() if decoded and not pixels.flags.writeable else pixels
