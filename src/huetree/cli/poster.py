"""Flatten an image to a few colours without specks: as a picture, as layers or as SVG."""

import argparse

from huetree.cli import fitting
from huetree.cli.batch import check_outputs
from huetree.cli.console import counted, print_json, progress, say
from huetree.cli.options import add_common, add_packing, given, whole_number
from huetree.cli.svg_options import add_svg_options, svg_options
from huetree.core.checks import check_used
from huetree.core.progress import reporting, stage
from huetree.formats.devices import DEVICE_FORMATS, Packing, header_name
from huetree.formats.inputs import load_for_palette
from huetree.formats.writing import FORMATS
from huetree.jobs.batches.inputs import single_input
from huetree.jobs.batches.outputs import is_folder, named_format, write_output
from huetree.jobs.poster import COLORS, poster
from huetree.posters.poster import layers_in

EXAMPLES = """\
  huetree poster photo.jpg                         writes photo-poster.png
  huetree poster logo.png -o logo.svg              traces it into curves
  huetree poster photo.jpg -n 6 --min-area 200 --shapes cutout -o cut.svg
  huetree poster photo.jpg --palette inks.gpl --layers screens/
"""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("input", metavar="INPUT", help="an image, or -")
    parser.add_argument(
        "-o", "--output", metavar="FILE", help="a picture, an SVG, or - (default: beside the input)"
    )
    parser.add_argument(
        "--format",
        choices=sorted({"svg", *FORMATS, *DEVICE_FORMATS}),
        type=str.lower,
        help="for an output without a given name (default: png)",
    )
    parser.add_argument("--layers", metavar="FOLDER", help="also write one mask for each colour")
    parser.add_argument(
        "--min-area",
        type=whole_number(1),
        metavar="PIXELS",
        help="the smallest area of one colour (default: noise goes, and clear details stay)",
    )
    add_svg_options(parser)
    fitting.add_palette(fitting.add_fitting(parser, COLORS, alpha=False))
    devices = parser.add_argument_group("panels and games")
    devices.add_argument("--background", metavar="COLOR", help="behind transparent pixels")
    add_packing(devices)
    add_common(parser)


def run(args: argparse.Namespace) -> int:
    options = fitting.fitting_options(args)
    if "palette" in options:
        check_used(options, ("palette", "space"), "`palette` is used as it is, with no fit")
    item = single_input(args.input)
    output = args.output
    if output is None or is_folder(output):
        output = item.beside(f"-poster.{args.format or 'png'}", output)
    format = named_format(output, args.format, also=["svg", *DEVICE_FORMATS]) or "png"
    style, packing = svg_options(args, format), given(args, Packing._fields)
    Packing(**packing).check(format)
    check_outputs([output, *map(str, layers_in(args.layers) if args.layers else ())], args)

    with progress("poster") as advance, reporting(advance):
        picture = load_for_palette(item.source(), page=args.page, max_pixels=args.max_pixels)
        if args.background is not None:
            from huetree.resizing.framing import Framing

            picture = Framing.of(None, args.background, args.max_pixels).apply(picture)
        with stage(0.6 if format == "svg" else 0.9):
            result = poster(picture, **options, min_area=args.min_area, threads=args.threads)
        if format == "svg":
            write_output(output, result.to_svg(**style, threads=args.threads).encode(), text=True)
        else:
            name = header_name(output, format)
            write_output(output, result.encode(format, **packing, name=name, threads=args.threads))
        if args.layers:
            result.save_layers(args.layers)
    masks = [str(path) for path in layers_in(args.layers)] if args.layers else []

    if not args.quiet:
        beside = f", {len(masks)} layers in {args.layers}" if args.layers else ""
        say(f"{item.name} -> {output}: {counted(len(result.palette), 'colour')}{beside}")
    if args.json:
        colors = result.palette.to_srgb().hex()
        print_json({"input": item.name, "output": output, "palette": colors, "layers": masks})
    return 0
