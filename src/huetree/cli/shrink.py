"""Make images smaller, in their own format: never larger, and never visibly worse.

With an output folder, names and folders are kept, and files that are not images are copied.
Hidden files, and links that lead out of a folder, are left out.
"""

import argparse
from collections.abc import Mapping, Sequence
from typing import Any

from huetree.cli.batch import batch_options, finish, left_out, records_of
from huetree.cli.console import in_flags, progress, say, size_text
from huetree.cli.options import add_common, add_inputs_and_output, given, whole_number
from huetree.formats.metadata.stripping import STRIPS
from huetree.jobs.batches.outcomes import Outcome
from huetree.jobs.batches.shrink import shrink_files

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
        metavar="Q",
        help="the least score for looks: 70 good, 90 all but identical, 100 lossless (default: 80)",
    )
    parser.add_argument(
        "--strip",
        choices=STRIPS,
        help="the metadata to remove (default: location in a copy, none in place)",
    )
    add_common(parser, pages=False)


def run(args: argparse.Namespace) -> int:
    options = given(args, ("quality", "strip")) | batch_options(args, _describe)
    with progress("shrink") as advance:
        outcomes = shrink_files(args.inputs, args.output, **options, progress=advance)
    if len(outcomes) > 1 and not args.quiet:
        say(_totals(outcomes))
    return finish(records_of(outcomes), args)


def _describe(figures: Mapping[str, Any]) -> str:
    parts = ["unchanged"]
    if figures["how"] != "original":
        how = "{colors} colours, score {score:.0f}" if figures["colors"] else "{how}"
        parts = [_saving(figures["input_bytes"], figures["output_bytes"]), how.format_map(figures)]
    removed = f"; removed {', '.join(figures['removed'])}" if figures["removed"] else ""
    return (
        ", ".join(parts) + removed + (f"; {in_flags(figures['note'])}" if figures["note"] else "")
    )


def _totals(outcomes: Sequence[Outcome]) -> str:
    done = [outcome.figures for outcome in outcomes if outcome.figures]
    before, after = (sum(each[key] for each in done) for key in ("input_bytes", "output_bytes"))
    parts = [f"{len(done)} file{'s' * (len(done) != 1)}: {_saving(before, after)}"]
    if removed := dict.fromkeys(kind for each in done for kind in each["removed"]):
        parts.append(f"removed {', '.join(removed)}")
    return "; ".join(parts + left_out(outcomes))


def _saving(before: int, after: int) -> str:
    saved = f"saved {size_text(before - after)} ({(before - after) / max(before, 1):.0%})"
    return f"{size_text(before)} to {size_text(after)}, {saved}"
