"""The files that the inputs of a batch stand for."""

import os
from collections.abc import Callable
from pathlib import Path

from huetree.jobs.batches.inputs import (
    STANDARD_STREAM,
    Input,
    Paths,
    identity,
    is_image,
    names_of,
    single_input,
)
from huetree.jobs.batches.outcomes import Outcome
from huetree.jobs.batches.walks.exclusions import Exclude, Exclusions
from huetree.jobs.batches.walks.git_rules import GitRules

# A web server needs these, hidden though they are.
PUBLISHED = (".well-known", ".htaccess", ".nojekyll")
# These reasons to leave something out are so common that the commands only count them.
HIDDEN, IGNORED, EXCLUDED = COMMON_REASONS = "hidden", "ignored by git", "excluded"
BY_PATTERN = IGNORED, EXCLUDED
NO_IMAGES = "the folder holds no images"
ALL_LEFT_OUT = f"{NO_IMAGES} but those that `exclude` matches, or that git ignores unless named"


class Listing:
    """The files that some names stand for, each once, without what lies in the folder `output`.

    Folders are searched for images or, for a copy of them or to shrink them `in_place`, for
    `everything`. A copy has to be whole, so it also gets what git ignores, marked as that.
    """

    def __init__(
        self,
        names: Paths,
        output: str | None = None,
        exclude: Exclude = (),
        *,
        everything: bool = False,
        in_place: bool = False,
    ):
        self.names = names_of(names)
        if output == "":
            raise ValueError("a file name is empty")
        # Each folder that was searched, with its path below the one that was named.
        self.folders: list[tuple[Path, Path]] = []
        # Each link to one of those, with the paths of the link and of that folder, likewise.
        self.links: list[tuple[Path, Path, Path]] = []
        self._files: dict[str, Input] = {}
        self._skipped: dict[str, Outcome] = {}
        self._output, self._everything = output and identity(output), everything
        self._exclusions, self._in_place = Exclusions(exclude), in_place
        for name in self.names:
            self._add(name)
        self.files = list(self._files.values())
        taken = {*self._files, *(identity(name) for name in self.names if self._skipped)}
        # What one input left out, another may have named.
        self.skipped = [
            outcome
            for key, outcome in self._skipped.items()
            if key not in taken or outcome.skipped == EXCLUDED
        ]

    def require_files(self) -> list[Input]:
        """The files, for a job that makes one result of them all."""
        if not self.files:
            raise ValueError("no input is left: name one that `exclude` does not match")
        return self.files

    def report_skipped(self, report: Callable[[Outcome], object]) -> list[Outcome]:
        for outcome in self.skipped:
            report(outcome)
        return self.skipped

    def _add(self, name: str) -> None:
        key = identity(name)
        is_folder = name != STANDARD_STREAM and os.path.isdir(name)  # noqa: PTH112
        # In place, it is what a link leads to that would be replaced.
        paths = {Path(name), Path(key if self._in_place else name)}
        if name != STANDARD_STREAM and any(self._exclusions.cover(p, is_folder) for p in paths):
            self._skip(name, key, EXCLUDED)
        elif not is_folder:
            if key not in self._files or self._files[key].in_folder:
                self._files[key] = single_input(name)
        elif not self._search(Path(name), Path(), Path(key), GitRules.of_named(Path(key))):
            reasons = {each.skipped for each in self._skipped.values()}
            problem = NO_IMAGES if reasons.isdisjoint(BY_PATTERN) else ALL_LEFT_OUT
            if not self._in_place:
                self._files[name] = Input(name, Path("folder"), problem=problem)

    def _search(self, folder: Path, below: Path, root: Path, rules: GitRules) -> int:
        """Add what is in a folder, and count the files."""
        try:
            with os.scandir(folder) as found:
                entries = sorted(found, key=lambda entry: os.path.normcase(entry.name))
        except OSError as error:
            relative = Path(*below.parts or ["folder"])
            self._files[str(folder)] = Input(str(folder), relative, problem=error.strerror)
            return 1
        self.folders.append((folder, below))
        return sum(
            self._visit(entry, folder / entry.name, below / entry.name, root, rules)
            for entry in entries
        )

    def _visit(
        self, entry: os.DirEntry[str], path: Path, below: Path, root: Path, rules: GitRules
    ) -> int:
        is_link = entry.is_symlink()
        # Unlike the entry's, this test takes a link into a closed folder for a broken one.
        is_folder = os.path.isdir(path) if is_link else entry.is_dir()  # noqa: PTH112
        own = os.path.normcase(root / below)
        real = identity(path) if is_folder or is_link else own
        if self._is_hidden(entry.name):
            return self._skip(path, own, HIDDEN)
        if real == self._output and real != str(root):
            return 0
        is_file = os.path.isfile(path) if is_link else entry.is_file()  # noqa: PTH113
        if not (is_folder or is_file) and os.path.exists(path):  # noqa: PTH110
            special = "it is a pipe, a socket or a device"
            return self._skip(path, own, special) if self._everything else 0
        if not (is_folder or self._everything or is_image(path)):
            return 0
        excluded = self._exclusions.verdict(path, below, is_folder)
        if excluded:
            return self._skip(path, own, EXCLUDED)
        ignored = excluded is None and rules.ignore(entry.name, is_folder)
        is_copy = self._everything and self._output not in (None, str(root))
        if ignored and not is_copy:
            return self._skip(path, own, IGNORED)
        if real != own and (reason := self._astray(Path(real), root)):
            return self._skip(path, own, reason)
        if is_folder and real == own:
            return self._search(path, below, root, rules.inside(path, taken=excluded is False))
        if is_folder:
            self.links.append((path, below, Path(real).relative_to(root)))
            return 0
        # In place, a file is found under its real name, and only that name's rules hold.
        is_alias = is_link and self._everything and not is_copy
        if not is_alias and (own not in self._files or self._files[own].ignored):
            self._files[own] = Input(str(path), below, in_folder=True, ignored=ignored)
        return 1

    def _astray(self, real: Path, root: Path) -> str | None:
        """Why a link to this path is not followed."""
        if not real.is_relative_to(root):
            return "a link leads out of the folder: name it as an input"
        if any(map(self._is_hidden, real.relative_to(root).parts)):
            return "a link leads to a hidden file: name it as an input"
        return None

    def _is_hidden(self, name: str) -> bool:
        return name.startswith(".") and not (self._everything and name in PUBLISHED)

    def _skip(self, path: Path | str, key: str, reason: str) -> int:
        self._skipped[key] = Outcome(str(path), skipped=reason)
        return 0
