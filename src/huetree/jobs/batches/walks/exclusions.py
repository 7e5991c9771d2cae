"""What the user leaves out of a walk with `exclude`."""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import TypeAlias

from huetree.jobs.batches.walks.patterns import Pattern, Patterns, parse

Exclude: TypeAlias = str | Iterable[str]

# The user's patterns outrank git's, so this one turns those off.
NO_GITIGNORE = "!*"
BRACES = re.compile(r"(?<!\\)\{([^{}]*,[^{}]*)\}")


class Exclusions:
    """The user's patterns. They are read from the named folder and also from the current one.

    A pattern that matched nothing would let a file be replaced, so each is also read in the other
    ways that its user may mean: with braces as in a shell, and as a path.
    """

    def __init__(self, exclude: Exclude) -> None:
        inside: list[Pattern] = []
        outside: list[Pattern] = []
        for given in [exclude] if isinstance(exclude, str | os.PathLike) else exclude:
            # A shell completes paths with "./", and with backslashes on Windows.
            line = re.sub(r"^(!?)\./", r"\1/", os.fspath(given).replace(os.sep, "/"))
            if parse(line) is None:
                raise ValueError(f"exclude must be a pattern as in .gitignore, not {given!r}")
            for text in _readings(line):
                if pattern := parse(text):
                    (outside if re.match(r"!?/\.\./", text) else inside).append(pattern)
        self.inside, self.outside = Patterns(inside), Patterns(outside)
        self.is_empty = not (inside or outside)

    def verdict(self, path: Path, below: Path, is_folder: bool) -> bool | None:
        """Whether a path, which is `below` a named folder, is excluded, taken back, or neither."""
        if self.is_empty:
            return None
        here = _from_here(path)
        if _is_inside(here):
            return self.inside.verdict({below.as_posix(), here.as_posix()}, is_folder)
        found = self.outside.verdict([here.as_posix()], is_folder)
        return self.inside.verdict([below.as_posix()], is_folder) if found is None else found

    def cover(self, path: Path, is_folder: bool) -> bool:
        """Whether a named input is excluded, or a folder between it and the current one."""
        if self.is_empty:
            return False
        here = _from_here(path)
        # The patterns of a folder elsewhere are read from that folder. A file has only its path.
        reads_the_way = _is_inside(here) or not is_folder
        for above in here.parents[:-1]:
            found = self.outside.verdict([above.as_posix()], True)
            if found is None and reads_the_way and above.name != os.pardir:
                found = self.inside.verdict([above.as_posix()], True)
            if found:
                return True
        below = Path(path.name) if _is_inside(here) or is_folder else here
        return bool(here.parts and self.verdict(path, below, is_folder))


def _readings(line: str) -> Iterator[str]:
    for text in dict.fromkeys([line, *_expanded(line)]):
        for glob in dict.fromkeys([text, *_as_path(text)]):
            yield glob
            if "[" in glob:  # Web frameworks have folders such as [slug].
                yield glob.replace("[", r"\[")


def _expanded(text: str) -> list[str]:
    """Each choice among braces.

    >>> _expanded("*.{png,gif}")
    ['*.png', '*.gif']
    """
    if not (found := BRACES.search(text)):
        return [text]
    before, after = text[: found.start()], text[found.end() :]
    return [each for part in found[1].split(",") for each in _expanded(before + part + after)]


def _as_path(text: str) -> Iterator[str]:
    """An absolute path, or one that goes up, as a pattern from the current folder."""
    path = Path(text.removeprefix("!"))
    # "/tmp" alone is the one in the named folder.
    if (path.is_absolute() and len(path.parts) > 2) or os.pardir in path.parts:
        # The shell may know the current folder by the name of a link.
        for each in (path, Path(os.path.realpath(path.parent), path.name)):
            sign, end = "!" * text.startswith("!"), "/" * text.endswith("/")
            yield f"{sign}/{_from_here(each).as_posix()}{end}"


def _from_here(path: Path) -> Path:
    """The way from the current folder. That to another drive goes up, and then by its letter."""
    with suppress(ValueError):
        return Path(os.path.relpath(path))
    return Path(os.pardir, *(part.strip("\\:") for part in path.absolute().parts))


def _is_inside(way: Path) -> bool:
    return way.parts[:1] != (os.pardir,)
