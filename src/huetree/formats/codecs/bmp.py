"""Reading BMP. Pillow reads indices and 24-bit pixels, but misreads some tables and bit masks."""

import io
import struct
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray
from PIL.BmpImagePlugin import BmpImageFile

from huetree.core.arrays import look_up
from huetree.formats.decoder import ONLY_THE_FIRST, Decoder
from huetree.formats.picture import Picture, Tags, resolution
from huetree.formats.png.chunks import METRES_PER_INCH

FILE_HEADER_BYTES = 14
# The sizes of the header that follows: OS/2's first, the first with an alpha mask, and version 5.
CORE_HEADER, ALPHA_HEADER, PROFILE_HEADER = 12, 56, 124
# Where in the file the masks, the kind of colour space and the place of the profile stand.
MASKS_AT, COLOR_SPACE_AT, PROFILE_AT = 54, 70, 126
EMBEDDED_PROFILE = b"DEBM"
UNCOMPRESSED, BIT_FIELDS, ALPHA_BIT_FIELDS = 0, 3, 6
DEFAULT_MASKS = {16: (0x7C00, 0x3E0, 0x1F), 32: (0xFF0000, 0xFF00, 0xFF)}


class BmpDecoder(Decoder):
    def __init__(self, file: IO[bytes]) -> None:
        self.file = file
        start = file.read(MASKS_AT)
        self.offset, self.header_bytes = struct.unpack_from("<II", start, 10)
        if self.header_bytes == CORE_HEADER:
            fields = *struct.unpack_from("<HH2xH", start, 18), UNCOMPRESSED, 0, 0, 0
        else:
            fields = struct.unpack_from("<Ii2xHI4xiiI", start, 18)
        # A negative height means that rows run from the top.
        self.width, self.height, self.bits, self.compression, across, down, self.entries = fields
        self.dpi = resolution(across * METRES_PER_INCH, down * METRES_PER_INCH)

    def shape(self, page: int) -> tuple[int, int, int]:
        return abs(self.height), self.width, 4

    def picture(self, page: int) -> Picture:
        data = self._data()
        # The next file of a stream has the same signature and length.
        if data.startswith(data[:6], max(int.from_bytes(data[2:6], "little"), self.offset, 1)):
            self.note(ONLY_THE_FIRST)
        if self.bits <= 8:
            pixels = self._colors_of(*self._indices_and_table(data))
        elif self.bits in DEFAULT_MASKS:
            pixels = self._masked_pixels(data)
        else:
            pixels = np.asarray(BmpImageFile(io.BytesIO(data)))
        return Picture(pixels, Tags(self._profile(data), dpi=self.dpi))

    def used_palette(self) -> NDArray[np.uint8] | None:
        if self.bits > 8:
            return None
        indices, table = self._indices_and_table(self._data())
        return np.insert(table.take(np.unique(indices), axis=0, mode="clip"), 3, 255, axis=1)

    def _data(self) -> bytes:
        self.file.seek(0)
        return self.file.read()

    def _profile(self, data: bytes) -> bytes | None:
        if self.header_bytes < PROFILE_HEADER or not data.startswith(
            EMBEDDED_PROFILE, COLOR_SPACE_AT
        ):
            return None
        offset, length = struct.unpack_from("<II", data, PROFILE_AT)
        return data[FILE_HEADER_BYTES + offset :][:length] or None

    def _indices_and_table(self, data: bytes) -> tuple[NDArray[np.uint8], NDArray[np.uint8]]:
        start = FILE_HEADER_BYTES + self.header_bytes
        size, count = 3 if self.header_bytes == CORE_HEADER else 4, self.entries or 1 << self.bits
        table = np.frombuffer(
            data[start : start + size * count].ljust(size * count, b"\0"), np.uint8
        )
        # Pillow drops a grey table and then misreads the indices, so it is shown a coloured one.
        coloured = b"".join([data[:start], b"\1\2\3", data[start + 3 :]])
        return np.asarray(BmpImageFile(io.BytesIO(coloured))), table.reshape(-1, size)[:, 2::-1]

    def _colors_of(self, indices: NDArray[np.uint8], table: NDArray[np.uint8]) -> NDArray[Any]:
        if self.bits == 1 and table.tolist() == [[0] * 3, [255] * 3]:
            return indices.astype(bool)
        if (table == np.arange(len(table))[:, None]).all():
            return indices
        # Browsers show an index beyond the table as black.
        return look_up(np.vstack([table, np.zeros((1, 3), np.uint8)]), indices)

    def _masked_pixels(self, data: bytes) -> NDArray[Any]:
        if self.compression not in (UNCOMPRESSED, BIT_FIELDS, ALPHA_BIT_FIELDS):
            raise ValueError(f"compression {self.compression} with {self.bits} bits a pixel")
        *masks, alpha = struct.unpack_from("<4I", data.ljust(COLOR_SPACE_AT, b"\0"), MASKS_AT)
        if self.compression == UNCOMPRESSED or not any(masks):
            masks = list(DEFAULT_MASKS[self.bits])
        height, row_bytes = abs(self.height), -(-self.width * self.bits // 32) * 4
        if self.offset + height * row_bytes > len(data):
            raise ValueError("the file ends early")
        words = np.frombuffer(data, np.uint8, height * row_bytes, self.offset).view(
            f"<u{self.bits // 8}"
        )
        words = words.reshape(height, -1)[:: -1 if self.height > 0 else 1, : self.width]
        has_mask = self.header_bytes >= ALPHA_HEADER or self.compression == ALPHA_BIT_FIELDS
        alpha &= (1 << self.bits) - 1 if has_mask else 0
        if alpha:
            masks.append(alpha)
        dtype = np.uint8 if max(mask.bit_count() for mask in masks) <= 8 else np.uint16
        return np.dstack([_channel(words, mask, dtype) for mask in masks])


def _channel(words: NDArray[Any], mask: int, dtype: type[np.integer[Any]]) -> NDArray[Any]:
    """The bits under a mask, scaled to fill `dtype`."""
    bits = min(mask.bit_count(), 16)
    values: NDArray[Any] = (words & mask) >> mask.bit_length() - bits
    if bits == np.iinfo(dtype).bits:
        return values.astype(dtype)
    return look_up(np.rint(np.linspace(0, np.iinfo(dtype).max, 1 << bits)).astype(dtype), values)
