"""Reduce images and animations to a few colours: their own, one shared palette, or a given one."""

import argparse
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from huetree.cli import fitting
from huetree.cli.batch import Product, Task, finish, plan, run_batch
from huetree.cli.console import size_text
from huetree.cli.files import STANDARD_STREAM, Input, find_inputs, is_output_folder
from huetree.cli.options import add_common, add_inputs_and_output
from huetree.formats.color.profiles import to_srgb
from huetree.formats.errors import ImageError
from huetree.formats.inputs import load_for_palette
from huetree.formats.picture import Picture
from huetree.formats.reading import open_image
from huetree.formats.writing import FORMATS, MAX_INDEXED_COLORS, choose_format, encode_indexed
from huetree.jobs.palette_options import check_dither
from huetree.jobs.quantize import quantize
from huetree.palettes.indexed import Indexed
from huetree.palettes.palette import Palette
from huetree.palettes.transparency import on_or_off

EXAMPLES = """\
  huetree quantize photo.jpg                       writes photo-256-colors.png
  huetree quantize photo.jpg -n 16 -o small.gif
  huetree quantize photos/ -o out/ --format webp
  huetree quantize sprites/ -n 32 --shared --locked 000000,ffffff -o out/
  huetree quantize photo.jpg --palette e-paper.gpl --dither ordered
  huetree quantize photo.jpg --method kmeans --metric l1
  huetree quantize clip.gif -n 64                  stays animated
"""
COLORS = 256
# These have no place for a colour profile.
SRGB_FORMATS = ("gif", "bmp")

# From a picture, the keywords of a fit and a number of threads to the result.
Painter = Callable[[Picture, dict[str, Any], int | None], Indexed]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_inputs_and_output(parser)
    parser.add_argument(
        "--format",
        choices=sorted(FORMATS),
        type=str.lower,
        help="for outputs without a given name (default: png, or an animation's own)",
    )
    group = fitting.add_fitting(parser, COLORS)
    group.add_argument("--shared", action="store_true", help="fit one palette to all inputs")
    group.add_argument(
        "--palette", metavar="COLORS", help="use exactly this palette file, or these hex codes"
    )
    group.add_argument(
        "--dither",
        type=_dither,
        metavar="STRENGTH",
        help="0 to 1, or ordered (default: where banding would show; 1 with --palette)",
    )
    add_common(parser)


def run(args: argparse.Namespace) -> int:
    format = _named_format(args)
    options = fitting.fitting_options(args, COLORS)
    palette = fitting.given_palette(args, allowed=("--space", "--alpha", "--effort"))
    count = options["colors"] if palette is None else len(palette)
    if format == "gif" and (count > MAX_INDEXED_COLORS or args.alpha == "soft"):
        raise ValueError("GIF holds 256 colours, with on or off transparency: use PNG or WebP")

    def suffix(item: Input) -> str:
        return "." + (args.format or _own_format(item, args))

    tasks = plan(find_inputs(args.inputs, args.output), args, f"-{count}-colors", suffix)
    if args.shared:
        if any(_format_of(task, args) == "gif" for task in tasks):
            options["alpha"] = "binary"
        # A file that cannot be read is reported when its turn comes.
        palette = fitting.fit_shared([task.input for task in tasks], options, args, lambda *_: None)
    paint = _painter(palette, args)
    make = partial(_make, paint=paint, options=options, args=args)
    return finish(run_batch(tasks, make, args), args)


def _make(
    task: Task, threads: int | None, paint: Painter, options: dict[str, Any], args: Any
) -> Product:
    format, footage = _format_of(task, args), None
    with open_image(task.input.source(), args.max_pixels) as file:
        if file.decoder.animated and args.page is None:
            from huetree.animation.frames import Frames
            from huetree.animation.stack import FrameStack

            footage = FrameStack.of(Frames.of_file(file))
            picture = footage.strip(8 if args.dither == "ordered" else 1)
            if options["weights"] is not None:
                options = options | {
                    "weights": footage.repeat(
                        options["weights"], 8 if args.dither == "ordered" else 1
                    )
                }
        else:
            picture = load_for_palette(file.picture(args.page))
    if format in SRGB_FORMATS:
        picture = to_srgb(picture)
    if options["alpha"] == "binary" or (format == "gif" and args.alpha is None):
        picture = Picture(on_or_off(picture.pixels), picture.tags)
    result = paint(picture, options, threads)
    del picture  # The encoder can use its memory.

    colors, effort = result.palette.colors, options["effort"]
    if footage is None:
        data = encode_indexed(
            result.indices, colors, result.tags, format, effort=effort, threads=threads
        )
        frames, (height, width) = 1, result.indices.shape
    else:
        data = footage.animate(result).encode(format, effort=effort, threads=threads)
        frames, height, width, _ = footage.pixels.shape
    before = task.input.size()
    summary = f"{len(colors)} colours, {size_text(before)} to {size_text(len(data))}"
    figures = {"width": width, "height": height, "frames": frames, "colors": len(colors)}
    figures |= {"input_bytes": before, "output_bytes": len(data)}
    return Product(data, summary if frames == 1 else f"{frames} frames, {summary}", figures)


def _painter(palette: Palette | None, args: argparse.Namespace) -> Painter:
    def paint(picture: Picture, options: dict[str, Any], threads: int | None) -> Indexed:
        if palette is None:
            return quantize(picture, **options, dither=args.dither, threads=threads)
        from huetree.jobs.remap import paint_with, remap

        if not args.shared:
            return remap(picture, palette, space=args.space, dither=args.dither, threads=threads)
        method = options["method"]
        space, dither = args.space or method.spaces[0], check_dither(args.dither, method.dither)
        return paint_with(picture, palette, space, dither, threads, fitted=True)

    return paint


def _named_format(args: argparse.Namespace) -> str | None:
    """The format that the arguments name, if any."""
    format = args.format and choose_format(None, args.format)
    if args.output in (None, STANDARD_STREAM) or is_output_folder(args):
        return format
    if format is None:
        return choose_format(args.output)
    if Path(args.output).suffix and choose_format(args.output) != format:
        raise ValueError(f"--format {args.format} contradicts the name {args.output}: drop one")
    return format


def _format_of(task: Task, args: argparse.Namespace) -> str:
    if args.format or task.output != STANDARD_STREAM:
        return choose_format(task.output, args.format)
    return _own_format(task.input, args)


def _own_format(item: Input, args: argparse.Namespace) -> str:
    """PNG, except that an animated GIF or WebP stays what it is."""
    try:
        with open_image(item.source()) as file:
            animated = file.decoder.animated and args.page is None
            return file.format if animated and file.format in FORMATS else "png"
    except ImageError:
        return "png"


def _dither(text: str) -> object:
    try:
        return check_dither(text if text == "ordered" else float(text), 0)
    except ValueError:
        raise argparse.ArgumentTypeError(f"must be 0 to 1 or ordered, not {text!r}") from None
