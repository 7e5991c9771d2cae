"""Writing a file whole or not at all."""

import os
import stat
from functools import partial
from pathlib import Path

ORDINARY = 0o666
# The temporary files being written, for a process that must leave at once.
UNFINISHED: set[Path] = set()


def write_atomically(
    path: str | os.PathLike[str], data: bytes | memoryview, mode: int = ORDINARY
) -> None:
    """Write beside `path`, then rename. Any failure leaves an existing file as it was.

    A new file gets the permissions in `mode`, less the umask. An existing one keeps its own.
    """
    try:
        _write(Path(path), data, mode)
    except OSError as error:
        # Name the target, not the temporary file.
        raise OSError(error.errno, error.strerror, os.fspath(path)) from None


def _write(path: Path, data: bytes | memoryview, new_mode: int) -> None:
    mode = path.stat().st_mode if path.exists() else None
    if mode is not None and not stat.S_ISREG(mode):
        # A device or a pipe must be written to, not replaced.
        path.write_bytes(data)
        return
    path = path.resolve()
    temporary = path.with_name(f".huetree-{os.urandom(8).hex()}.tmp")
    UNFINISHED.add(temporary)
    try:
        with open(temporary, "xb", opener=partial(os.open, mode=new_mode)) as file:
            if mode is not None:
                temporary.chmod(stat.S_IMODE(mode))
            file.write(data)
            if mode is not None:
                # The old file goes only once the new one would survive a power cut.
                file.flush()
                os.fsync(file.fileno())
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)
        UNFINISHED.discard(temporary)
