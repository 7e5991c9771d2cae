"""Hex colour codes, and lists of them in which a slip must not pass for a comment or a name."""

import re
from collections.abc import Iterable

HEX = re.compile(r"(?:#|0x)?([0-9a-f]{8}|[0-9a-f]{6})|#([0-9a-f]{3,4})", re.I)
SEPARATORS = re.compile(r"[\s,;]+")
# Hex digits, the letters that are typed for 0 and 1, and Cyrillic ones that look like Latin.
DIGIT_LIKE = frozenset("0123456789abcdef" + "oil" + "\u0430\u0432\u0441\u0435\u043e")
PAINT_NET = re.compile(r"^[ \t]*;.*paint\.?net", re.I | re.M)


def parse_hex(text: str) -> tuple[int, ...]:
    """Read RRGGBB or RRGGBBAA, with or without "#", or CSS's #RGB and #RGBA.

    >>> parse_hex("#FF8000")
    (255, 128, 0)
    """
    found = HEX.fullmatch(text.strip())
    if not found:
        raise ValueError(f"{text[:40]!r} is not a hex colour such as ff8000, ff800080 or '#f80'")
    return tuple(bytes.fromhex(found[1] or "".join(digit * 2 for digit in found[2])))


def format_hex(color: Iterable[int]) -> str:
    """Write #rrggbb, or #rrggbbaa for a colour that is not opaque."""
    values = bytes(int(value) for value in color)
    return "#" + (values[:3] if values[3:] == b"\xff" else values).hex()


def is_comment(line: str) -> bool:
    """Whether a stripped line is a comment. "#" also starts colours, even mistyped ones."""
    if not line.startswith("#"):
        return line.startswith((";", "//", "```"))
    word = re.match(r"#*(\w*)", line)[1]  # type: ignore[index]
    is_spaced_out = re.fullmatch(r"#[0-9a-f]([ .:-]?[0-9a-f]){5,7}", line, re.I)
    is_short_code = len(word) in (3, 4) and line == f"#{word}" and not _strays(word)
    return not (is_spaced_out or is_short_code or _is_nearly_a_code(word))


def parse_hex_list(text: str) -> list[tuple[int, ...]]:
    """The colours of lines that each hold one code and perhaps its name, or several codes."""
    lines = [line.strip() for line in text.splitlines()]
    marked = any(line.startswith("#") and HEX.match(line) for line in lines)
    codes = []
    for number, line in enumerate(lines, 1):
        try:
            # Among codes that start with "#", this is no way to leave one out.
            if marked and re.fullmatch(r"#\s+[0-9a-f]{6}", line, re.I):
                raise ValueError(_either(line, "drop the space, or start the line with //"))
            codes += [] if is_comment(line) else _codes_in(line)
        except ValueError as error:
            raise ValueError(f"line {number}: {error}") from None
    colors = [parse_hex(code) for code in codes]
    if _has_alpha_first(text, codes, colors):
        return [(*color[-3:], *color[:-3]) for color in colors]
    return colors


def _strays(word: str) -> int:
    """How many different characters of a word are nothing like hex digits."""
    return len(set(word.lower()) - DIGIT_LIKE)


def _is_nearly_a_code(word: str) -> bool:
    if re.match(r"[0-9a-f]{6}|[0-9a-f]{3,}$", word, re.I):
        return True
    has_digit = any(map(str.isdigit, word))
    return 5 <= len(word) <= 9 and (has_digit or _strays(word) <= (len(word) in (6, 8)))


def _either(line: str, remedy: str) -> str:
    return f"{line[:40]!r} could be a colour or a comment: {remedy}"


def _codes_in(line: str) -> list[str]:
    content = re.split(r"//|\s#\s|\s;", line)[0]
    if content.count(";") == 1:
        before, after = (part.strip(" \t\"'") for part in content.split(";"))
        if _is_no_name(after) and not after.startswith("#"):
            raise ValueError(_either(line, "put a comma before a colour, and // before a comment"))
        content = content if after.startswith("#") else before
    words = [word.strip("\"'") for word in SEPARATORS.split(content) if word]
    has_name = len(words) > 1 and not any(map(_is_no_name, words[1:]))
    if re.fullmatch(r"#\d{4}", line) or (has_name and re.fullmatch(r"#.{,4}", words[0])):
        raise ValueError(_either(line, "write six digits, or a space after #"))
    codes = words[:1] if has_name else words
    for code in codes:
        if code.startswith("#") and not HEX.fullmatch(code):
            raise ValueError(
                f"{code[:40]!r} is nearly a hex colour: correct it, or start a comment with //"
            )
        parse_hex(code)
    return codes


def _is_no_name(word: str) -> bool:
    """Whether a word after a code is another code, perhaps mistyped."""
    if word.startswith("#"):
        return not is_comment(word)
    is_mistyped = len(word) in (6, 8) and not _strays(word) and not word.isalpha()
    return is_mistyped or bool(HEX.fullmatch(word))


def _has_alpha_first(text: str, codes: list[str], colors: list[tuple[int, ...]]) -> bool:
    """Whether eight digits are AARRGGBB, as in Paint.NET's lists, and not RRGGBBAA."""
    if any(code.startswith("#") for code in codes):
        return False
    if PAINT_NET.search(text):
        return True
    # huetree's own lists have alpha last, whatever their colours.
    if text.splitlines() == [format_hex(color)[1:] for color in colors]:
        return False
    firsts, lasts = (sum(len(c) == 4 and c[end] == 255 for c in colors) for end in (0, 3))
    if firsts > max(lasts, len(colors) / 2):
        raise ValueError(
            "codes of eight digits may have alpha first or last: for AARRGGBB make the first line "
            "'; paint.net Palette File', and for RRGGBBAA put # before each code"
        )
    return False
