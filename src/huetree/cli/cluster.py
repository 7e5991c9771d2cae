"""Group an image's pixels by colour, wherever they lie, and paint each group in its mean."""

import argparse

from huetree.cli.hierarchies import arguments, running
from huetree.cli.options import whole_number
from huetree.jobs.regions.cluster import cluster
from huetree.regions.levels import USUAL_CLUSTERS

EXAMPLES = """\
  huetree cluster photo.jpg                      writes photo-12-clusters.png
  huetree cluster bands.tif -n 6 --labels classes.tif --table classes.csv
  huetree cluster photo.jpg -n 16 --superpixels none --refine
  huetree cluster photo.jpg --html explore.html  choose the count by eye
"""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    building = arguments.add_arguments(parser, "clusters", USUAL_CLUSTERS)
    building.add_argument(
        "--superpixels",
        type=lambda text: None if text.lower() == "none" else whole_number(1)(text),
        default=argparse.SUPPRESS,
        metavar="N",
        help='the regions to start from, or "none" for the distinct colours (default: 1000)',
    )


def run(args: argparse.Namespace) -> int:
    return running.run(args, cluster)
