"""What git ignores, and so a walk leaves out."""

import codecs
import os
import re
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from huetree.jobs.batches.walks.patterns import Patterns, parse

# It stands for whatever a folder may hold.
ANY_NAME = "\x01"
# A repository's own settings could name a program to run.
LIST_TRACKED = "git -c core.fsmonitor= ls-files -z --cached --ignored --exclude-standard"
# A hook has these, and they would lead git to the hook's repository.
HOOK_VARIABLES = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR")


class Repository:
    def __init__(self, top: Path) -> None:
        self.top = top

    @cached_property
    def tracked(self) -> set[str]:
        """The files that are tracked in spite of a pattern, and their folders. Only git knows."""
        import subprocess

        variables = {name: text for name, text in os.environ.items() if name not in HOOK_VARIABLES}
        try:
            listed = subprocess.check_output(
                LIST_TRACKED.split(), cwd=self.top, env=variables, stderr=subprocess.DEVNULL
            )
        except (OSError, subprocess.CalledProcessError):
            return set()
        files = [Path(os.fsdecode(name)) for name in listed.split(b"\0")]
        return {each.as_posix() for file in files for each in (file, *file.parents)}


class GitRules(NamedTuple):
    """The ignore files that hold in a folder, each with the way down from it, the nearest first."""

    files: tuple[tuple[Patterns, str], ...] = ()
    # The one that the folder is in, and the way down from its top.
    repository: Repository | None = None
    way: str = ""
    # The folder itself is ignored, so no pattern can take back what it holds.
    match_all: bool = False

    @classmethod
    def of_named(cls, folder: Path) -> "GitRules":
        """The rules in a folder that the user names, without those that would leave it empty."""
        rules, way = cls(), [folder, *folder.parents]
        top = next((number for number, each in enumerate(way) if _is_top(each)), 0)
        for step in reversed(way[: top + 1]):
            if rules._match(step.name, True):
                rules = rules._replace(files=())
            rules = rules.inside(step, taken=True)
        with suppress(OSError):
            if rules.files and rules._match_all_in(folder):
                return rules._replace(files=())
        return rules

    def inside(self, folder: Path, *, taken: bool) -> "GitRules":
        """The rules in a subfolder, which the user may have `taken` whatever git says of it."""
        way = f"{self.way}{folder.name}/"
        if not taken and (self._match(folder.name, True) or self._is_foreign(folder.name)):
            return GitRules((), self.repository, way, match_all=True)
        outer = [(patterns, f"{down}{folder.name}/") for patterns, down in self.files]
        # Git follows no link to an ignore file.
        own, repository = f"{folder}/.gitignore", self.repository
        files = [Path(own)] if os.path.lexists(own) and not Path(own).is_symlink() else []
        if _is_top(folder):
            files.append(_git_folder(folder) / "info/exclude")
            outer, repository, way = [], Repository(folder), ""
        inner = [(each, "") for each in map(_patterns_in, files) if each.patterns]
        return GitRules((*inner, *outer), repository, way)

    def ignore(self, name: str, is_folder: bool) -> bool:
        """Whether git ignores an entry of the folder, with all that it may hold."""
        if is_folder and self._is_foreign(name):
            return True
        return self._match(name, is_folder) and not (
            self.repository and self.way + name in self.repository.tracked
        )

    def _is_foreign(self, name: str) -> bool:
        """Whether a subfolder is a submodule, a worktree or another repository within this one."""
        return self.repository is not None and _is_top(f"{self.repository.top}/{self.way}{name}")

    def _match(self, name: str, is_folder: bool) -> bool:
        verdicts = (patterns.verdict([way + name], is_folder) for patterns, way in self.files)
        return next((each for each in verdicts if each is not None), self.match_all)

    def _match_all_in(self, folder: Path) -> bool:
        """As `dist/*` does, or `*.png` in a folder of them. A lone node_modules is no such case."""
        entries = {each.name: each.is_dir() for each in folder.iterdir() if each.name[0] != "."}
        if any(entries.values()):
            entries[ANY_NAME] = False
        return all(self._match(*entry) for entry in entries.items())


def _is_top(folder: Path | str) -> bool:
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
