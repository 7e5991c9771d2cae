"""Reading PBM, PGM and PPM in their own values. Pillow would rescale them, and colour to 8 bits."""

import io
import math
import re
from collections.abc import Iterator
from typing import IO, Any

import numpy as np
from PIL.PpmImagePlugin import PpmImageFile

from huetree.formats.codecs.pillow import PillowDecoder
from huetree.formats.decoder import DEFAULT_DURATION
from huetree.formats.picture import Picture
from huetree.formats.reading import MAX_FRAMES

COMMENT = rb"#[^\r\n]*+"
HEADER = re.compile(rb"P([2356])%b\s" % (rb"(?:\s|%b)++(\d++)" % COMMENT * 3))
# A header of a later image is sought in so many bytes.
HEADER_BYTES = 1024


class NetpbmDecoder(PillowDecoder):
    """Several binary images in a row, as FFmpeg pipes them, are the frames of an animation."""

    is_timed = False

    def __init__(self, file: IO[bytes]) -> None:
        super().__init__(PpmImageFile(file))
        self.file, self.starts = file, [0]
        while len(self.starts) <= MAX_FRAMES and (following := self._following()):
            self.starts.append(following)
        self.count, self.animated = len(self.starts), len(self.starts) > 1

    def shape(self, page: int) -> tuple[int, int, int]:
        return super().shape(0)

    def frames(self) -> Iterator[tuple[Picture, float]]:
        return ((self.picture(page), DEFAULT_DURATION) for page in range(self.count))

    def picture(self, page: int) -> Picture:
        start, *later = self.starts[page : page + 2]
        self.file.seek(start)
        data = self.file.read(later[0] - start if later else -1)
        header = HEADER.match(data)
        if header is None:
            if page:
                raise ValueError(f"frame {page} has no whole header")
            return super().picture(page)
        shape, dtype = _layout(header)
        count, white = math.prod(shape), int(header[4])
        if header[1] in b"23":
            values = np.array(re.sub(COMMENT, b"", data[header.end() :]).split()[:count], dtype)
        else:
            values = np.frombuffer(data, dtype.newbyteorder(">"), count, header.end()).astype(dtype)
        return Picture(values.reshape(shape), white=None if white in (255, 65535) else white)

    def _following(self) -> int | None:
        """Where an image starts after the last one found."""
        self.file.seek(self.starts[-1])
        header = HEADER.match(self.file.read(HEADER_BYTES))
        if header is None or header[1] in b"23":
            return None
        shape, dtype = _layout(header)
        end = self.starts[-1] + header.end() + math.prod(shape) * dtype.itemsize
        self.file.seek(min(end, self.file.seek(0, io.SEEK_END)))
        magic = re.match(rb"\s*(P[56])", self.file.read(HEADER_BYTES))
        return magic and end + magic.start(1)


def _layout(header: re.Match[bytes]) -> tuple[tuple[int, ...], np.dtype[Any]]:
    kind, width, height, white = map(int, header.groups())
    shape = (height, width, *([3] if kind in (3, 6) else []))
    return shape, np.dtype(np.uint8 if white < 256 else np.uint16)
