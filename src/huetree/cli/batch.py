"""What the commands on many files print: a line for each file, totals, and JSON."""

import argparse
from collections.abc import Callable, Sequence
from typing import Any

from huetree.cli.console import complain, in_flags, print_json, say
from huetree.jobs.batches import outputs
from huetree.jobs.batches.inputs import STANDARD_STREAM, is_pipe
from huetree.jobs.batches.outcomes import Outcome, Report
from huetree.jobs.batches.walks.exclusions import NO_GITIGNORE
from huetree.jobs.batches.walks.listing import BY_PATTERN, COMMON_REASONS, EXCLUDED, HIDDEN, IGNORED


def check_json(args: argparse.Namespace, *targets: str | None) -> None:
    if args.json and STANDARD_STREAM in targets:
        raise ValueError("--json needs standard output for itself: give the output a file name")


def check_outputs(targets: Sequence[str | None], args: argparse.Namespace) -> None:
    """Refuse, before any work, outputs that cannot be written as the flags ask."""
    check_json(args, *targets)
    outputs.check_outputs(targets, args.force)


def batch_options(args: argparse.Namespace, describe: Callable[[Any], str]) -> dict[str, Any]:
    """The keywords of a batch with a result for each input, which `describe` may sum up."""
    piped = args.output is None and not vars(args).get("check") and any(map(is_pipe, args.inputs))
    check_json(args, STANDARD_STREAM if piped else args.output)

    def line(outcome: Outcome) -> str:
        arrow = "" if outcome.output in (None, outcome.input) else f" -> {outcome.output}"
        return (text := describe(outcome.figures)) and f"{outcome.input}{arrow}: {text}"

    return common_options(args, line) | {"scheduler": args.scheduler}


def common_options(
    args: argparse.Namespace, line: Callable[[Outcome], str] | None = None
) -> dict[str, Any]:
    """The keywords that all calls on files take. `line` is what to say of a file that is done."""
    names = ("force", "threads", "max_pixels", "page")
    options = {name: getattr(args, name) for name in names if name in args}
    exclude = [NO_GITIGNORE] * args.no_gitignore + args.exclude
    return options | {"exclude": exclude, "report": _reporter(args.quiet, line)}


def left_out(outcomes: Sequence[Outcome]) -> list[str]:
    """How many files and whole folders were left out, for each kind of reason."""
    reasons = [outcome.skipped for outcome in outcomes if outcome.skipped]
    counts = {
        "hidden left out": reasons.count(HIDDEN),
        "excluded": reasons.count(EXCLUDED),
        "that git ignores left out (see --no-gitignore)": reasons.count(IGNORED),
        "linked or special left out": sum(reason not in COMMON_REASONS for reason in reasons),
    }
    return [f"{count:,} {words}" for words, count in counts.items() if count]


def say_left_out(outcomes: Sequence[Outcome], args: argparse.Namespace) -> None:
    """Count what patterns have left out, for a command that has no totals."""
    by_pattern = [outcome for outcome in outcomes if outcome.skipped in BY_PATTERN]
    if by_pattern and not args.quiet:
        say("; ".join(left_out(by_pattern)))


def record_of(outcome: Outcome) -> dict[str, Any]:
    """An outcome for --json."""
    output = {} if outcome.output is None else {"output": outcome.output}
    error = {} if outcome.error is None else {"error": in_flags(outcome.error)}
    return {"input": outcome.input, **output, **outcome.figures, **error}


def records_of(outcomes: Sequence[Outcome]) -> list[dict[str, Any]]:
    return [record_of(outcome) for outcome in outcomes if not outcome.skipped]


def finish(records: Sequence[dict[str, Any]], args: argparse.Namespace) -> int:
    """Print the figures if asked, and return the exit status."""
    failed = sum("error" in record for record in records)
    if failed and len(records) > 1:
        say(f"huetree: {failed} of {len(records)} files failed")
    if args.json:
        print_json(records)
    return 1 if failed else 0


def _reporter(quiet: bool, line: Callable[[Outcome], str] | None) -> Report:
    def report(outcome: Outcome) -> None:
        if outcome.error:
            complain(outcome.error)
        elif outcome.skipped:
            if outcome.skipped not in COMMON_REASONS and not quiet:
                say(f"{outcome.input} is left out: {outcome.skipped}")
        elif line and not quiet and (text := line(outcome)):
            say(text)

    return report
