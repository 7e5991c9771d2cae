"""Reading and writing TIFF, in any depth and with any number of bands."""

import io
import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, Any

import numpy as np
import tifffile
from numpy.typing import NDArray
from tifffile import EXTRASAMPLE, PHOTOMETRIC

from huetree.formats.color.depth import to_eight_bits
from huetree.formats.color.profiles import cmyk_to_srgb
from huetree.formats.decoder import Decoder
from huetree.formats.errors import ImageError
from huetree.formats.picture import UNITS_PER_INCH, Picture, Tags, contiguous, resolution, upright

JPEG_COMPRESSIONS = (tifffile.COMPRESSION.JPEG, tifffile.COMPRESSION.OJPEG)


class TiffDecoder(Decoder):
    def __init__(self, file: IO[bytes]) -> None:
        # The name keeps tifffile from asking an open file for its path.
        with unlogged():
            self.tiff = tifffile.TiffFile(file, name="image.tif")
            pages = [page.aspage() for page in self.tiff.pages]
        # The last page's link to the next must be empty.
        file.seek(self.tiff.pages.next_page_offset or 0)
        if not pages or any(file.read(self.tiff.tiff.offsetsize)):
            raise ValueError("a page is missing")
        # Thumbnails, the upper levels of a pyramid and masks are not pages.
        self.pages = [page for page in pages if not (page.is_reduced or page.is_mask)] or pages
        self.count = len(self.pages)

    def shape(self, page: int) -> tuple[int, int, int]:
        stored = self.pages[page]
        return stored.imagedepth * stored.imagelength, stored.imagewidth, stored.samplesperpixel

    def picture(self, page: int) -> Picture:
        stored = self.pages[page]
        ends = map(sum, zip(stored.dataoffsets, stored.databytecounts, strict=True))
        if max(ends) > self.tiff.filehandle.size:
            raise ValueError("the file ends early")
        if stored.imagedepth > 1:
            raise ImageError("a volume, not a picture: save one slice of it")
        if stored.dtype is not None and stored.dtype.kind == "c":
            raise ImageError("its values are complex: save their magnitude")
        planes = stored.asarray(squeeze=False)[:, 0]
        pixels = planes[0] if len(planes) == 1 else np.moveaxis(planes[..., 0], 0, -1)
        picture = _interpret(contiguous(pixels), stored)
        return upright(picture, stored.tags.valueof("Orientation"))


def encode_tiff(picture: Picture, colors: NDArray[np.uint8] | None = None) -> bytes:
    """A deflated TIFF. With opaque `colors`, the picture holds uint8 indices into them."""
    pixels, tags = picture.pixels, picture.tags
    options: dict[str, Any] = {"photometric": "minisblack"}
    if colors is not None:
        table = np.zeros((3, 256), np.uint16)
        table[:, : len(colors)] = colors.T.astype(np.uint16) * 257
        options = {"photometric": "palette", "colormap": table}
    elif picture.channels == 3 + picture.has_alpha:
        options = {"photometric": "rgb"}
    if picture.channels > 1:
        options["planarconfig"] = "contig"
    if picture.has_alpha:
        options["extrasamples"] = ["unassalpha"]
    if tags.dpi:
        options |= {"resolution": tags.dpi, "resolutionunit": "inch"}
    file = io.BytesIO()
    tifffile.imwrite(
        file, pixels, compression="zlib", iccprofile=tags.icc, metadata=None, **options
    )
    return file.getvalue()


@contextmanager
def unlogged() -> Iterator[None]:
    """Hold back tifffile's remarks on this thread alone. What matters becomes an error here."""
    mine, logger = threading.get_ident(), tifffile.logger()

    def is_from_elsewhere(record: logging.LogRecord) -> bool:
        return record.thread != mine

    logger.addFilter(is_from_elsewhere)
    try:
        yield
    finally:
        logger.removeFilter(is_from_elsewhere)


def _interpret(pixels: NDArray[Any], page: tifffile.TiffPage) -> Picture:
    """Turn stored `(H, W, C)` samples into grey, RGB or plain bands."""
    tags, kind = _tags_of(page), page.photometric
    extras = page.extrasamples
    has_alpha = len(extras) == 1 and extras[0] != EXTRASAMPLE.UNSPECIFIED
    # Old writers leave out the tag for RGBA.
    has_alpha |= kind == PHOTOMETRIC.RGB and pixels.shape[2] == 4 and not extras
    top = _top_value(pixels.dtype, page.bitspersample)
    white = top if pixels.dtype.kind == "u" and top < np.iinfo(pixels.dtype).max else None
    color = pixels[..., :-1] if has_alpha else pixels

    if has_alpha and EXTRASAMPLE.ASSOCALPHA in extras:
        straight = color * (top / np.where(pixels[..., -1:] > 0, pixels[..., -1:], top))
        color[...] = straight if pixels.dtype.kind == "f" else np.rint(straight).clip(0, top)
    if kind == PHOTOMETRIC.MINISWHITE:
        color[...] = ~color if pixels.dtype.kind in "bi" else top - color
    elif kind in (PHOTOMETRIC.PALETTE, PHOTOMETRIC.SEPARATED):
        if kind == PHOTOMETRIC.PALETTE:
            color = _palette_of(page)[color[..., 0].astype(np.uint16)]
        elif color.shape[2] == 4:
            color, tags = cmyk_to_srgb(to_eight_bits(color, white), tags), tags.without_color
        else:
            raise ImageError("its inks are not CMYK: save it as RGB")
        alpha = [to_eight_bits(pixels[..., -1:], white)] if has_alpha else []
        return Picture(np.dstack([color, *alpha]), tags)
    elif kind not in (PHOTOMETRIC.MINISBLACK, PHOTOMETRIC.RGB) and not (
        kind == PHOTOMETRIC.YCBCR and page.compression in JPEG_COMPRESSIONS
    ):
        raise ImageError(f"TIFF in {getattr(kind, 'name', kind)} is not supported: save it as RGB")
    pixels = pixels[..., 0] if pixels.shape[2] == 1 else pixels
    return Picture(pixels, tags, white, not has_alpha, _no_data_of(page))


def _no_data_of(page: tifffile.TiffPage) -> float | None:
    # tifffile's own `nodata` is 0 for the least float32, which is the commonest such value.
    try:
        return float(page.tags.valueof("GDAL_NODATA"))
    except (TypeError, ValueError):
        return None


def _top_value(dtype: np.dtype[Any], bits: int | tuple[int, ...]) -> int:
    if dtype.kind in "fb":
        return 1
    # tifffile widens unequal samples, such as 5-6-5, to the whole type.
    return int(2**bits - 1 if isinstance(bits, int) else np.iinfo(dtype).max)


def _palette_of(page: tifffile.TiffPage) -> NDArray[np.uint8]:
    table = np.asarray(page.colormap).T
    # Writers widen 8-bit entries by 256 or 257, or, against the specification, not at all.
    return (table >> 8 if table.max() > 255 else table).astype(np.uint8)


def _tags_of(page: tifffile.TiffPage) -> Tags:
    dpi = None
    if "XResolution" in page.tags and page.resolutionunit in UNITS_PER_INCH:
        factor = UNITS_PER_INCH[page.resolutionunit]
        dpi = resolution(*(dots * factor for dots in page.resolution))
    return Tags(page.iccprofile or None, dpi=dpi)
