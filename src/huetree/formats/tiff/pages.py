"""Reading TIFF, in any depth and with any number of bands."""

import math
from dataclasses import replace
from typing import IO, Any

import numpy as np
import tifffile
from numpy.typing import NDArray
from tifffile import EXTRASAMPLE, PHOTOMETRIC

from huetree.formats.color.depth import to_eight_bits
from huetree.formats.color.profiles import cmyk_to_srgb
from huetree.formats.decoder import Decoder
from huetree.formats.errors import ImageError
from huetree.formats.masks import as_sample, has_data
from huetree.formats.picture import GEO_TYPES, Picture, contiguous, upright
from huetree.formats.tiff.fields import stack_of, tags_of
from huetree.formats.tiff.segments import decode_strictly, unlogged

JPEG_COMPRESSIONS = (tifffile.COMPRESSION.JPEG, tifffile.COMPRESSION.OJPEG)
VOLUME = "a volume, which only `ht.segment` and `ht.cluster` take: save one slice of it"
# A tile may overhang a small image, but a damaged size must not reserve gigabytes.
MAX_SPARE_TILE_PIXELS = 1 << 26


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
        for page in pages:
            sizes = page.imagedepth, page.imagelength, page.imagewidth, page.samplesperpixel
            if not all(isinstance(size, int) and size >= 0 for size in sizes):
                raise ValueError("its size is not a whole number")
        self.stored = pages
        # Thumbnails, the upper levels of a pyramid and masks are not pages.
        self.pages = [page for page in pages if not (page.is_reduced or page.is_mask)] or pages
        self.count = len(self.pages)
        self.is_map = any(code in self.pages[0].tags for code in GEO_TYPES)
        planes, channels = stack_of(self.pages[0])
        # ImageJ gives a large stack only one header.
        self.is_volume = self.count == 1 and (
            planes > self.pages[0].samplesperpixel or self.pages[0].imagedepth > 1
        )
        layouts = {(page.shape, page.dtype) for page in self.pages}
        is_grey = all(
            page.photometric == PHOTOMETRIC.MINISBLACK and page.ndim == 2 for page in self.pages
        )
        # Microscopes save each channel as a page.
        self.pages_are_bands = channels == self.count > 1 and len(layouts) == 1 and is_grey

    def shape(self, page: int) -> tuple[int, int, int]:
        stored = self.pages[page]
        return stored.imagedepth * stored.imagelength, stored.imagewidth, stored.samplesperpixel

    def picture(self, page: int) -> Picture:
        stored = self.pages[page]
        if self.is_volume or stored.imagedepth > 1:
            raise ImageError(VOLUME)
        if stored.dtype is not None and stored.dtype.kind == "c":
            raise ImageError("its values are complex: save their magnitude")
        with unlogged():
            tags = tags_of(stored)
            samples = self._samples(stored, tags.no_data)
            # As in GDAL, a mask overrules the no-data value.
            mask = self._mask_of(stored)
            mask = has_data(samples, tags.no_data) if mask is None else mask
            picture = _interpret(Picture(samples, tags, mask=mask), stored)
        # A map is placed by the rows as they are stored.
        return picture if tags.geo else upright(picture, stored.tags.valueof("Orientation"))

    def _samples(self, page: tifffile.TiffPage, no_data: float | None = None) -> NDArray[Any]:
        """`(H, W, C)` as stored. Tiles that a sparse file leaves out hold `no_data`, or 0."""
        ends = map(sum, zip(page.dataoffsets, page.databytecounts, strict=True))
        if max(ends) > self.tiff.filehandle.size:
            raise ValueError("the file ends early")
        tile = page.tiledepth * page.tilelength * page.tilewidth
        if tile > page.imagelength * page.imagewidth + MAX_SPARE_TILE_PIXELS:
            raise ValueError("its tiles are far larger than the image")
        if not page.is_contiguous and len(page.dataoffsets) < math.prod(page.chunked):
            raise ValueError("some strips or tiles are missing")
        if page.dtype is not None:
            page.nodata = as_sample(no_data, page.dtype) or 0
        decode_strictly(page)
        planes = page.asarray(squeeze=False)[:, 0]
        return contiguous(planes[0] if len(planes) == 1 else np.moveaxis(planes[..., 0], 0, -1))

    def _mask_of(self, page: tifffile.TiffPage) -> NDArray[np.bool_] | None:
        """The internal mask: a page of that kind and the same size, before the next picture."""
        for other in self.stored[self.stored.index(page) + 1 :]:
            if other in self.pages:
                break
            same_size = (other.imagelength, other.imagewidth) == (page.imagelength, page.imagewidth)
            fits = other.imagedepth == 1 and other.samplesperpixel in (1, page.samplesperpixel)
            if other.is_mask and same_size and fits:
                return np.asarray(self._samples(other).any(axis=2))
        return None


