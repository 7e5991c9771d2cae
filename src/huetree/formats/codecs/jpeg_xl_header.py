"""The start of a JPEG XL codestream, which says what the decoder does not pass on.

The fields are those of ISO/IEC 18181-1: SizeHeader, ImageMetadata and ColourEncoding.
"""

from dataclasses import dataclass

SIGNATURE = b"\xff\x0a"
# Far more than the fields take, unless the channels have very long names.
HEADER_BYTES = 4096
# A number is an offset plus so many bits, in one of four ways.
SIDE = (1, 9), (1, 13), (1, 18), (1, 30)
PREVIEW_SIDE = (1, 6), (65, 8), (321, 10), (1345, 12)
PREVIEW_EIGHTHS = (16, 0), (32, 0), (1, 5), (33, 9)
INTEGER_DEPTH, FLOAT_DEPTH = ((8, 0), (10, 0), (12, 0), (1, 6)), ((32, 0), (16, 0), (24, 0), (1, 6))
CHANNEL_COUNT = (0, 0), (1, 0), (2, 4), (1, 12)
CHANNEL_SHIFT = (0, 0), (3, 0), (4, 0), (1, 3)
NAME_LENGTH = (0, 0), (0, 4), (16, 5), (48, 10)
ENUM = (0, 0), (1, 0), (2, 4), (18, 6)
# Width and height, by the code that stands in place of a width.
RATIOS = {1: (1, 1), 2: (12, 10), 3: (4, 3), 4: (3, 2), 5: (16, 9), 6: (5, 4), 7: (2, 1)}
ALPHA, RGB, GREY, D65 = 0, 0, 1, 1
# Primaries under D65 as ITU-T H.273 numbers them. The transfer functions have its numbers already.
PRIMARIES, SRGB = {1: 1, 9: 9, 11: 12}, (1, 13)


class _Bits:
    def __init__(self, data: bytes) -> None:
        self.rest, self.left = int.from_bytes(data, "little"), 8 * len(data)

    def take(self, count: int = 1) -> int:
        self.left -= count
        if self.left < 0:
            raise ValueError("the file ends early")
        value, self.rest = self.rest & (1 << count) - 1, self.rest >> count
        return value

    def number(self, ways: tuple[tuple[int, int], ...]) -> int:
        offset, count = ways[self.take(2)]
        return offset + self.take(count)


@dataclass
class Header:
    height: int
    width: int
    # The value of white, for whole numbers that do not fill their type.
    white: int | None = None
    # H.273's primaries and transfer function, or None for a colour space that it cannot name.
    code_points: tuple[int, int] | None = SRGB
    # What the file has that the decoder would leave out or misread.
    unreadable: str | None = None


def read_header(codestream: bytes) -> Header:
    if not codestream.startswith(SIGNATURE):
        raise ValueError("it has no codestream")
    bits = _Bits(codestream[len(SIGNATURE) : HEADER_BYTES])
    header = Header(*_size(bits))
    if bits.take():  # All else has its default.
        return header
    if bits.take() and _is_animated(bits):
        header.unreadable = "an animation"
        return header
    header.white = _white(bits)
    bits.take()  # Whether buffers of 16 bits suffice.
    for number in range(bits.number(CHANNEL_COUNT)):
        has_defaults = bits.take()
        if number or not (has_defaults or bits.number(ENUM) == ALPHA):
            header.unreadable = "channels besides colour and alpha"
            return header
        if not has_defaults:
            _white(bits)
            bits.number(CHANNEL_SHIFT)
            bits.take(8 * bits.number(NAME_LENGTH))
            header.unreadable = "premultiplied alpha" if bits.take() else None
    bits.take()  # Whether it is coded as XYB.
    header.code_points = _code_points(bits)
    return header


def _size(bits: _Bits) -> tuple[int, int]:
    in_eighths = bits.take()

    def side() -> int:
        return 8 * (bits.take(5) + 1) if in_eighths else bits.number(SIDE)

    height, ratio = side(), RATIOS.get(bits.take(3))
    return height, height * ratio[0] // ratio[1] if ratio else side()


def _is_animated(bits: _Bits) -> bool:
    bits.take(3)  # The orientation, which the decoder applies.
    if bits.take():
        _size(bits)  # The size at which to show it.
    if bits.take():
        ways = PREVIEW_EIGHTHS if bits.take() else PREVIEW_SIDE
        bits.number(ways)
        if not bits.take(3):
            bits.number(ways)
    return bool(bits.take())


def _white(bits: _Bits) -> int | None:
    is_float = bits.take()
    depth = bits.number(FLOAT_DEPTH if is_float else INTEGER_DEPTH)
    bits.take(4 * is_float)  # The size of the exponent.
    return None if is_float or depth in (8, 16) else (1 << depth) - 1


def _code_points(bits: _Bits) -> tuple[int, int] | None:
    if bits.take():
        return SRGB
    has_profile, space = bits.take(), bits.number(ENUM)
    if has_profile or space not in (RGB, GREY) or bits.number(ENUM) != D65:
        return None
    primaries = PRIMARIES.get(bits.number(ENUM)) if space == RGB else SRGB[0]
    has_gamma = bits.take()
    return None if primaries is None or has_gamma else (primaries, bits.number(ENUM))
