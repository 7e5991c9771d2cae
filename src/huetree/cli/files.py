"""Where a command reads and writes: folders, `-`, derived names and names that are taken."""

import argparse
import errno
import io
import os
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from huetree.formats.atomic import ORDINARY, write_atomically
from huetree.formats.errors import ImageError
from huetree.formats.reading import SUFFIXES, FileSource

STANDARD_STREAM = "-"
VERSION_CONTROL = (".git", ".hg", ".svn")


@dataclass(frozen=True)
class Input:
    """A file to read, or the bytes of standard input."""

    name: str
    # Its path below the folder that was named, or else its bare name.
    relative: Path
    piped: bytes | None = None
    # Why a folder gave no files. It fails in its turn, and the batch goes on.
    problem: str | None = None
    # The file's bytes, where they have been sent to another machine.
    content: bytes | None = None

    def source(self) -> FileSource:
        """What to hand to the library. Each call starts at the first byte."""
        if self.problem:
            raise ImageError(f"{self.name}: {self.problem}")
        if (held := self._held()) is None:
            return self.name
        file = io.BytesIO(held)
        file.name = self.name
        return file

    def size(self) -> int:
        held = self._held()
        return Path(self.name).stat().st_size if held is None else len(held)

    def beside(self, ending: str, folder: str | None = None) -> str:
        """The derived output: `ending` in place of the extension. A pipe's is standard output."""
        if self.piped is not None and folder is None:
            return STANDARD_STREAM
        return str(Path(folder or Path(self.name).parent, self.relative.stem + ending))

    def _held(self) -> bytes | None:
        return self.piped if self.content is None else self.content


def single_input(name: str) -> Input:
    """The one file, pipe or `-` that a command was given."""
    path = Path(name)
    if name == STANDARD_STREAM:
        if sys.stdin.isatty():
            raise ValueError("- means standard input, but nothing is piped in")
        return Input("standard input", Path("input"), sys.stdin.buffer.read())
    if path.is_fifo():
        return Input(name, Path(path.name), path.read_bytes())
    return Input(name, Path(path.name))


def find_inputs(
    names: Sequence[str], output: str | None = None, *, everything: bool = False
) -> list[Input]:
    """Each file once, with folders searched for images, or for `everything`, except `output`."""
    if "" in (*names, output):
        raise ValueError("a file name is empty")
    found: dict[str, Input] = {}
    for name in names:
        if name == STANDARD_STREAM or not Path(name).is_dir():
            if identity(name) not in found:
                found[identity(name)] = single_input(name)
            continue
        paths = list(_walk(Path(name), output, everything, ()))
        if not paths:
            found[name] = Input(name, Path("folder"), problem="the folder holds no images")
        for path in paths:
            # A link is another file or folder, with outputs of its own.
            below = path.relative_to(name)
            item = Input(str(path), Path(*below.parts or ["folder"]))
            found.setdefault(str(Path(identity(name), below)), item)
    return list(found.values())


def is_folder(name: str) -> bool:
    """Whether an output's name is that of a folder, which need not exist yet."""
    return name not in (STANDARD_STREAM, "") and (
        name.endswith(("/", os.sep)) or Path(name).is_dir()
    )


def is_output_folder(args: argparse.Namespace) -> bool:
    """Whether `args.output` stands for a folder, given `args.inputs`."""
    output = args.output
    if output is None:
        return False
    if is_folder(output):
        return True
    several = len(args.inputs) > 1 or Path(args.inputs[0]).is_dir()
    looks_like_a_file = Path(output).suffix.lower() in SUFFIXES or Path(output).is_file()
    if several and (output == STANDARD_STREAM or looks_like_a_file):
        raise ValueError(f"several inputs need a folder as their output, not {output}")
    return several


def check_outputs(targets: Sequence[str | None], args: argparse.Namespace) -> None:
    """Refuse, before any work, outputs that clash, exist without --force, or cannot be made."""
    named = [target for target in targets if target is not None]
    if STANDARD_STREAM in named and args.json:
        raise ValueError("--json needs standard output for itself: give the output a file name")
    if len({identity(target) for target in named}) < len(named):
        raise ValueError(f"two outputs have the same name: {', '.join(named)}")
    for target in named:
        if target == STANDARD_STREAM:
            continue
        path = Path(target)
        if not target:
            raise ValueError("a file name is empty")
        if is_folder(target):
            raise IsADirectoryError(errno.EISDIR, "is a folder: name a file", target)
        if path.is_file() and not args.force:
            raise FileExistsError(errno.EEXIST, "exists: add --force to replace it", target)
        folder = next(above for above in path.absolute().parents if above.exists())
        if not path.exists() and not (folder.is_dir() and os.access(folder, os.W_OK)):
            raise PermissionError(errno.EACCES, f"{folder} is not a writable folder", target)


def write_output(
    target: str, data: bytes | memoryview, *, text: bool = False, mode: int = ORDINARY
) -> None:
    """Write a file whole, making its folder, or write to standard output."""
    if target != STANDARD_STREAM:
        Path(target).parent.mkdir(parents=True, exist_ok=True)
        write_atomically(target, data, mode)
    elif sys.stdout.isatty() and not text:
        raise ValueError("an image cannot go to a terminal: redirect the output, or use -o FILE")
    else:
        sys.stdout.buffer.write(data)
        sys.stdout.buffer.flush()


def identity(name: str | Path) -> str:
    """The same text for every spelling of one path."""
    return name if name == STANDARD_STREAM else os.path.normcase(os.path.realpath(name))


def _walk(
    folder: Path, output: str | None, everything: bool, above: tuple[str, ...]
) -> Iterator[Path]:
    above = (*above, identity(folder))
    if not os.access(folder, os.R_OK | os.X_OK):
        yield folder  # Opening it gives the reason, as for any file.
        return
    for path in sorted(folder.iterdir()):
        # Hidden files include the "._photo.jpg" that macOS leaves on other disks.
        if path.name.startswith(".") and (path.name in VERSION_CONTROL or not everything):
            continue
        if path.is_dir():
            if identity(path) not in (*above, output and identity(output)):
                yield from _walk(path, output, everything, above)
        elif (everything or path.suffix.lower() in SUFFIXES) and not path.is_fifo():
            yield path
