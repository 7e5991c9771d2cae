"""The folders of an output, which are no more open than those of the input."""

import errno
import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from huetree.formats.atomic import allowed_by, already_exists, join_group
from huetree.jobs.batches.inputs import identity
from huetree.jobs.batches.outcomes import Outcome, failure
from huetree.jobs.batches.walks.listing import Listing


@contextmanager
def mirrored(listing: Listing, output: str, *, as_copy: bool) -> Iterator[None]:
    """Make the folders that will hold results or, `as_copy`, all of them with their very modes."""
    needed = {
        above
        for item in listing.files
        if item.in_folder and not item.problem
        for above in item.relative.parents
    }
    modes: dict[Path, int] = {}
    inside = identity(output)
    try:
        for source, below in listing.folders:
            folder = Path(output, below)
            real = Path(identity(folder))
            wanted = below in needed or (as_copy and needed)
            if wanted and real.is_relative_to(inside) and str(real) != identity(source):
                # The files that were to go there will each report a failure.
                with suppress(OSError):
                    mode = _make(folder, source.stat(), as_copy, is_top=below == Path())
                    modes[folder] = mode & modes.get(folder, mode)
                    folder.chmod(modes[folder] | stat.S_IRWXU)
        yield
    finally:
        for folder, mode in reversed(modes.items()):
            with suppress(OSError):
                folder.chmod(mode)


def copy_links(listing: Listing, output: str, force: bool) -> list[Outcome]:
    """Repeat in `output` the links between the folders that were searched. Return the failures."""
    failures = []
    for source, below, destination in listing.links:
        link, target = Path(output, below), Path(output, destination)
        try:
            if identity(link) == identity(target):
                continue
            if not Path(identity(link.parent)).is_relative_to(identity(output)):
                raise ValueError(f"a link leads its output {link} out of the folder")
            if link.is_symlink():
                if not force:
                    raise already_exists(link)
                link.unlink()
            elif link.exists():
                raise FileExistsError(errno.EEXIST, "is to be a link: remove it", str(link))
            link.symlink_to(os.path.relpath(target, link.parent), target_is_directory=True)
        except (OSError, ValueError) as error:
            failures.append(failure(str(source), error))
    return failures


def _make(folder: Path, source: os.stat_result, as_copy: bool, is_top: bool) -> int:
    """Make a folder if need be, and return the mode that it is to have."""
    is_new = not folder.is_dir()
    folder.mkdir(parents=True, exist_ok=True)
    mode = stat.S_IMODE(folder.stat().st_mode)
    # The user may have named a folder that has other uses.
    if not is_new and is_top and (mode & stat.S_ISVTX or any(folder.iterdir())):
        return mode
    if is_new and as_copy:
        mode = stat.S_IMODE(source.st_mode)
    group = join_group(folder, source)
    # Some folders let others reach files that they may not list.
    passage = 0o011 if source.st_mode & stat.S_IXOTH else stat.S_IXGRP * (group == source.st_gid)
    return mode & (allowed_by(source, group) | source.st_mode & passage)
