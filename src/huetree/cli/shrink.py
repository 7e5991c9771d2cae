"""Make images smaller, in their own format: never larger, and never visibly worse.

With an output folder, names and folders are kept, and files that are not images are copied.
Hidden files, and links that lead out of a folder, are left out. What git ignores is not shrunk.
"""

import argparse
from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from huetree.cli.batch import batch_options, finish, left_out, records_of
from huetree.cli.console import counted, in_flags, progress, say, size_text
from huetree.cli.options import add_common, add_inputs_and_output, given, whole_number
from huetree.formats.metadata.stripping import STRIPS
from huetree.jobs.batches.outcomes import Outcome
from huetree.jobs.batches.shrink import CHECK_THRESHOLD, LFS_NOTE, shrink_files

EXAMPLES = """\
  huetree shrink logo.png                    writes logo-small.png
  huetree shrink site/ -o out/
  huetree shrink . --in-place --exclude vendor/
  huetree shrink . --check                   fails if a file could be smaller
  huetree shrink chart.png --quality 100     lossless
"""
# These go to the call as they are.
OPTIONS = ("in_place", "check", "threshold", "quality", "strip")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_inputs_and_output(parser)
    parser.add_argument("--in-place", action="store_true", help="replace each image by its result")
    parser.add_argument(
        "--check", action="store_true", help="write nothing; exit with 1 if a file could be smaller"
    )
    parser.add_argument(
        "--threshold",
        type=percent,
        metavar="PERCENT",
        help=f"the least saving that counts (default: {CHECK_THRESHOLD} to check, 0 in place)",
    )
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


def percent(text: str) -> float:
    return float(text.removesuffix("%"))


def run(args: argparse.Namespace) -> int:
    is_batch = len(args.inputs) > 1 or Path(args.inputs[0]).is_dir()
    options = given(args, OPTIONS) | batch_options(args, partial(_describe, is_batch=is_batch))
    with progress("shrink") as advance:
        outcomes = shrink_files(args.inputs, args.output, **options, progress=advance)
    if (is_batch or outcomes[0].skipped) and not args.quiet:
        say(_totals(outcomes, args))
    shrinkable = [outcome for outcome in outcomes if outcome.figures.get("shrinkable")]
    for outcome in shrinkable if args.quiet else ():
        say(f"{outcome.input}: {_describe(outcome.figures, is_batch)}")
    if shrinkable:
        files = counted(len(shrinkable), "file")
        say(f"huetree: {files} to shrink: run huetree shrink with --in-place")
    return finish(records_of(outcomes), args) or int(bool(shrinkable))


def _describe(figures: Mapping[str, Any], is_batch: bool) -> str:
    """A file's line. Among many, one that stays has none, unless it may hold a location."""
    note = f"; {in_flags(figures['note'])}" if figures["note"] else ""
    if figures["how"] == "original":
        return "" if is_batch and "location" not in note else f"unchanged{note}"
    how = "{colors} colours, score {score:.0f}" if figures["colors"] else "{how}"
    is_check = "shrinkable" in figures
    saving = _saving(figures["input_bytes"], figures["output_bytes"], is_check)
    removed = f"; {_removal(figures['removed'], is_check)}" if figures["removed"] else ""
    return f"{saving}, {how.format_map(figures)}{removed}{note}"


def _totals(outcomes: Sequence[Outcome], args: argparse.Namespace) -> str:
    done = [outcome.figures for outcome in outcomes if outcome.figures]
    before, after = (sum(each[key] for each in done) for key in ("input_bytes", "output_bytes"))
    parts = [f"{counted(len(done), 'file')}: {_saving(before, after, args.check)}"]
    if removed := dict.fromkeys(kind for each in done for kind in each["removed"]):
        parts.append(_removal(removed, args.check))
    notes = [each["note"] for each in done if each["how"] == "original"]
    pointers = notes.count(LFS_NOTE)
    counts = {
        "unchanged": len(notes) - pointers,
        "not fetched from Git LFS": pointers,
        "that git ignores copied, not shrunk (see --no-gitignore)": sum(
            "ignored" in each for each in done
        ),
    }
    parts += [f"{count:,} {words}" for words, count in counts.items() if count]
    return "; ".join(parts + left_out(outcomes))


def _removal(kinds: Iterable[str], is_check: bool) -> str:
    return f"{'could remove' if is_check else 'removed'} {', '.join(kinds)}"


def _saving(before: int, after: int, is_check: bool) -> str:
    saved = f"{size_text(before - after)} ({(before - after) / max(before, 1):.0%})"
    verb = "could save" if is_check else "saved"
    return f"{size_text(before)} to {size_text(after)}, {verb} {saved}"
