"""Where results go: files, folders and standard output."""

import errno
import os
import sys
from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import IO, Any

from huetree.formats.atomic import already_exists, fill, write_atomically
from huetree.formats.devices import DEVICE_FORMATS
from huetree.formats.reading import SUFFIXES
from huetree.formats.writing import FORMATS, choose_format
from huetree.jobs.batches.inputs import STANDARD_STREAM, identity

DEVICE_SUFFIXES = [f".{format}" for format in DEVICE_FORMATS]


def is_terminal(stream: IO[Any]) -> bool:
    """Whether an output stream is a terminal. On Windows, `isatty` is true of NUL as well."""
    with suppress(OSError):
        return stream.isatty() and os.get_terminal_size(stream.fileno()) is not None
    return False


def is_folder(name: str) -> bool:
    """Whether an output's name is that of a folder, which need not exist yet."""
    return name not in (STANDARD_STREAM, "") and (
        name.endswith(("/", os.sep)) or Path(name).is_dir()
    )


def output_folder(inputs: Sequence[str], output: str | None) -> str | None:
    """`output`, if with these inputs it stands for a folder."""
    if output is None or is_folder(output):
        return output
    several = len(inputs) != 1 or Path(inputs[0]).is_dir()
    looks_like_a_file = (
        Path(output).suffix.lower() in (*SUFFIXES, *DEVICE_SUFFIXES) or Path(output).is_file()
    )
    if several and (output == STANDARD_STREAM or looks_like_a_file):
        raise ValueError(f"several inputs need a folder as their output, not {output}")
    return output if several else None


def named_format(output: str | None, format: str | None, also: Collection[str] = ()) -> str | None:
    """The format that `format` and a file's name agree on: a picture's, or one of `also`."""
    is_file = output not in (None, STANDARD_STREAM)
    suffix = Path(output or "").suffix[1:].lower()
    if format is None and not is_file:
        return None
    name = (format or suffix).lower()
    # A driver may want its bytes in a .raw or a .dat, and C++ its header in a .hpp.
    is_free = name in DEVICE_FORMATS and f".{suffix}" not in (*SUFFIXES, *DEVICE_SUFFIXES, ".svg")
    if suffix and not is_free and FORMATS.get(name, name) != FORMATS.get(suffix, suffix):
        raise ValueError(f'`format="{format}"` contradicts the name {output}: drop one')
    return choose_format(output, format, also)


def check_outputs(targets: Iterable[str | None], force: bool) -> None:
    """Refuse, before any work, outputs that clash, exist without `force`, or cannot be made."""
    named = [target for target in targets if target is not None]
    if len(named) > 1 and len({identity(target) for target in named}) < len(named):
        raise ValueError(f"two outputs have the same name: {', '.join(named)}")
    for target in named:
        if target == STANDARD_STREAM:
            continue
        path = Path(target)
        if not target:
            raise ValueError("a file name is empty")
        with suppress(FileNotFoundError, NotADirectoryError):
            path.stat()  # A loop of links fails here.
        if is_folder(target):
            raise IsADirectoryError(errno.EISDIR, "is a folder: name a file", target)
        if path.is_file() and not force:
            raise already_exists(target)
        folder = next(above for above in path.absolute().parents if above.exists())
        if not path.exists() and not (folder.is_dir() and os.access(folder, os.W_OK)):
            raise PermissionError(errno.EACCES, f"{folder} is not a writable folder", target)


def write_output(target: str, data: bytes | IO[bytes], *, text: bool = False) -> None:
    """Write a file whole, making its folder, or write to standard output."""
    if target != STANDARD_STREAM:
        Path(target).parent.mkdir(parents=True, exist_ok=True)
        write_atomically(target, data)
    elif not text and is_terminal(sys.stdout):
        raise ValueError("an image cannot go to a terminal: redirect it, or give `output=FILE`")
    else:
        fill(sys.stdout.buffer, data)
        sys.stdout.buffer.flush()
