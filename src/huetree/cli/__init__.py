"""The `huetree` command.

A command is a module of this folder with a line in `COMMANDS`. Its docstring is its help, and it
has `EXAMPLES`, `add_arguments(parser)` and `run(args)`, which returns the exit status. Only the
chosen one is imported.
"""

import argparse
import atexit
import os
import sys
from collections.abc import Sequence
from contextlib import suppress
from importlib import import_module
from types import ModuleType
from typing import NoReturn

from huetree.cli import console
from huetree.cli.process import guarded, leave_without_teardown, own_process

COMMANDS: dict[str, str] = {
    "quantize": "reduce images and animations to a few colours",
    "palette": "show the main colours of images, or save a palette",
    "shrink": "make files smaller, never visibly worse",
    "poster": "flatten an image to a few colours without specks, as PNG, layers or SVG",
    "compare": "run palette methods side by side, with their errors and times",
    "segment": "divide an image into connected regions",
    "cluster": "group pixels by colour, wherever they lie",
}
SHELL_EXPANDS = sys.platform != "win32"


def main(argv: Sequence[str] | None = None) -> int:
    """Run one command. The status is 0 when done, 1 if some input failed, 2 for bad usage."""
    if argv is not None:
        return guarded(lambda: _run(list(argv)))
    with own_process():
        return guarded(lambda: _run(sys.argv[1:]))


def program() -> NoReturn:
    """Run `main` as the whole life of this process."""
    status: list[int] = []
    # Handlers run in reverse, so those of the libraries come before this one.
    atexit.register(lambda: leave_without_teardown(status[0]) if status else None)
    status.append(main())
    sys.exit(status[0])


def _run(argv: list[str]) -> int:
    if not argv or argv[0] not in COMMANDS:
        return _overview(argv)
    command = import_module(f"huetree.cli.{argv[0]}")
    # Rare options are slow to list, so they are added only if the common ones do not suffice.
    parser = _command_parser(argv[0], command, rare=not {"-h", "--help"}.isdisjoint(argv))
    args, unknown = parser.parse_known_intermixed_args(argv[1:])
    if unknown:
        parser = _command_parser(argv[0], command, rare=True)
        args = parser.parse_intermixed_args(argv[1:])
    console.flags = set(parser._option_string_actions)
    if "inputs" in args:
        args.inputs = [name for pattern in args.inputs for name in _expanded(pattern)]
        return int(command.run(args))

    from huetree.formats.atomic import made_from
    from huetree.jobs.batches.inputs import origin_of

    args.input, *others = _expanded(args.input)
    if others:
        parser.error(f"takes one input, and the pattern matches {len(others) + 1}")
    with made_from([origin_of(args.input)], force=args.force):
        return int(command.run(args))


def _command_parser(name: str, command: ModuleType, *, rare: bool) -> argparse.ArgumentParser:
    parser = _parser(f"huetree {name}", command.__doc__, f"examples:\n{command.EXAMPLES}")
    parser.usage = "%(prog)s INPUT [options]"
    parser.set_defaults(rare=rare)
    command.add_arguments(parser)
    return parser


def _expanded(pattern: str) -> list[str]:
    """The files that `*` and `?` stand for, where the shell leaves that to the program."""
    if SHELL_EXPANDS or {"*", "?"}.isdisjoint(pattern):
        return [pattern]
    import glob

    return sorted(glob.glob(pattern.replace("[", "[[]"))) or [pattern]  # noqa: PTH207


def _overview(argv: list[str]) -> int:
    if argv == ["--version"]:
        from importlib.metadata import version

        print("huetree", version("huetree"))
        return 0
    listing = "".join(f"  {name:10}{summary}\n" for name, summary in COMMANDS.items())
    parser = _parser(
        "huetree",
        f"Reduce an image to a few colours or a few regions.\n\ncommands:\n{listing}",
        "'huetree COMMAND --help' shows a command's options, with examples.",
    )
    parser.add_argument("command", choices=COMMANDS, metavar="COMMAND", help="one of the above")
    parser.add_argument("--version", action="store_true", help="show the version and exit")
    if argv:
        parser.parse_args(argv[:1])
    parser.print_help(sys.stderr)
    return 2


class _Parser(argparse.ArgumentParser):
    def error(self, message: str):  # type: ignore[no-untyped-def]
        self.exit(2, f"{self.prog}: {message} (see {self.prog} --help)\n")


def _parser(name: str, description: str | None, epilog: str) -> argparse.ArgumentParser:
    # Left to find the width, argparse imports shutil and three compressors on every run.
    width = 0
    with suppress(OSError):
        width = os.get_terminal_size(1).columns
    return _Parser(
        prog=name,
        description=description,
        epilog=epilog,
        allow_abbrev=False,
        formatter_class=lambda prog: argparse.RawDescriptionHelpFormatter(
            prog, width=min(width or 100, 100) - 2
        ),
    )
