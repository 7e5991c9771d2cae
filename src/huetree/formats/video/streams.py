"""Reading a pipe more than once, in bounded memory."""

import io
import threading
import weakref
from functools import partial
from typing import IO, Any

from huetree.formats.animation_writing import spooled
from huetree.formats.reading import FileSource, name_of, open_binary

PIECE_BYTES = 1 << 20


class Copy:
    """All that a stream held. A long one is in a temporary file, which has no name."""

    def __init__(self, file: IO[bytes], name: str) -> None:
        self._file, self._lock = (
            spooled(iter(partial(file.read, PIECE_BYTES), b"")),
            threading.Lock(),
        )
        self.name, self.size = name, self._file.seek(0, io.SEEK_END)
        weakref.finalize(self, self._file.close)

    @classmethod
    def of(cls, source: FileSource) -> "Copy":
        with open_binary(source, rewind=False) as file:
            return cls(file, name_of(source))

    def open(self) -> IO[bytes]:
        """A file with a position of its own, at the start."""
        return io.BufferedReader(_Cursor(self))

    def read(self, position: int, length: int) -> bytes:
        with self._lock:
            self._file.seek(position)
            return self._file.read(length)

    def __reduce__(self) -> tuple[Any, ...]:
        return Copy, (io.BytesIO(self.read(0, self.size)), self.name)


class _Cursor(io.RawIOBase):
    def __init__(self, copy: Copy) -> None:
        self.copy, self.name, self.position = copy, copy.name, 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET, /) -> int:
        self.position = (0, self.position, self.copy.size)[whence] + offset
        return self.position

    def readinto(self, buffer: Any, /) -> int:
        data = self.copy.read(self.position, len(buffer))
        buffer[: len(data)] = data
        self.position += len(data)
        return len(data)
