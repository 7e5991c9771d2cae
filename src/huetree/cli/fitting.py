"""What the commands that fit a palette share: its options, and one palette for many files."""

import argparse
import inspect
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import fields
from itertools import chain, repeat
from pathlib import Path
from typing import Any

from huetree.cli.console import progress
from huetree.cli.files import Input
from huetree.cli.options import whole_number
from huetree.core.color import SPACES
from huetree.formats.color.profiles import to_srgb
from huetree.formats.inputs import load_for_palette
from huetree.formats.picture import Picture
from huetree.formats.reading import open_image
from huetree.jobs.palette_options import check_plan, load_weights
from huetree.palettes.methods import METHODS, Method
from huetree.palettes.methods.base import EFFORTS
from huetree.palettes.palette import MAX_COLORS, Palette

FITTING_OPTIONS = ("colors", "method", "space", "effort", "alpha", "locked", "weights", "seed")


def add_fitting(parser: argparse.ArgumentParser, colors: int, *, alpha: bool = True) -> Any:
    """Add the options of a fit, each None unless given, and return their group."""
    group = parser.add_argument_group("the palette")
    group.add_argument(
        "-n",
        "--colors",
        type=whole_number(1, MAX_COLORS),
        metavar="N",
        help=f"how many colours, up to {MAX_COLORS} (default: {colors})",
    )
    group.add_argument(
        "--method", choices=METHODS, metavar="NAME", help=f"{', '.join(METHODS)} (default: auto)"
    )
    group.add_argument(
        "--space",
        choices=SPACES,
        help="where error is measured (default: oklab for auto, else rgb)",
    )
    group.add_argument("--effort", choices=EFFORTS, help="how long to search (default: normal)")
    parser.set_defaults(alpha=None)
    if alpha:
        group.add_argument(
            "--alpha", choices=("soft", "binary"), help="binary rounds transparency to on or off"
        )
    group.add_argument(
        "--locked",
        action="append",
        metavar="COLORS",
        help="colours that stay exact and come first: hex codes with commas, or a palette file",
    )
    group.add_argument(
        "--weights", metavar="IMAGE", help="a picture of the input's size, bright where it matters"
    )
    group.add_argument(
        "--seed", type=whole_number(0), metavar="N", help="for random choices (default: 0)"
    )
    own = parser.add_argument_group("options of single methods")
    # Finding them imports every method, which a run of the default one can do without.
    words = parser.get_default("words")
    wanted = any(word.startswith(("--method", "--help", "-h")) for word in words)
    parser.set_defaults(method_options=_method_options() if wanted else {})
    for name, uses in parser.get_default("method_options").items():
        own.add_argument(_flag(name), type=option_value, metavar="VALUE", help=_help(name, uses))
    return group


def given_fitting(args: argparse.Namespace) -> list[str]:
    """The flags of a fit that were given."""
    names = (*FITTING_OPTIONS, *args.method_options)
    return [_flag(name) for name in names if getattr(args, name) is not None]


def fitting_options(args: argparse.Namespace, colors: int) -> dict[str, Any]:
    """The keywords for `quantize` or `fit_palette`, checked once for all files."""
    options = {
        "colors": args.colors or colors,
        "method": _method(args),
        "space": args.space,
        "effort": args.effort or "normal",
        "alpha": args.alpha or "soft",
        "locked": [color for text in args.locked or () for color in palette_argument(text)],
        "seed": args.seed or 0,
    }
    check_plan(**options, weighted=args.weights is not None, threads=args.threads)
    return options | {"weights": None if args.weights is None else load_weights(args.weights)}


def given_palette(args: argparse.Namespace, allowed: Sequence[str]) -> Palette | None:
    """The palette of --palette, which leaves only the `allowed` flags of a fit with any effect."""
    if args.palette is None:
        return None
    given = given_fitting(args) + ["--shared"] * getattr(args, "shared", False)
    if idle := [flag for flag in given if flag not in allowed]:
        raise ValueError(f"--palette is used as it is, with no fit: drop {', '.join(idle)}")
    return palette_argument(args.palette)


