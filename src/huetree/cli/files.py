"""The files of a command line."""

from huetree.cli.batch import check_outputs as check_outputs
from huetree.jobs.batches.inputs import STANDARD_STREAM as STANDARD_STREAM
from huetree.jobs.batches.inputs import Input as Input
from huetree.jobs.batches.inputs import single_input as single_input
from huetree.jobs.batches.outputs import is_folder as is_folder
from huetree.jobs.batches.outputs import write_output as write_output
