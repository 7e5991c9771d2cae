"""Git's patterns, each of which matches a path itself and not what lies below it."""

import os
import re
import warnings
from collections.abc import Iterable
from typing import NamedTuple

# No name holds this. As the last part of a pattern and of a path, it makes them end together.
END = "/\0"
# What lies between two stars can take its first match. To try the others takes exponential time.
BETWEEN_STARS = r"\[\^/\]\*((?:\[\^/\]|[^/])*?)(?=\[\^/\]\*)"
# pathspec does not know POSIX's classes, as in [[:digit:]].
CLASSES = {"digit": "0-9", "lower": "a-z", "upper": "A-Z", "alpha": "a-zA-Z"}
CLASSES |= {"alnum": "a-zA-Z0-9", "xdigit": "a-fA-F0-9", "blank": " \t", "space": " \t\n\r"}


class Pattern(NamedTuple):
    """One line. Unless it is `anchored`, it is for the last part of a path, at any depth."""

    regex: re.Pattern[str]
    anchored: bool
    folders_only: bool
    excludes: bool


def parse(line: str | bytes) -> Pattern | None:
    """A line of an ignore file. None is for a comment, a blank, or what git cannot match either."""
    from pathspec.patterns.gitignore.spec import GitIgnoreSpecPattern

    # Spaces at the end count only after a backslash.
    text = re.sub(r"(\\.)| +\Z", r"\1", _by_bytes(line))
    glob = text.removeprefix("!").removesuffix("/")
    if not glob or text.startswith("#"):
        return None
    anchored = "/" in glob
    glob = re.sub(r"\[:(\w+):\]", lambda found: CLASSES.get(found[1], found[0]), glob)
    glob = f"/{glob.removeprefix('/')}" + "/*" * (glob.rpartition("/")[2] == "**")
    try:
        regex = GitIgnoreSpecPattern.pattern_to_regex(glob + END)[0]
        compiled = regex and _compiled(re.sub(BETWEEN_STARS, r"(?>[^/]*?\1)", regex))
    except (ValueError, re.error):
        return None
    return Pattern(compiled, anchored, text.endswith("/"), text[0] != "!") if compiled else None


class Patterns:
    """The lines of one file, or of the user."""

    def __init__(self, patterns: Iterable[Pattern]) -> None:
        self.patterns = list(patterns)
        # Most paths match none of a hundred lines, which one search of each kind shows quickly.
        self.any_name, self.any_path = (
            _compiled(
                "|".join(each.regex.pattern for each in self.patterns if each.anchored == kind)
            )
            for kind in (False, True)
        )

    def verdict(self, paths: Iterable[str], is_folder: bool) -> bool | None:
        """Whether the last pattern that matches any of `paths` excludes. None if none matches."""
        found = None
        for path in paths:
            whole = _by_bytes(path) + END
            name = whole[whole.rfind("/", 0, -len(END)) + 1 :]
            if not (self.any_name.match(name) or self.any_path.match(whole)):
                continue
            for number, (regex, anchored, folders_only, excludes) in enumerate(self.patterns):
                if (is_folder or not folders_only) and regex.match(whole if anchored else name):
                    found = max(found or (0, False), (number, excludes))
        return found[1] if found else None


def _compiled(regex: str) -> re.Pattern[str]:
    """An empty one matches nothing. Groups lose their names, which would clash in a union."""
    with warnings.catch_warnings(action="ignore", category=FutureWarning):  # of [[] and [--]
        return re.compile(re.sub(r"\(\?P<\w+>", "(?:", regex) or "(?!)", re.DOTALL)


def _by_bytes(text: str | bytes) -> str:
    """One character for each byte, since git compares bytes in whatever encoding."""
    return os.fsencode(text).decode("ascii", "surrogateescape")
