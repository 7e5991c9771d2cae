"""Reading PBM, PGM and PPM in their own values. Pillow would rescale them, and colour to 8 bits."""

import re
from typing import IO

import numpy as np
from PIL.PpmImagePlugin import PpmImageFile

from huetree.formats.codecs.pillow import PillowDecoder
from huetree.formats.picture import Picture

COMMENT = rb"#[^\r\n]*+"
HEADER = re.compile(rb"P([2356])(?:(?:\s|%b)++(\d++)){3}\s" % COMMENT)


class NetpbmDecoder(PillowDecoder):
    def __init__(self, file: IO[bytes]) -> None:
        super().__init__(PpmImageFile(file))
        self.file = file

    def picture(self, page: int) -> Picture:
        self.file.seek(0)
        data = self.file.read()
        header = HEADER.match(data)
        if header is None:
            return super().picture(page)
        kind, white = int(header[1]), int(header[2])
        shape = (self.image.height, self.image.width, *([3] if kind in (3, 6) else []))
        dtype = np.dtype(np.uint8 if white < 256 else np.uint16)
        count = int(np.prod(shape))
        if kind in (2, 3):
            values = np.array(re.sub(COMMENT, b"", data[header.end() :]).split()[:count], dtype)
        else:
            values = np.frombuffer(data, dtype.newbyteorder(">"), count, header.end()).astype(dtype)
        return Picture(values.reshape(shape), white=None if white in (255, 65535) else white)
