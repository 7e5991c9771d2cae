"""Palettes as text: GIMP, JASC, JSON and lists of hex codes."""

import json
import re
from collections.abc import Iterable, Sequence
from typing import TypeAlias

# Red, green, blue and perhaps alpha, from 0 to 255.
Color: TypeAlias = Sequence[int]

HEX = re.compile(r"(?:#|0x)?([0-9a-f]{8}|[0-9a-f]{6})|#([0-9a-f]{3,4})", re.I)
# "#" also starts colours. It starts a comment unless something like a code, even a mistyped one,
# follows: a word of hex digits, or one of a code's length with a digit in it.
COMMENT = re.compile(r";|//|```|#(?![0-9a-f]{3,}\b|(?=[a-z]*\d)\w{5,9}\b)", re.I)
GIMP_FIELD = re.compile(r"(name|columns|channels)\s*:\s*(.*)", re.I)
TRAILING_COMMA = re.compile(r",(?=\s*+[\]}])")
SEPARATORS = re.compile(r"[\s,;]+")


def parse_hex(text: str) -> tuple[int, ...]:
    """Read RRGGBB or RRGGBBAA, with or without "#", or CSS's #RGB and #RGBA.

    >>> parse_hex("#FF8000")
    (255, 128, 0)
    """
    found = HEX.fullmatch(text.strip())
    if not found:
        raise ValueError(f"{text[:40]!r} is not a hex colour such as '#ff8000' or '#ff800080'")
    return tuple(bytes.fromhex(found[1] or "".join(digit * 2 for digit in found[2])))


def format_hex(color: Iterable[int]) -> str:
    """Write #rrggbb, or #rrggbbaa for a colour that is not opaque."""
    values = bytes(int(value) for value in color)
    return "#" + (values[:3] if values[3:] == b"\xff" else values).hex()


def parse_text(data: bytes) -> list[Color]:
    """The colours of a text palette, whose kind is told by its content."""
    text = data.decode(json.detect_encoding(data), errors="replace")
    numbered = [(number, line.strip()) for number, line in enumerate(text.splitlines(), 1)]
    lines = [(number, line) for number, line in numbered if line and not COMMENT.match(line)]
    heading = " ".join(lines[0][1].lower().split()) if lines else ""
    if heading.startswith(("[", "{")):
        # Comments become empty lines, so that messages count lines as the file does.
        kept = dict(lines)
        return _parse_json("\n".join(kept.get(number, "") for number, _ in numbered))
    if heading.startswith("gimp palette"):
        return _parse_gimp([entry for entry in lines[1:] if not entry[1].startswith("#")])
    if heading.startswith("jasc-pal"):
        return _parse_jasc([entry for entry in lines[1:] if not entry[1].startswith("#")])
    colors = [color for number, line in lines for color in _parse_hex_line(number, line)]
    if re.match(r"\s*;\s*paint\.net\s+palette", text, re.I):
        # Paint.NET puts alpha first.
        return [(*color[-3:], *color[:-3]) for color in colors]
    return colors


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


def _parse_hex_line(number: int, line: str) -> list[Color]:
    """One colour and perhaps its name or a comment, or several colours."""
    content = re.split(r"//|\s#\s|\s;", line)[0]
    words = [word.strip("\"'") for word in SEPARATORS.split(content) if word]
    try:
        has_name = len(words) > 1 and not any(HEX.fullmatch(word) for word in words[1:])
        if re.fullmatch(r"#\d{4}", line) or (has_name and re.fullmatch(r"#.{,4}", words[0])):
            raise ValueError(
                f"{line[:40]!r} could be a colour or a comment: "
                "write six digits, or a space after #"
            )
        words = words[:1] if has_name else words
        return [parse_hex(word) for word in words]
    except ValueError as error:
        raise ValueError(f"line {number}: {error}") from None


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
        entries = json.loads(TRAILING_COMMA.sub(" ", text))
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
