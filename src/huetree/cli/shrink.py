"""Make images smaller, in their own format: never larger, and never visibly worse.

With an output folder, names and folders are kept, and files that are not images are copied.
"""

import argparse
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

from huetree.cli.batch import Product, Task, finish, plan, run_batch
from huetree.cli.console import say, size_text
from huetree.cli.files import (
    STANDARD_STREAM,
    Input,
    find_inputs,
    identity,
    is_output_folder,
    write_output,
)
from huetree.cli.options import add_common, add_inputs_and_output, whole_number
from huetree.formats.reading import SUFFIXES, open_binary, open_image
from huetree.formats.writing import FORMATS
from huetree.jobs.shrink import shrink_file
from huetree.shrinking.shrunk import Shrunk

EXAMPLES = """\
  huetree shrink logo.png                    writes logo-small.png
  huetree shrink site/ -o out/
  huetree shrink site/ -o site/ --force      in place
  huetree shrink chart.png --quality 100     lossless
"""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_inputs_and_output(parser)
    parser.add_argument(
        "--quality",
        type=whole_number(0, 100),
        default=80,
        metavar="Q",
        help="the least score for looks: 70 good, 90 all but identical, 100 lossless (default: 80)",
    )
    add_common(parser, pages=False)


def run(args: argparse.Namespace) -> int:
    mirroring = is_output_folder(args)
    inputs = find_inputs(args.inputs, args.output, everything=mirroring)
    if args.output not in (None, STANDARD_STREAM) and not mirroring:
        _check_same_format(inputs[0], Path(args.output).suffix)
    tasks = list(map(_with_mode, plan(inputs, args, "-small", lambda item: item.relative.suffix)))
    make = partial(_make, args=args)
    records = (
        run_batch(tasks, make, args, _copy_as_it_is) if mirroring else run_batch(tasks, make, args)
    )
    done = [record for record in records if "error" not in record]
    if len(done) > 1 and not args.quiet:
        before, after = (sum(each[key] for each in done) for key in ("input_bytes", "output_bytes"))
        say(f"{len(done)} files: {_saving(before, after)}")
    return finish(records, args)


def _make(task: Task, threads: int | None, args: argparse.Namespace) -> Product:
    item = task.input
    if (
        item.relative.suffix.lower() in SUFFIXES
        or item.name in args.inputs
        or item.piped is not None
    ):
        result = shrink_file(item.source(), args.quality, args.max_pixels, threads)
    else:
        result = Shrunk(_content(item), "original")
    before, after = item.size(), len(result)
    how = f"{result.colors} colours, score {result.score:.0f}" if result.colors else result.how
    summary = "unchanged" if result.how == "original" else f"{_saving(before, after)}, {how}"
    figures: dict[str, object] = {"input_bytes": before, "output_bytes": after, "how": result.how}
    figures |= {"colors": result.colors, "score": round(result.score, 1)}
    return Product(result, summary, figures)


def _with_mode(task: Task) -> Task:
    """A private file stays private, and a script can still be run."""
    if task.input.piped is None:
        with suppress(OSError):
            return replace(task, mode=Path(task.input.name).stat().st_mode & 0o777 | 0o200)
    return task


def _copy_as_it_is(task: Task) -> None:
    """The copy of a site should be whole, even where the site is broken."""
    if Path(task.input.name).is_file() and identity(task.input.name) != identity(task.output):
        write_output(task.output, _content(task.input), mode=task.mode)


def _content(item: Input) -> bytes:
    with open_binary(item.source()) as file:
        return file.read()


def _check_same_format(item: Input, suffix: str) -> None:
    with open_image(item.source()) as file:
        names = {file.format, item.relative.suffix.lower()[1:], ""}
    name = suffix.lower()[1:]
    if name not in names and (FORMATS | {"jpg": "jpeg"}).get(name) != file.format:
        raise ValueError(
            f"shrink keeps the format, here {file.format.upper()}, so it cannot write {suffix}: "
            "quantize converts"
        )


def _saving(before: int, after: int) -> str:
    saved = f"saved {size_text(before - after)} ({(before - after) / max(before, 1):.0%})"
    return f"{size_text(before)} to {size_text(after)}, {saved}"
