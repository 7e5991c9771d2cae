"""Writing a file whole or not at all, and no more readable than what it was made from."""

import errno
import os
import stat
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from functools import partial
from pathlib import Path
from typing import IO, Any, NamedTuple, TypeAlias

PathLike: TypeAlias = str | os.PathLike[str]

# A step that hangs, as on a lost network disk, must not keep the process from ending.
STEP_SECONDS = 2


class _Rules(NamedTuple):
    sources: tuple[os.stat_result, ...]
    force: bool
    as_copy: bool


_UNRESTRICTED = _Rules((), force=True, as_copy=False)
_rules = ContextVar("rules", default=_UNRESTRICTED)
_unfinished: set[Path] = set()
# Each `uninterrupted` step holds a lock of its own.
_steps: set[Any] = set()
_starting = threading.Lock()


@contextmanager
def made_from(sources: Iterable[PathLike], *, force: bool, as_copy: bool = False) -> Iterator[None]:
    """Keep what this thread writes in the block from whoever cannot read all `sources`.

    Without `force`, no file is replaced, even one that appears during the write. `as_copy` gives
    the file the very mode of its source.
    """
    found = tuple(Path(source).stat() for source in filter(os.path.isfile, sources))
    token = _rules.set(_Rules(found, force, as_copy and bool(found)))
    try:
        yield
    finally:
        _rules.reset(token)


def write_atomically(
    path: PathLike, data: bytes | IO[bytes], source: os.stat_result | None = None
) -> None:
    """Write beside `path`, then rename. Any failure leaves an existing file as it was.

    An open file is streamed. A file that is replaced keeps its mode, owner and extended attributes.
    `source` is the status of the file that the data was made from, as in `made_from`.
    """
    rules = _rules.get()
    if source:
        rules = rules._replace(sources=(*rules.sources, source))
    try:
        _write(Path(path), data, rules)
    except OSError as error:
        # Name the target, not the temporary file.
        raise OSError(error.errno, error.strerror, os.fspath(path)) from None


def already_exists(path: PathLike) -> FileExistsError:
    return FileExistsError(errno.EEXIST, "exists: add `force=True` to replace it", os.fspath(path))


def allowed_by(source: os.stat_result, group: int) -> int:
    """The mode bits that show a file of `group` to nobody who cannot read `source`."""
    if not source.st_mode & stat.S_IROTH:
        same_readers = source.st_mode & stat.S_IRGRP and source.st_gid == group
        return 0o7770 if same_readers else 0o7700
    return 0o7777 if source.st_mode & stat.S_IRGRP else 0o7707


def join_group(path: Path, source: os.stat_result) -> int:
    """Give `path` the group of a `source` that only its group may read. Return its group."""
    if source.st_mode & (stat.S_IRGRP | stat.S_IROTH) == stat.S_IRGRP:
        _chown(path, -1, source.st_gid)
    return path.stat().st_gid


@contextmanager
def temporary_beside(path: Path) -> Iterator[Path]:
    """A free name for a file or a folder, which is removed after the block or on Ctrl-C."""
    temporary = path.with_name(f".huetree-{os.urandom(8).hex()}.tmp")
    _unfinished.add(temporary)
    try:
        yield temporary
    finally:
        _remove(temporary)
        _unfinished.discard(temporary)


@contextmanager
def uninterrupted() -> Iterator[None]:
    """A short step that creates temporary files, which `abandon_writes` waits for."""
    with (step := threading.Lock()):
        with _starting:
            _steps.add(step)
        try:
            yield
        finally:
            _steps.discard(step)


def abandon_writes() -> None:
    """Remove the temporary files and let no new one start, for a process that is about to end."""
    _starting.acquire()
    for step in list(_steps):
        step.acquire(timeout=STEP_SECONDS)
    for temporary in list(_unfinished):
        _remove(temporary)


def _remove(path: Path) -> None:
    with suppress(OSError):
        if path.is_dir():
            import shutil

            shutil.rmtree(path, ignore_errors=True)
        else:
            path.unlink()


def _write(path: Path, data: bytes | IO[bytes], rules: _Rules) -> None:
    try:
        old = path.stat()
    except FileNotFoundError:
        old = None
    if old and not stat.S_ISREG(old.st_mode):
        # A device or a pipe must be written to, not replaced.
        with path.open("wb") as device:
            fill(device, data)
        return
    path = path.resolve()
    with temporary_beside(path) as temporary:
        with _create(temporary, old, rules) as file:
            _set_permissions(temporary, path, old, rules)
            fill(file, data)
            if old:
                # The old file goes only once the new one would survive a power cut.
                file.flush()
                os.fsync(file.fileno())
        if rules.force:
            temporary.replace(path)
        else:
            _claim(path, temporary)


def _create(temporary: Path, old: os.stat_result | None, rules: _Rules) -> IO[bytes]:
    # Whoever opens a file keeps access to it, so it is private from the start.
    mode = 0o600 if old else 0o666
    for source in rules.sources:
        mode &= allowed_by(source, os.getegid() if hasattr(os, "getegid") else 0)
    with uninterrupted():
        return open(temporary, "xb", opener=partial(os.open, mode=mode))


def _set_permissions(new: Path, path: Path, old: os.stat_result | None, rules: _Rules) -> None:
    if old:
        in_place = any(os.path.samestat(old, source) for source in rules.sources)
        group_matters = old.st_mode >> 3 & 0o7 != old.st_mode & 0o7
        group_kept = _chown(new, -1, old.st_gid) or not group_matters
        if not (_chown(new, old.st_uid, -1) and group_kept) and in_place:
            raise PermissionError(errno.EPERM, "replacing it would change its owner: write a copy")
        _copy_attributes(path, new)
        _chmod(new, stat.S_IMODE(old.st_mode))
        if in_place:
            return
    mode = stat.S_IMODE(new.stat().st_mode)
    if rules.as_copy:
        mode = rules.sources[0].st_mode & 0o777
    groups = [join_group(new, source) for source in rules.sources]
    for source in rules.sources:
        mode &= allowed_by(source, groups[-1])
    _chmod(new, mode)


def _copy_attributes(old: Path, new: Path) -> None:
    """Copy the extended attributes, among them any access control list, where Python can."""
    if hasattr(os, "listxattr"):
        with suppress(OSError):
            for name in os.listxattr(old):
                with suppress(PermissionError):
                    os.setxattr(new, name, os.getxattr(old, name))


def _chmod(path: Path, mode: int) -> None:
    with suppress(OSError):  # Some disks have no modes.
        path.chmod(mode)


def _chown(path: Path, user: int, group: int) -> bool:
    try:
        if hasattr(os, "chown"):
            os.chown(path, user, group)
    except OSError:
        return False
    return True


def fill(file: IO[bytes], data: bytes | IO[bytes]) -> None:
    if isinstance(data, bytes | bytearray):
        file.write(data)
    else:
        import shutil

        shutil.copyfileobj(data, file, 1 << 20)


def _claim(path: Path, temporary: Path) -> None:
    """Give the finished file its name, in one step that fails if the name is taken."""
    try:
        try:
            # Windows renames only to a free name, and could not remove a read-only temporary.
            (os.rename if os.name == "nt" else os.link)(temporary, path)
        except OSError:  # The name is taken, or the disk has no hard links.
            path.touch(exist_ok=False)
            temporary.replace(path)
    except FileExistsError:
        raise already_exists(path) from None


def _unlock() -> None:
    global _starting
    _starting = threading.Lock()
    _steps.clear()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_unlock)
