"""The bytes of a file of any length, of which only what is asked for comes into memory."""

import copy
import io
import threading
import weakref
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import chain, pairwise
from typing import IO, Any

PIECE_BYTES = 1 << 20
BYTES_IN_MEMORY = 1 << 23


class FileBytes:
    """A seekable file, which is sliced like `bytes`. Threads may share it."""

    def __init__(self, file: IO[bytes], name: str | None = None) -> None:
        self._file, self._lock, self._start = file, threading.Lock(), 0
        self._whole: FileBytes | None = None
        self.name, self.size = name, file.seek(0, io.SEEK_END)

    def __len__(self) -> int:
        return self.size

    def __getitem__(self, span: slice) -> bytes:
        start, stop, _ = span.indices(self.size)
        with self._lock:
            self._file.seek(self._start + start)
            return self._file.read(max(stop - start, 0))

    def __contains__(self, mark: bytes) -> bool:
        """Whether it holds a `mark`, which is shorter than a piece."""
        pairs = pairwise(chain([b""], self.pieces()))
        return any(mark in before[-len(mark) :] + piece for before, piece in pairs)

    def read(self, position: int, length: int) -> bytes:
        return self[position : position + length]

    def startswith(self, prefix: bytes, position: int = 0) -> bool:
        return self.read(position, len(prefix)) == prefix

    def equals(self, other: "FileBytes") -> bool:
        return len(self) == len(other) and all(map(bytes.__eq__, self.pieces(), other.pieces()))

    def part(self, start: int, stop: int) -> "FileBytes":
        """A slice that is not read yet."""
        start, stop, _ = slice(start, stop).indices(self.size)
        part = copy.copy(self)
        part._start, part.size = self._start + start, max(stop - start, 0)
        part._whole = self  # A temporary file lives as long as the whole.
        return part

    def pieces(self) -> Iterator[bytes]:
        return (self.read(start, PIECE_BYTES) for start in range(0, self.size, PIECE_BYTES))

    def open(self) -> IO[bytes]:
        """A file with a position of its own, at the start."""
        return io.BufferedReader(_Cursor(self))


class Spooled(FileBytes):
    """Pieces in a temporary file, which has no name and goes with this object."""

    def __init__(self, pieces: Iterable[bytes], name: str | None = None) -> None:
        file = spooled(pieces)
        super().__init__(file, name)
        weakref.finalize(self, file.close)


def spooled(pieces: Iterable[bytes]) -> IO[bytes]:
    """A file of the pieces, at its start. It moves from memory to disk as it grows."""
    from tempfile import SpooledTemporaryFile

    file = SpooledTemporaryFile(BYTES_IN_MEMORY)  # noqa: SIM115
    try:
        for piece in pieces:
            file.write(piece)
    except BaseException:
        file.close()
        raise
    file.seek(0)
    return file


def pieces_of(file: IO[bytes]) -> Iterator[bytes]:
    """The rest of a file."""
    return iter(partial(file.read, PIECE_BYTES), b"")


class _Cursor(io.RawIOBase):
    def __init__(self, data: FileBytes) -> None:
        self.data, self.name, self.position = data, data.name, 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET, /) -> int:
        self.position = (0, self.position, len(self.data))[whence] + offset
        return self.position

    def readinto(self, buffer: Any, /) -> int:
        piece = self.data.read(self.position, len(buffer))
        buffer[: len(piece)] = piece
        self.position += len(piece)
        return len(piece)
