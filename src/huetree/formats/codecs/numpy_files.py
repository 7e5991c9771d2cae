"""NumPy's `.npy` and `.npz` files, read without pickle and without trusting their sizes."""

import io
import json
import math
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

# A header may hold a colour profile, and the largest real ones have a few megabytes.
MAX_HEADER_BYTES = 1 << 26
# zipfile inflates these a piece at a time. It does not limit what bzip2 and LZMA give.
COMPRESSIONS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
# Deflate can do no better.
MAX_DEFLATE_RATIO = 1032


def encode_archive(header: dict[str, Any], arrays: dict[str, NDArray[Any]]) -> bytes:
    """A `.npz` file of a JSON header and plain arrays. The same contents give the same bytes."""
    members = {"header": np.frombuffer(json.dumps(header).encode(), np.uint8)}
    members |= {name: np.ascontiguousarray(array) for name, array in arrays.items()}
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        for name, array in members.items():
            with archive.open(zipfile.ZipInfo(f"{name}.npy"), "w", force_zip64=True) as member:
                np.lib.format.write_array(member, array, (1, 0), allow_pickle=False)
    return file.getvalue()


def checksum(array: NDArray[Any]) -> int:
    """Of the values alone, so that it outlasts recompression and shows an edit."""
    return zlib.crc32(np.ascontiguousarray(array, array.dtype.newbyteorder("<")).ravel().data)


class Archive:
    """What `encode_archive` wrote, compressed since or not. Anything amiss raises `ValueError`.

    An array is only read within a size that the caller expects. Zip's checksums show damage.
    """

    def __init__(self, file: IO[bytes]) -> None:
        self._size = file.seek(0, io.SEEK_END)
        # Of each array that has been read.
        self.checksums: dict[str, int] = {}
        with as_damage():
            self._zip = zipfile.ZipFile(file)
            if "header" not in self:
                raise ValueError("it was not written by huetree")
            self.header: dict[str, Any] = json.loads(
                self.read("header", MAX_HEADER_BYTES).tobytes()
            )
        if not isinstance(self.header, dict):
            raise ValueError("its header is not a JSON object")

    def __contains__(self, name: str) -> bool:
        return f"{name}.npy" in self._zip.namelist()

    def shape(self, name: str) -> tuple[int, ...]:
        if name not in self:
            raise ValueError(f"it lacks its {name}")
        entry = self._zip.getinfo(f"{name}.npy")
        if entry.compress_type not in COMPRESSIONS:
            raise ValueError("it is compressed by another method than deflate")
        if entry.file_size > self._size * (MAX_DEFLATE_RATIO if entry.compress_type else 1):
            raise ValueError("it claims more bytes than it has")
        with as_damage(), self._zip.open(entry) as member:
            return npy_shape(member, entry.file_size)

    def read(self, name: str, most_values: int) -> NDArray[Any]:
        if math.prod(self.shape(name)) > most_values:
            raise ValueError(f"its {name} array is too large")
        with as_damage(), self._zip.open(f"{name}.npy") as member:
            array = np.lib.format.read_array(member, allow_pickle=False)
        self.checksums[name] = checksum(array)
        return np.asarray(array, array.dtype.newbyteorder("="), order="C")


def npy_shape(file: IO[bytes], size: int) -> tuple[int, ...]:
    """The shape of the numbers in a `.npy` file of `size` bytes, from its header alone."""
    with as_damage():
        if np.lib.format.read_magic(file) != (1, 0):
            # Later versions serve only for records of many fields.
            raise ValueError("an array is in an unknown layout")
        try:
            shape, _, dtype = np.lib.format.read_array_header_1_0(file)
        except ValueError:
            raise ValueError("an array's header is damaged or cut short") from None
    if dtype.kind not in "buif":
        raise ValueError("an array does not hold numbers")
    if math.prod(shape) * dtype.itemsize != size - file.tell() or min(shape, default=0) < 0:
        raise ValueError("an array is not as long as it claims")
    return tuple(shape)


@contextmanager
def as_damage() -> Iterator[None]:
    """Readers of other libraries have many ways to fail on bad bytes."""
    try:
        yield
    except (ValueError, MemoryError, ImportError):
        raise
    except Exception as error:
        raise ValueError(f"it is damaged or cut short ({error})") from error
