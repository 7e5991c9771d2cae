"""A growing list of arrays, of which only the first few stay in memory."""

import threading
import weakref
from typing import IO, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

BYTES_IN_MEMORY = 1 << 25


class _Stored(NamedTuple):
    offset: int
    length: int
    dtype: np.dtype[Any]
    shape: tuple[int, ...]


class Spool:
    """The rest are compressed into a temporary file, which has no name and goes with the spool."""

    def __init__(self) -> None:
        self._items: list[NDArray[Any] | _Stored] = []
        self._bytes = 0
        self._file: IO[bytes] | None = None
        self._lock = threading.Lock()

    def append(self, array: NDArray[Any]) -> int:
        """Keep a copy, and return its number."""
        self._bytes += array.nbytes
        self._items.append(array.copy() if self._bytes <= BYTES_IN_MEMORY else self._store(array))
        return len(self._items) - 1

    def __getitem__(self, number: int) -> NDArray[Any]:
        item = self._items[number]
        if not isinstance(item, _Stored):
            return item
        from imagecodecs import zstd_decode

        assert self._file
        with self._lock:
            self._file.seek(item.offset)
            data = self._file.read(item.length)
        return np.frombuffer(zstd_decode(data), item.dtype).reshape(item.shape)

    def _store(self, array: NDArray[Any]) -> _Stored:
        from tempfile import TemporaryFile

        from imagecodecs import zstd_encode

        if self._file is None:
            self._file = TemporaryFile()  # noqa: SIM115
            weakref.finalize(self, self._file.close)
        data = zstd_encode(array.tobytes(), level=1)
        with self._lock:
            offset = self._file.seek(0, 2)
            self._file.write(data)
        return _Stored(offset, len(data), array.dtype, array.shape)