def _interpret(stored: Picture, page: tifffile.TiffPage) -> Picture:
    """Turn stored `(H, W, C)` samples into grey, RGB or plain bands."""
    pixels, tags, kind = stored.pixels, stored.tags, page.photometric
    kind = PHOTOMETRIC.PALETTE if _has_late_table(page) else kind
    alpha = _alpha_of(page)
    top = _top_value(pixels.dtype, page.bitspersample)
    white = top if pixels.dtype.kind == "u" and top < np.iinfo(pixels.dtype).max else None
    color = pixels[..., :alpha]
    opacity = [] if alpha is None else [pixels[..., alpha : alpha + 1]]

    if opacity and EXTRASAMPLE.ASSOCALPHA in page.extrasamples:
        straight = color * (top / np.where(opacity[0] > 0, opacity[0], top))
        color[...] = straight if pixels.dtype.kind == "f" else np.rint(straight).clip(0, top)
    if kind == PHOTOMETRIC.MINISWHITE:
        color[...] = ~color if pixels.dtype.kind in "bi" else top - color
    elif kind in (PHOTOMETRIC.PALETTE, PHOTOMETRIC.SEPARATED):
        if kind == PHOTOMETRIC.PALETTE:
            color = _palette_of(page)[color[..., 0].astype(np.uint16)]
        elif pixels.shape[2] - len(page.extrasamples) == 4:
            color = cmyk_to_srgb(to_eight_bits(color[..., :4], white), tags)
            tags = tags.without_color
        else:
            raise ImageError("its inks are not CMYK: save it as RGB")
        pixels = np.dstack([color, *(to_eight_bits(band, white) for band in opacity)])
        return Picture(pixels, replace(tags, band_items=None), mask=stored.mask)
    elif kind not in (PHOTOMETRIC.MINISBLACK, PHOTOMETRIC.RGB) and not (
        kind == PHOTOMETRIC.YCBCR and page.compression in JPEG_COMPRESSIONS
    ):
        raise ImageError(f"TIFF in {getattr(kind, 'name', kind)} is not supported: save it as RGB")
    is_rgb = kind in (PHOTOMETRIC.RGB, PHOTOMETRIC.YCBCR) and pixels.shape[2] >= 3
    pixels = pixels[..., 0] if pixels.shape[2] == 1 else pixels
    return Picture(pixels, tags, white, alpha is None, stored.mask, alpha, is_rgb)


def _has_late_table(page: tifffile.TiffPage) -> bool:
    """GDAL leaves a band marked as grey if it gets its colours after its values."""
    is_grey = (page.photometric, page.samplesperpixel) == (PHOTOMETRIC.MINISBLACK, 1)
    # ImageJ stores a display's lookup table there.
    if not is_grey or page.colormap is None or page.is_imagej:
        return False
    return bool(page.colormap.shape == (3, 2**page.bitspersample))


def _alpha_of(page: tifffile.TiffPage) -> int | None:
    """The first sample that is marked as alpha."""
    extras, samples = page.extrasamples, page.samplesperpixel
    if page.photometric == PHOTOMETRIC.RGB and samples == 4 and not extras:
        return 3  # Old writers leave out the tag for RGBA.
    marks = enumerate(extras, samples - len(extras))
    return next((at for at, mark in marks if at > 0 and mark != EXTRASAMPLE.UNSPECIFIED), None)


def _top_value(dtype: np.dtype[Any], bits: int | tuple[int, ...]) -> int:
    if dtype.kind in "fb":
        return 1
    # tifffile widens unequal samples, such as 5-6-5, to the whole type.
    return int(2**bits - 1 if isinstance(bits, int) else np.iinfo(dtype).max)


def _palette_of(page: tifffile.TiffPage) -> NDArray[np.uint8]:
    table = np.asarray(page.colormap).T
    # Writers widen 8-bit entries by 256 or 257, or, against the specification, not at all.
    return (table >> 8 if table.max() > 255 else table).astype(np.uint8)
