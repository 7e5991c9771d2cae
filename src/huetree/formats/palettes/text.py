"""Palettes as text: GIMP, JASC, JSON, CSS and lists of hex codes."""

import json
import re
from collections.abc import Sequence
from typing import TypeAlias

from huetree.formats.palettes.hex_codes import (
    HEX,
    SEPARATORS,
    format_hex,
    is_comment,
    parse_hex,
    parse_hex_list,
)

# Red, green, blue and perhaps alpha, from 0 to 255.
Color: TypeAlias = Sequence[int]

GIMP_FIELD = re.compile(r"(name|columns|channels)\s*:\s*(.*)", re.I)
TRAILING_COMMA = re.compile(r",(?=\s*+[\]}])")
# Strings are matched too, so that the slashes of an address within one start no comment.
STRING_OR_COMMENT = re.compile(r'("(?:[^"\\\n]|\\.)*+"?)|//.*')
CSS_COMMENT = re.compile(r"/\*.*?(\*/|\Z)", re.S)
CSS_PROPERTY = re.compile(r"(?<![\w-])(--[\w-]++)\s*+:([^;}]*)")


def parse_text(data: bytes) -> list[Color]:
    """The colours of a text palette, whose kind is told by its content."""
    text = data.decode(json.detect_encoding(data), errors="replace")
    numbered = [(number, line.strip()) for number, line in enumerate(text.splitlines(), 1)]
    lines = [(number, line) for number, line in numbered if line and not is_comment(line)]
    # Only in a list of hex codes can a line that starts with "#" be a colour.
    lines = [(number, line) for number, line in lines if not line.startswith("#")]
    heading = " ".join(lines[0][1].lower().split()) if lines else ""
    if heading.startswith(("[", "{")):
        # Comments become empty lines, so that messages count lines as the file does.
        kept = dict(lines)
        return _parse_json("\n".join(kept.get(number, "") for number, _ in numbered))
    if heading.startswith("gimp palette"):
        return _parse_gimp(lines[1:])
    if heading.startswith("jasc-pal"):
        return _parse_jasc(lines[1:])
    if "{" in text and (properties := CSS_PROPERTY.findall(CSS_COMMENT.sub(" ", text))):
        return [_parse_css_property(name, value.strip()) for name, value in properties]
    return [*parse_hex_list(text)]


def format_gimp(colors: Sequence[Color]) -> str:
    # The line that announces alpha is Aseprite's extension.
    heading = "GIMP Palette\n" + ("Channels: RGBA\n" if len(colors[0]) == 4 else "") + "#\n"
    rows = (" ".join(f"{value:3}" for value in color) for color in colors)
    return heading + "".join(
        f"{row}\t{format_hex(color)[1:]}\n" for row, color in zip(rows, colors, strict=True)
    )


def format_jasc(colors: Sequence[Color]) -> str:
    rows = (" ".join(map(str, color)) for color in colors)
    return "\r\n".join(["JASC-PAL", "0100", str(len(colors)), *rows, ""])


def format_hex_lines(colors: Sequence[Color]) -> str:
    return "".join(format_hex(color)[1:] + "\n" for color in colors)


def format_json(colors: Sequence[Color]) -> str:
    return json.dumps([format_hex(color) for color in colors], indent=2) + "\n"


def format_css(colors: Sequence[Color]) -> str:
    rows = (f"  --color-{number}: {format_hex(color)};" for number, color in enumerate(colors, 1))
    return "\n".join([":root {", *rows, "}", ""])


def _parse_css_property(name: str, value: str) -> Color:
    # Passing over it could drop a colour in another notation, and shift every later index.
    if not (value.startswith("#") and HEX.fullmatch(value)):
        raise ValueError(f"{name[:40]} is {value[:40]!r}: in a palette, each must be a hex colour")
    return parse_hex(value)


def _parse_gimp(lines: list[tuple[int, str]]) -> list[Color]:
    colors, channels = [], 3
    for number, line in lines:
        if not (field := GIMP_FIELD.match(line)):
            colors.append(_parse_numbers(number, SEPARATORS.split(line)[:channels], channels))
        elif field[1].lower() == "channels" and field[2].upper() == "RGBA":
            channels = 4
    return colors


def _parse_jasc(lines: list[tuple[int, str]]) -> list[Color]:
    if len(lines) < 2 or not re.fullmatch(r"[0-9]{1,6}", lines[1][1]):
        raise ValueError("JASC-PAL must be followed by a version and the number of colours")
    rows = [(number, re.split(r"#|//|;", line)[0].split()) for number, line in lines[2:]]
    colors = [_parse_numbers(number, words, 4 if len(words) == 4 else 3) for number, words in rows]
    if len(colors) != int(lines[1][1]):
        raise ValueError(f"line {lines[1][0]} promises {lines[1][1]} colours; {len(colors)} follow")
    return colors


def _parse_numbers(number: int, words: list[str], channels: int) -> Color:
    whole = all(re.fullmatch(r"[0-9]{1,3}", word) and int(word) < 256 for word in words)
    if len(words) != channels or not whole:
        found = " ".join(words)[:40]
        raise ValueError(f"line {number}: {found!r} is not {channels} whole numbers from 0 to 255")
    return [int(word) for word in words]


def _parse_json(text: str) -> list[Color]:
    try:
        entries = json.loads(TRAILING_COMMA.sub(" ", STRING_OR_COMMENT.sub(r"\1", text)))
    except (json.JSONDecodeError, RecursionError) as error:
        raise ValueError(f"not valid JSON ({error})") from None
    if isinstance(entries, dict):
        fields = {key.lower(): value for key, value in entries.items()}
        lists = (fields.get(key) for key in ("palette", "colors", "colours"))
        entries = next((found for found in lists if isinstance(found, list)), None)
    if not isinstance(entries, list):
        raise ValueError('expected a list of colours, or an object with one under "colors"')
    return [_parse_json_entry(entry) for entry in entries]


def _parse_json_entry(entry: object) -> Color:
    if isinstance(entry, dict):
        entry = next((value for key, value in entry.items() if key.lower() == "hex"), entry)
    if isinstance(entry, str):
        return parse_hex(entry)
    # 1.0 might mean full brightness, so fractions are refused rather than guessed at.
    if (
        isinstance(entry, list)
        and len(entry) in (3, 4)
        and all(type(value) is int and 0 <= value < 256 for value in entry)
    ):
        return entry
    raise ValueError(f"{entry!r:.40} is not a hex code, nor 3 or 4 whole numbers from 0 to 255")