def palette_argument(text: str) -> Palette:
    """A palette file, or hex codes with commas between them."""
    if Path(text).exists() or Path(text).suffix:
        return Palette.load(text)
    return Palette(text.replace(",", " ").split() or [text])


def frames_of(item: Input, args: argparse.Namespace) -> Iterator[Picture]:
    """Each picture of a file that counts for a shared palette, as sRGB."""
    with open_image(item.source(), args.max_pixels) as file:
        if file.decoder.animated and args.page is None:
            for picture, _ in file.frames():
                yield to_srgb(load_for_palette(picture))
        else:
            yield to_srgb(load_for_palette(file.picture(args.page)))


def fit_shared(
    inputs: Sequence[Input],
    options: dict[str, Any],
    args: argparse.Namespace,
    on_failure: Callable[[Input, Exception], object],
) -> Palette | None:
    """One palette for all inputs that can be read, or None if none can."""
    from huetree.jobs.fit_palette import fit_palette

    at_hand: list[str] = []

    def pictures(advance: Callable[[], None]) -> Iterator[Picture]:
        for item in inputs:
            at_hand[:] = [item.name]
            try:
                yield from frames_of(item, args)
            except ValueError as error:
                on_failure(item, error)
            advance()
        at_hand.clear()

    weights = options["weights"]
    if weights is not None:
        # `fit_palette` wants weights for each picture, so they must be counted first.
        count = sum(1 for _ in pictures(lambda: None))
        options = options | {"weights": repeat(weights, count)}
    with progress("palette", len(inputs)) as advance:
        readable = pictures(advance)
        if (first := next(readable, None)) is None:
            return None
        try:
            return fit_palette(chain([first], readable), **options, threads=args.threads)
        except ValueError as error:  # The options do not suit the file that was being read.
            raise ValueError(": ".join([*at_hand, str(error)])) from None


def _method(args: argparse.Namespace) -> Method:
    name, own = args.method or "auto", {}
    for option, uses in args.method_options.items():
        if getattr(args, option) is not None:
            if name not in uses:
                raise ValueError(f"{_flag(option)} needs --method {' or '.join(uses)}, not {name}")
            own[option] = getattr(args, option)
    return make_method(name, own)


def make_method(name: str, options: dict[str, object]) -> Method:
    """A method with typed options, where a value of the wrong kind is bad usage like any other."""
    try:
        return METHODS[name](**options)
    except TypeError as error:
        raise ValueError(str(error)) from None


def _method_options() -> dict[str, list[str]]:
    """For each field of any method, the methods that have it."""
    options: dict[str, list[str]] = {}
    for name, method in METHODS.items():
        for field in fields(method):
            options.setdefault(field.name, []).append(name)
    return options


def _help(option: str, names: list[str]) -> str:
    """What the methods' docstrings say of a field, with its default."""
    said: dict[str, list[str]] = {}
    for name in names:
        method = METHODS[name]
        docs = "\n".join(inspect.cleandoc(base.__doc__ or "") for base in method.__mro__)
        found = re.search(rf"^ {{4}}{option}: (.*(\n {{8}}.*)*)", docs, re.M)
        text = f"{found[1] if found else ''} (default: {getattr(method, option)})"
        said.setdefault(text.replace("%", "%%"), []).append(name)
    return " ".join(f"{', '.join(users)}: {text}" for text, users in said.items())


def _flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def option_value(text: str) -> object:
    """A number, a list of colours, or else a word or file name, for the method to check."""
    if re.fullmatch(r"#[0-9a-fA-F]+", text):
        return [text]
    for kind in (int, float):
        try:
            return kind(text)
        except ValueError:
            continue
    return text.split(",") if "," in text else text
