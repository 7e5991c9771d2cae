"""Saving a hierarchy, and loading one without trusting the file."""

from base64 import b64decode, b64encode
from typing import Any

import numpy as np
from numpy.typing import NDArray

from huetree.core.arrays import blocks
from huetree.core.checks import check_choice, check_integer, check_number
from huetree.core.color import SPACES
from huetree.core.trees import Tree
from huetree.formats.archive import decode_archive, encode_archive
from huetree.formats.errors import ImageError
from huetree.formats.picture import Picture, Tags, resolution
from huetree.formats.reading import FileSource, name_of, open_binary
from huetree.formats.writing import Target, write_to
from huetree.regions.bands import check_size, find_bands
from huetree.regions.building import MAX_SMOOTHNESS
from huetree.regions.hierarchy import Hierarchy

KIND = "huetree hierarchy"
VERSION = 1
COLOR_CHUNKS = ("gAMA", "cHRM", "sRGB", "cICP")


def save_hierarchy(hierarchy: Hierarchy, target: Target) -> None:
    tree, picture = hierarchy._tree, hierarchy._bands.picture
    tags = picture.tags
    header = {
        "kind": KIND,
        "version": VERSION,
        "connectivity": hierarchy.connectivity,
        "smoothness": hierarchy.smoothness,
        "space": hierarchy._bands.space,
        "roots": tree.roots,
        "least_error": hierarchy._least_error,
        "white": picture.white,
        "all_bands": picture.all_bands,
        "icc": b64encode(tags.icc or b"").decode(),
        "png_chunks": [(name.decode(), b64encode(body).decode()) for name, body in tags.png_chunks],
        "dpi": tags.dpi,
    }
    arrays = {"positions": tree.positions, "starts": tree.starts, "gains": tree.gains}
    write_to(target, encode_archive(header, {"pixels": picture.pixels, **arrays}))


def load_hierarchy(source: FileSource, threads: int | None) -> Hierarchy:
    with open_binary(source) as file:
        try:
            return _hierarchy(*decode_archive(file), threads)
        except (ValueError, TypeError, KeyError, OverflowError) as error:
            cause = f"it lacks {error}" if isinstance(error, KeyError) else error
            raise ImageError(
                f"{name_of(source)}: not a sound hierarchy: {cause}. Build it again from the image"
            ) from error


def _hierarchy(
    header: dict[str, Any], arrays: dict[str, NDArray[Any]], threads: int | None
) -> Hierarchy:
    if (header["kind"], header["version"]) != (KIND, VERSION):
        raise ValueError(f"its version is {header['version']!r}, and this huetree reads {VERSION}")
    picture = _picture(header, _native(arrays["pixels"]))
    tree = Tree(
        _typed(arrays, "positions", np.int32, picture.pixels.shape[:2]),
        _typed(arrays, "starts", np.int32, (arrays["starts"].size,)),
        _typed(arrays, "gains", np.float32, arrays["starts"].shape),
        check_integer(
            "roots", header["roots"], min(arrays["starts"].size, 1), arrays["starts"].size
        ),
    )
    _check_tree(tree)
    connectivity = check_choice("connectivity", header["connectivity"], (4, 8, None))
    smoothness = check_number("smoothness", header["smoothness"], 0, MAX_SMOOTHNESS)
    least_error = check_number("least_error", header["least_error"], 0)
    space = check_choice("space", header["space"], SPACES)
    bands = find_bands(picture, tree.positions > 0, space, threads)
    if bands.area != np.count_nonzero(tree.positions):
        raise ValueError("its regions hold pixels that are NaN or transparent")
    return Hierarchy(tree, bands, connectivity, smoothness, least_error, threads)


def _picture(header: dict[str, Any], pixels: NDArray[Any]) -> Picture:
    if pixels.ndim not in (2, 3) or pixels.size == 0:
        raise ValueError(f"its image has shape {pixels.shape}")
    check_size(pixels.shape)
    chunks = tuple(
        (check_choice("a chunk", name, COLOR_CHUNKS).encode(), b64decode(body))
        for name, body in header["png_chunks"]
    )
    dpi = None if header["dpi"] is None else resolution(*header["dpi"])
    white = header["white"]
    if white is not None:
        check_choice("the type of an image with a white", pixels.dtype.kind, ("u",))
        white = check_integer("white", white, 1, np.iinfo(pixels.dtype).max)
    tags = Tags(b64decode(header["icc"]) or None, chunks, dpi)
    return Picture(pixels, tags, white, bool(header["all_bands"]))


def _native(array: NDArray[Any]) -> NDArray[Any]:
    return array.astype(array.dtype.newbyteorder("="), copy=False)


def _typed(
    arrays: dict[str, NDArray[Any]], name: str, dtype: type, shape: tuple[int, ...]
) -> NDArray[Any]:
    array = _native(arrays[name])
    if array.dtype != dtype or array.shape != shape:
        raise ValueError(f"its {name} are {array.dtype} of shape {array.shape}")
    return array


def _check_tree(tree: Tree) -> None:
    """Any order of starts is a tree, if every pixel is in a run and every run has a pixel."""
    positions, starts = tree.positions, tree.starts
    last = int(positions.max())
    if positions.min() < 0 or last > positions.size:
        raise ValueError("its positions are out of range")
    if starts.min(initial=1) < 1 or starts.max(initial=0) > last:
        raise ValueError("its starts are out of range")
    if last and not (len(starts) and starts[0] == 1):
        raise ValueError("some pixels are in no region")
    if not (np.isfinite(tree.gains) & (tree.gains >= 0)).all():
        raise ValueError("its gains are negative or not finite")
    taken = np.zeros(last + 1, bool)
    for block in blocks(positions.shape):
        taken[positions[block]] = True
    before = np.count_nonzero(taken)
    taken[starts] = False
    if before - np.count_nonzero(taken) != len(starts):
        raise ValueError("some regions are empty")
