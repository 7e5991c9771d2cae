"""Divide an image into connected regions, and paint each in its mean colour."""

import argparse
from contextlib import nullcontext

from huetree.cli.hierarchies import arguments, running
from huetree.jobs.chunked.schedulers import connected
from huetree.jobs.regions.segment import CRITERIA, segment
from huetree.regions.levels import USUAL_REGIONS

EXAMPLES = """\
  huetree segment photo.jpg                      writes photo-100-regions.png
  huetree segment photo.jpg -n 50 --labels labels.png --table regions.csv
  huetree segment photo.jpg --criterion objects --max-cost 0.5 --overlay objects.png
  huetree segment photo.jpg --criterion objects --markers scribbles.png --labels labels.png
  huetree segment scan.tif --mask tissue.png --max-sigma 8 --overlay borders.png
  huetree segment photo.jpg -n 1000 --smoothness 1 --space lab --labels superpixels.png
  huetree segment brain.nii.gz -n 500 --smoothness 1 --labels parcels.nii.gz
  huetree segment slide.zarr -n 5000 --labels labels.zarr --scheduler tcp://127.0.0.1:8786
  huetree segment photo.jpg --html explore.html  choose the count by eye
  huetree segment photo.jpg --tree photo.npz     build once,
  huetree segment photo.npz -n 2000              and cut again
"""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    building = arguments.add_arguments(parser, "regions", USUAL_REGIONS)
    building.add_argument(
        "--criterion",
        choices=CRITERIA,
        default=argparse.SUPPRESS,
        help="keep the picture faithful, or follow its objects (default: error)",
    )
    building.add_argument(
        "--connectivity",
        type=int,
        choices=(4, 8, 6, 18, 26),
        default=argparse.SUPPRESS,
        help="8 lets regions connect at corners, as 18 and 26 do in a volume (default: 4 or 6)",
    )
    building.add_argument(
        "--smoothness",
        type=float,
        default=argparse.SUPPRESS,
        metavar="S",
        help="prefer compact regions; 1 suits superpixels (default: 0, or 1 for objects)",
    )
    building.add_argument(
        "--scheduler", metavar="ADDRESS", help="merge on the Dask cluster there, as tcp://host:8786"
    )


def run(args: argparse.Namespace) -> int:
    with connected(args.scheduler, as_default=True) if args.scheduler else nullcontext():
        return running.run(args, segment)
