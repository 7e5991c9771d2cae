"""Reading a pipe more than once, in bounded memory."""

import io
from typing import IO, Any

from huetree.core.file_bytes import Spooled, pieces_of
from huetree.formats.reading import FileSource, name_of, open_binary


class Copy(Spooled):
    """All that a stream held."""

    def __init__(self, file: IO[bytes], name: str) -> None:
        super().__init__(pieces_of(file), name)

    @classmethod
    def of(cls, source: FileSource) -> "Copy":
        with open_binary(source, rewind=False) as file:
            return cls(file, name_of(source))

    def __reduce__(self) -> tuple[Any, ...]:
        return Copy, (io.BytesIO(self[:]), self.name)
