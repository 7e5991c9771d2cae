"""Finding the files of a batch: by name, on standard input, or in folders."""

import io
import os
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, TypeAlias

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
from huetree.jobs.batches.outcomes import Outcome, working_on

if TYPE_CHECKING:
    from huetree.formats.video.streams import Copy

Paths: TypeAlias = PathLike | Iterable[PathLike]

STANDARD_STREAM = "-"
# A web server needs these, hidden though they are.
PUBLISHED = (".well-known", ".htaccess", ".nojekyll")
PIPED_NAME = "standard input"
HIDDEN = "hidden"
NO_IMAGES = "the folder holds no images"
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
        stem = self.relative.stem
        # Android knows a nine-patch by the end of its name, and so does `shrink`.
        if stem.endswith(".9") and ending.lower().endswith(".png"):
            stem, ending = stem[:-2], f"{ending[:-4]}.9{ending[-4:]}"
        return str(Path(folder or Path(self.name).parent, stem + ending))


class Listing:
    """The files that some names stand for, each once, without what lies in the folder `output`.

    Folders are searched for images or, for a copy of them, for `everything`.
    """

    def __init__(self, names: Paths, output: str | None = None, *, everything: bool = False):
        self.names = names_of(names)
        if output == "":
            raise ValueError("a file name is empty")
        self.skipped: list[Outcome] = []
        # Each folder that was searched, with its path below the one that was named.
        self.folders: list[tuple[Path, Path]] = []
        # Each link to one of those, with the paths of the link and of that folder, likewise.
        self.links: list[tuple[Path, Path, Path]] = []
        self._files: dict[str, Input] = {}
        self._output, self._everything = output and identity(output), everything
        for name in self.names:
            if name == STANDARD_STREAM or not os.path.isdir(name):  # noqa: PTH112
                if (key := identity(name)) not in self._files or self._files[key].in_folder:
                    self._files[key] = single_input(name)
            elif not self._search(Path(name), Path(), Path(identity(name))):
                self._files[name] = Input(name, Path("folder"), problem=NO_IMAGES)
        self.files = list(self._files.values())

    def _search(self, folder: Path, below: Path, root: Path) -> int:
        """Add what is in a folder, and return the number of files."""
        try:
            paths = sorted(folder.iterdir())
        except OSError as error:
            relative = Path(*below.parts or ["folder"])
            self._files[str(folder)] = Input(str(folder), relative, problem=error.strerror)
            return 1
        self.folders.append((folder, below))
        return sum(self._visit(path, below / path.name, root) for path in paths)

    def _visit(self, path: Path, below: Path, root: Path) -> int:
        # Unlike Path's, these tests take a link into a closed folder for a broken one.
        is_folder = os.path.isdir(path)  # noqa: PTH112
        own = Path(os.path.normcase(root / below))
        real = Path(identity(path)) if is_folder or path.is_symlink() else own
        if self._is_hidden(below):
            return self._skip(path, HIDDEN)
        if str(real) == self._output and real != root:
            return 0
        if not is_folder and os.path.exists(path) and not path.is_file():  # noqa: PTH110
            return self._skip(path, "it is a pipe, a socket or a device") if self._everything else 0
        if not (is_folder or self._everything or is_image(path)):
            return 0
        if not real.is_relative_to(root):
            return self._skip(path, "a link leads out of the folder: name it as an input")
        if self._is_hidden(real.relative_to(root)):
            return self._skip(path, "a link leads to a hidden file: name it as an input")
        if not is_folder:
            self._files.setdefault(str(own), Input(str(path), below, in_folder=True))
            return 1
        if real == own:
            return self._search(path, below, root)
        self.links.append((path, below, real.relative_to(root)))
        return 0

    def _is_hidden(self, below: Path) -> bool:
        shown = PUBLISHED if self._everything else ()
        return any(part.startswith(".") and part not in shown for part in below.parts)

    def _skip(self, path: Path, reason: str) -> int:
        self.skipped.append(Outcome(str(path), skipped=reason))
        return 0

    def report_skipped(self, report: Callable[[Outcome], object]) -> list[Outcome]:
        for outcome in self.skipped:
            report(outcome)
        return self.skipped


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


def is_image(path: Path, *, raw: bool = False) -> bool:
    """Whether a file's name or else its content is that of an image.

    A TIFF with a foreign extension is a camera's `raw` file or a map's side file, and counts only
    if asked. Netpbm's signature is no evidence, since any text may start with "P1 ", and nor are
    the few bytes of an icon's or a bare JPEG XL's.
    """
    if path.suffix.lower() in SUFFIXES:
        return True
    format = identify(signature_of(path))
    return format not in (None, "netpbm", "ico", "jxl") and (
        format != "tiff" or raw or not path.suffix
    )


def signature_of(path: Path) -> bytes:
    """A file's first bytes, or none if it cannot be read."""
    try:
        with path.open("rb") as file:
            return file.read(SIGNATURE_BYTES)
    except OSError:
        return b""


def identity(name: PathLike) -> str:
    """The same text for every spelling of one path."""
    return STANDARD_STREAM if name == STANDARD_STREAM else os.path.normcase(os.path.realpath(name))
