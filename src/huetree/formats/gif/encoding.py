"""Writing GIF, with every index kept as it is."""

import struct

import numpy as np
from numpy.typing import NDArray

from huetree.formats.gif import blocks as gif
from huetree.formats.picture import Tags
from huetree.kernels.formats import lzw

MAX_SIDE = 65535


def encode_gif(indices: NDArray[np.uint8], colors: NDArray[np.uint8], tags: Tags) -> bytes:
    """A still GIF."""
    clear = transparent_index(colors)
    control = b"" if clear is None else frame_control(0, gif.KEEP, clear)
    header = screen(indices.shape, colors) + rights_comment(tags)
    codes = image_data(with_one_transparent_index(indices, colors).ravel())
    return header + control + descriptor(indices.shape) + codes + gif.TRAILER


def transparent_index(colors: NDArray[np.uint8]) -> int | None:
    """The first entry with alpha 0, having checked that GIF can hold the palette."""
    if len(colors) > gif.MAX_COLORS:
        raise ValueError(f"GIF holds {gif.MAX_COLORS} colours, not {len(colors)}: use PNG or WebP")
    alphas = colors[:, 3:]
    if ((alphas > 0) & (alphas < 255)).any():
        raise ValueError(
            "GIF cannot hold partly transparent colours: "
            'use PNG or WebP, or ask for binary alpha with `alpha="binary"`'
        )
    clear = np.flatnonzero(alphas == 0)
    return int(clear[0]) if len(clear) else None


def with_one_transparent_index(
    indices: NDArray[np.uint8], colors: NDArray[np.uint8]
) -> NDArray[np.uint8]:
    """The first entry with alpha 0 stands for all such, since a frame has only one."""
    clear = np.flatnonzero(colors[:, 3:] == 0)
    if len(clear) < 2:
        return indices
    return np.where(np.isin(indices, clear), np.uint8(clear[0]), indices)


def screen(shape: tuple[int, ...], colors: NDArray[np.uint8], background: int = 0) -> bytes:
    """The header and the palette."""
    if max(shape) > MAX_SIDE:
        raise ValueError(f"GIF holds at most {MAX_SIDE:,} pixels a side: use PNG")
    flags, table = _color_table(colors)
    flags |= 0x70  # eight bits a primary
    return gif.SCREEN.pack(b"GIF89a", shape[1], shape[0], flags, background, 0) + table


def loop_extension(repeats: int) -> bytes:
    name, count = gif.LOOP_APPLICATIONS[0], struct.pack("<BH", 1, repeats)
    return gif.EXTENSION + gif.APPLICATION + bytes([len(name)]) + name + gif.as_sub_blocks(count)


def rights_comment(tags: Tags) -> bytes:
    """The copyright and the artist, in a comment each."""
    texts = {label: getattr(tags, field) for field, label in gif.RIGHTS_LABELS.items()}
    return b"".join(
        gif.EXTENSION + gif.COMMENT + gif.as_sub_blocks(label + text.encode(errors="replace"))
        for label, text in texts.items()
        if text
    )


def frame_control(hundredths: int, disposal: int, transparent: int | None) -> bytes:
    flags = disposal << 2 | (transparent is not None)
    control = gif.CONTROL.pack(flags, hundredths, transparent or 0)
    return gif.EXTENSION + gif.GRAPHIC_CONTROL + gif.as_sub_blocks(control)


def descriptor(
    shape: tuple[int, ...], top: int = 0, left: int = 0, colors: NDArray[np.uint8] | None = None
) -> bytes:
    """The place of an image, and its own colours if it has any."""
    flags, table = (0, b"") if colors is None else _color_table(colors)
    return gif.DESCRIPTOR.pack(gif.IMAGE, left, top, shape[1], shape[0], flags) + table


def image_data(
    values: NDArray[np.uint8],
    others: NDArray[np.uint8] | None = None,
    bits: int | None = None,
    period: int = 0,
) -> bytes:
    """The code size and the sub-blocks of codes for a run of indices, as `lzw.compress` has it."""
    others = values if others is None else others
    bits = bits or max(int(max(values.max(), others.max())).bit_length(), 2)
    out = np.empty(lzw.compressed_bound(len(values)), np.uint8)
    codes = out[: lzw.compress(values, others, bits, out, period)]
    return bytes([bits]) + gif.as_sub_blocks(codes.tobytes())


def _color_table(colors: NDArray[np.uint8]) -> tuple[int, bytes]:
    """The flags that announce a table, and the table, padded to a power of two."""
    bits = max((len(colors) - 1).bit_length(), 1)
    return gif.HAS_TABLE | (bits - 1), colors[:, :3].tobytes().ljust(3 << bits, b"\0")
