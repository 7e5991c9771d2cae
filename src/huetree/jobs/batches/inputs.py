"""The inputs of a batch: files, and what comes through a pipe."""

import io
import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, TypeAlias

from huetree.core.file_names import derived_name
from huetree.formats.atomic import PathLike
from huetree.formats.errors import ImageError
from huetree.formats.inputs import load_for_palette
from huetree.formats.picture import Picture
from huetree.formats.reading import (
    SIGNATURE_BYTES,
    SUFFIXES,
    FileSource,
    identify,
    identify_video,
    open_binary,
    open_image,
)
from huetree.jobs.batches.outcomes import working_on

if TYPE_CHECKING:
    from huetree.formats.video.streams import Copy

Paths: TypeAlias = PathLike | Iterable[PathLike]

STANDARD_STREAM = "-"
PIPED_NAME = "standard input"
ANIMATED_FORMATS = ("png", "gif", "webp", "avif", "netpbm")
# Where a format's name is not its usual extension.
EXTENSIONS = {"jpeg": "jpg", "netpbm": "pnm"}


class Input(NamedTuple):
    """A file to read, or the bytes of a pipe."""

    name: str
    # Its path below the folder that was named, or else its bare name.
    relative: Path
    in_folder: bool = False
    piped: bool = False
    # The bytes of a pipe, or of a file that has been sent to another machine.
    content: "bytes | Copy | None" = None
    # Why it cannot be read, if that is known. It fails in its turn, and the batch goes on.
    problem: str | None = None
    # Git ignores it, and it is only here to make a copy whole.
    ignored: bool = False

    def source(self) -> FileSource:
        """What to hand to a job. Each call starts at the first byte."""
        if self.problem:
            raise ImageError(f"{self.name}: {self.problem}")
        if self.content is None:
            return self.name
        if not isinstance(self.content, bytes):
            return self.content.open()
        file = io.BytesIO(self.content)
        file.name = self.name
        return file

    @contextmanager
    def opened_for_palette(self, max_pixels: int, page: int | None) -> Iterator[Picture | None]:
        """A still as `quantize` loads it, or None for an animation or a video."""
        with open_binary(self.source()) as binary, working_on(self.name):
            start = binary.read(SIGNATURE_BYTES)
            binary.seek(0)
            if page is None and identify_video(start):
                yield None
            elif page is None and identify(start) in ANIMATED_FORMATS:
                with open_image(binary, max_pixels, self.name) as file:
                    yield None if file.decoder.animated else load_for_palette(file.picture())
            else:
                yield load_for_palette(binary, page=page, max_pixels=max_pixels)

    def size(self) -> int:
        if self.content is None:
            return Path(self.name).stat().st_size
        return len(self.content) if isinstance(self.content, bytes) else self.content.size

    def origin(self) -> str:
        """The path whose permissions its results heed."""
        return origin_of(STANDARD_STREAM if self.piped and self.name == PIPED_NAME else self.name)

    def beside(self, ending: str, folder: str | None = None) -> str:
        """The derived output: `ending` in place of the extension. A pipe's is standard output."""
        if self.piped and folder is None:
            return STANDARD_STREAM
        name = derived_name(self.relative.stem, ending)
        return str(Path(folder or Path(self.name).parent, name))


def names_of(paths: Paths) -> list[str]:
    """One path or many, as a list."""
    each = [paths] if isinstance(paths, str | os.PathLike) else paths
    names = [os.fspath(path) for path in each]
    if "" in names:
        raise ValueError("a file name is empty")
    return names


def origin_of(name: str) -> str:
    """The path behind an input's name. Standard input may be a file too."""
    return "/dev/stdin" if name == STANDARD_STREAM else name


def is_pipe(name: str) -> bool:
    return name == STANDARD_STREAM or (os.path.exists(name) and Path(name).is_fifo())  # noqa: PTH110


def single_input(name: str) -> Input:
    """A file, a pipe, or `-` for standard input."""
    if not is_pipe(name):
        return Input(name, Path(Path(name).name))
    from huetree.formats.video.streams import Copy

    if name != STANDARD_STREAM:
        relative, content = Path(Path(name).name), Copy.of(name)
    elif sys.stdin.isatty():
        raise ValueError("- means standard input, but nothing is piped in")
    else:
        name, relative, content = PIPED_NAME, Path("input"), Copy(sys.stdin.buffer, PIPED_NAME)
    if not relative.suffix and (format := identify(content.read(0, SIGNATURE_BYTES))):
        relative = relative.with_suffix(f".{EXTENSIONS.get(format, format)}")
    return Input(name, relative, piped=True, content=content)


def is_image(path: Path, start: bytes | None = None, *, raw: bool = False) -> bool:
    """Whether a file's name or else its `start` is that of an image.

    A TIFF with a foreign extension is a camera's `raw` file or a map's side file, and counts only
    if asked. Netpbm's signature is no evidence, since any text may start with "P1 ", and nor are
    the few bytes of an icon's or a bare JPEG XL's.
    """
    if path.suffix.lower() in SUFFIXES:
        return True
    format = identify(signature_of(path) if start is None else start)
    return format not in (None, "netpbm", "ico", "jxl") and (
        format != "tiff" or raw or not path.suffix
    )


def signature_of(path: Path) -> bytes:
    """A file's first bytes, or none if it cannot be read."""
    try:
        with path.open("rb", buffering=0) as file:
            return file.read(SIGNATURE_BYTES)
    except OSError:
        return b""


def identity(name: PathLike) -> str:
    """The same text for every spelling of one path."""
    return STANDARD_STREAM if name == STANDARD_STREAM else os.path.normcase(os.path.realpath(name))
