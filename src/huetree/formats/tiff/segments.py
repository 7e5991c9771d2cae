"""Having tifffile decode strips and tiles as GDAL does, and refuse those that it would pad."""

import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import imagecodecs
import numpy as np
import tifffile
from tifffile import COMPRESSION, PHOTOMETRIC, PLANARCONFIG

_held = threading.local()


def _is_let_through(record: logging.LogRecord) -> bool:
    if (records := getattr(_held, "records", None)) is not None:
        records.append(record)
    return records is None


tifffile.logger().addFilter(_is_let_through)


@contextmanager
def unlogged() -> Iterator[list[logging.LogRecord]]:
    """Hold back tifffile's remarks on this thread alone, and collect them."""
    outer, _held.records = getattr(_held, "records", None), []
    try:
        yield _held.records
    finally:
        _held.records = outer


def decode_strictly(page: tifffile.TiffPage) -> None:
    """Replace the function that tifffile calls for each segment of a page, on any thread."""
    decode = _decoder_of(page)
    has_gaps = page.compression == COMPRESSION.LERC and np.issubdtype(page.dtype, np.floating)

    def strictly(data: bytes | None, *place: Any, **options: Any) -> tuple[Any, ...]:
        with unlogged() as remarks:
            segment, *rest = decode(data, *place, **options)
        # At this level, tifffile says that the pixels may be wrong.
        if any(remark.levelno >= logging.ERROR for remark in remarks):
            raise ValueError("a strip or a tile has too few pixels")
        # LERC keeps where NaN was as a mask, which tifffile drops.
        valid = imagecodecs.lerc_decode(data, masks=True)[1] if has_gaps and data else None
        if valid is not None:
            segment = np.where(valid[: segment.shape[1], : segment.shape[2], None], segment, np.nan)
        return segment, *rest

    page.decode = strictly


def _decoder_of(page: tifffile.TiffPage) -> Any:
    """tifffile's own, made from fields with which libjpeg converts no plain band."""
    stated = page.photometric, page.extrasamples
    is_plain = page.photometric in (PHOTOMETRIC.MINISBLACK, PHOTOMETRIC.RGB)
    if page.compression == COMPRESSION.JPEG and is_plain:
        if page.planarconfig == PLANARCONFIG.SEPARATE:
            page.photometric = PHOTOMETRIC.MINISBLACK
        elif page.samplesperpixel == 3:
            page.photometric, page.extrasamples = PHOTOMETRIC.RGB, ()
    try:
        return page.decode
    finally:
        page.photometric, page.extrasamples = stated
