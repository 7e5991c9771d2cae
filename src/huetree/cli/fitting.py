"""What the commands that fit a palette share: the options of a fit."""

import argparse
import inspect
import re
from dataclasses import fields
from pathlib import Path
from typing import Any

from huetree.cli.options import given, whole_number
from huetree.cli.wording import flag_of
from huetree.core.color import SPACES
from huetree.palettes.methods import METHODS, Method
from huetree.palettes.methods.base import EFFORTS
from huetree.palettes.palette import MAX_COLORS, Palette

# These go to the call as they are.
PLAIN_OPTIONS = ("colors", "space", "effort", "alpha", "weights", "seed")


def add_fitting(
    parser: argparse.ArgumentParser, colors: int, *, alpha: bool = True, keep: bool = False
) -> Any:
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
    if alpha:
        group.add_argument(
            "--alpha",
            choices=("soft", "binary", *["keep"] * keep),
            help="binary rounds transparency to on or off"
            + "; keep saves the colour under alpha 0 too, for filtered textures" * keep,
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
    parser.set_defaults(method_options=_method_options() if parser.get_default("rare") else {})
    for name, uses in parser.get_default("method_options").items():
        own.add_argument(flag_of(name), type=option_value, metavar="VALUE", help=_help(name, uses))
    return group


def add_palette(group: Any) -> None:
    group.add_argument(
        "--palette", metavar="COLORS", help="use exactly this palette file, or these hex codes"
    )


def fitting_options(args: argparse.Namespace) -> dict[str, Any]:
    """The keywords for the call, of those options of a fit and `palette` that were given."""
    options = given(args, PLAIN_OPTIONS)
    if given(args, ["method", *args.method_options]):
        options["method"] = _method(args)
    if args.locked:
        options["locked"] = [color for text in args.locked for color in palette_argument(text)]
    if getattr(args, "palette", None) is not None:
        options["palette"] = palette_argument(args.palette)
    return options


def palette_argument(text: str) -> Palette:
    """A palette file, or hex codes with commas between them."""
    if Path(text).exists() or Path(text).suffix:
        return Palette.load(text)
    return Palette(text.replace(",", " ").split() or [text])


def _method(args: argparse.Namespace) -> Method:
    name, own = args.method or "auto", {}
    for option, uses in args.method_options.items():
        if getattr(args, option) is not None:
            if name not in uses:
                raise ValueError(
                    f"{flag_of(option)} needs --method {' or '.join(uses)}, not {name}"
                )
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
