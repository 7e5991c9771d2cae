"""The smallest file that still looks right."""

from typing import IO

from huetree.core.checks import check_choice, check_integer, check_number, check_threads
from huetree.core.file_bytes import FileBytes, spooled
from huetree.core.progress import Progress, reporting
from huetree.formats.metadata.raw import is_raw
from huetree.formats.metadata.stripping import STRIPS, Strip
from huetree.formats.reading import (
    MAX_PIXELS,
    FileSource,
    name_of,
    open_binary,
    open_image,
)
from huetree.shrinking.shrunk import Shrunk
from huetree.shrinking.smallest import RAW_NOTE, left_alone, smallest_file

# Enough for the directories of a raw file, whose header an image decoder may refuse.
HEADER_BYTES = 1 << 18


def shrink(
    source: FileSource,
    *,
    quality: float = 80,
    strip: Strip = "location",
    max_pixels: int = MAX_PIXELS,
    threads: int | None = None,
    progress: Progress | None = None,
) -> Shrunk:
    """Return the smallest file found, in the same format, that looks as good as `quality`.

    That is a palette version, a lossless recompression or the original. Only 8-bit colour pictures
    of more than 256 colours may lose anything, so shrinking twice loses nothing more. The result
    is `bytes`, with an account in its attributes `how`, `colors`, `score`, `removed` and `note`.

    Args:
        source: a path or a binary file.
        quality: the least SSIMULACRA2 score to accept. 100 is lossless.
        strip: "location" removes the location and what identifies the camera, "all" removes all
            metadata that does not shape the picture, and "none" keeps everything.
        max_pixels: a larger image is refused from its header.
        threads: how many to use, by default one a core. The result is the same for any number.
        progress: is called with the share that is done, and cancels by raising.

    >>> import io
    >>> from PIL import Image
    >>> file = io.BytesIO()
    >>> Image.radial_gradient("L").save(file, "png", compress_level=1)
    >>> small = shrink(io.BytesIO(file.getvalue()))
    >>> small.how, len(small) < len(file.getvalue())
    ('lossless', True)
    """
    with reporting(progress):
        file, account = shrink_to_file(
            source, quality=quality, strip=strip, max_pixels=max_pixels, threads=threads
        )
    with file:
        return Shrunk(file.read(), **vars(account))


def shrink_to_file(
    source: FileSource, *, quality: float, strip: Strip, max_pixels: int, threads: int | None
) -> tuple[IO[bytes], Shrunk]:
    """`shrink` in bounded memory: a temporary file, and the account in a `Shrunk` of no bytes."""
    quality, threads = check_number("quality", quality, 0, 100), check_threads(threads)
    strip = check_choice("strip", strip, STRIPS)
    max_pixels = check_integer("max_pixels", max_pixels, 1)
    with open_binary(source) as binary:
        data, name = FileBytes(binary), name_of(source)
        if is_raw(data[:HEADER_BYTES], name):
            return spooled(data.pieces()), left_alone(b"", RAW_NOTE, strip)
        binary.seek(0)
        with open_image(binary, max_pixels, name) as file:
            file.check_size("shrink")
            smallest, account = smallest_file(file, data, quality, strip, threads)
        return spooled(smallest.pieces()), account
