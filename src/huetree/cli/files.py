"""The files of a command line."""

import argparse
from collections.abc import Sequence

from huetree.cli.batch import check_json
from huetree.jobs.batches import outputs
from huetree.jobs.batches.inputs import STANDARD_STREAM as STANDARD_STREAM
from huetree.jobs.batches.inputs import Input as Input
from huetree.jobs.batches.inputs import single_input as single_input
from huetree.jobs.batches.outputs import is_folder as is_folder
from huetree.jobs.batches.outputs import write_output as write_output


def check_outputs(targets: Sequence[str | None], args: argparse.Namespace) -> None:
    """Refuse, before any work, outputs that cannot be written as the flags ask."""
    check_json(args, *targets)
    outputs.check_outputs(targets, args.force)
