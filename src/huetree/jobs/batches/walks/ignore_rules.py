"""What a walk leaves out: the user's `exclude` patterns, and what git ignores."""

import codecs
import os
import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple, TypeAlias

from huetree.jobs.batches.walks.patterns import Pattern, Patterns, parse

Exclude: TypeAlias = str | Iterable[str]

# The user's patterns outrank git's, so this one turns those off.
NO_GITIGNORE = "!*"
# It stands for whatever a folder may hold.
ANY_NAME = "\x01"


class Exclusions:
    """The user's patterns. They are read from the named folder and also from the current one."""

    def __init__(self, exclude: Exclude) -> None:
        lines = [exclude] if isinstance(exclude, str | os.PathLike) else list(exclude)
        self.patterns = Patterns(self._parsed(os.fspath(line)) for line in lines) if lines else None

    def verdict(self, path: Path, below: Path, is_folder: bool) -> bool | None:
        """Whether a path, which is `below` a named folder, is excluded, taken back, or neither."""
        if not self.patterns:
            return None
        here = _from_here(path) or below
        return self.patterns.verdict({below.as_posix(), here.as_posix()}, is_folder)

    def cover(self, path: Path, is_folder: bool) -> bool:
        """Whether a named input is excluded, or a folder between it and the current one."""
        if not self.patterns:
            return False
        here = _from_here(path) or Path(path.name)
        steps = [(here, is_folder), *((above, True) for above in here.parents)]
        return any(self.patterns.verdict([at.as_posix()], kind) for at, kind in steps if at.parts)

    @staticmethod
    def _parsed(line: str) -> Pattern:
        # A shell completes paths with "./", and with backslashes on Windows.
        text = re.sub(r"^(!?)\./", r"\1/", line.replace(os.sep, "/"))
        if (pattern := parse(text)) is None:
            raise ValueError(f"exclude must be a pattern as in .gitignore, not {line!r}")
        return pattern


class GitRules(NamedTuple):
    """The ignore files that hold in a folder, each with the way down from it, the nearest first."""

    files: tuple[tuple[Patterns, str], ...] = ()

    @classmethod
    def of_named(cls, folder: Path) -> "GitRules":
        """The rules in a folder that the user names, without those that would leave it empty."""
        rules, way = cls(), [folder, *folder.parents]
        top = next((number for number, each in enumerate(way) if _is_top(each)), 0)
        for step in reversed(way[: top + 1]):
            rules = (cls() if rules.ignore(step.name, True) else rules).inside(step)
        with suppress(OSError):
            if rules.files and rules._ignore_all_in(folder):
                return cls()
        return rules

    def inside(self, folder: Path) -> "GitRules":
        """The rules in one of the subfolders. Another repository has only its own."""
        outer = [(patterns, f"{way}{folder.name}/") for patterns, way in self.files]
        # Git follows no link to an ignore file.
        own = f"{folder}/.gitignore"
        files = [Path(own)] if os.path.lexists(own) and not Path(own).is_symlink() else []
        if _is_top(folder):
            files, outer = [*files, _git_folder(folder) / "info/exclude"], []
        return GitRules(
            (*((each, "") for each in map(_patterns_in, files) if each.patterns), *outer)
        )

    def ignore(self, name: str, is_folder: bool) -> bool:
        """Whether git ignores an entry of the folder."""
        verdicts = (patterns.verdict([way + name], is_folder) for patterns, way in self.files)
        return next((each for each in verdicts if each is not None), False)

    def _ignore_all_in(self, folder: Path) -> bool:
        """As `dist/*` does, or `*.png` in a folder of them. A lone node_modules is no such case."""
        entries = {each.name: each.is_dir() for each in folder.iterdir() if each.name[0] != "."}
        if any(entries.values()):
            entries[ANY_NAME] = False
        return all(self.ignore(*entry) for entry in entries.items())


def _from_here(path: Path) -> Path | None:
    """The way down from the current folder, if there is one."""
    with suppress(ValueError):  # on another drive
        if (relative := Path(os.path.relpath(path))).parts[:1] != (os.pardir,):
            return relative
    return None


def _is_top(folder: Path) -> bool:
    return os.path.lexists(f"{folder}/.git")


def _git_folder(top: Path) -> Path:
    """A submodule's .git is a file that names its folder. A worktree's then names a shared one."""
    own = top / os.fsdecode(_content(top / ".git").removeprefix(b"gitdir:").strip() or b".git")
    return own / os.fsdecode(_content(own / "commondir").strip())


def _patterns_in(file: Path) -> Patterns:
    lines = re.split(rb"\r?\n", _content(file).removeprefix(codecs.BOM_UTF8) + b"\n")
    return Patterns(pattern for line in lines if line and (pattern := parse(line)))


def _content(file: Path) -> bytes:
    with suppress(OSError):
        if file.is_file():
            return file.read_bytes()
    return b""
