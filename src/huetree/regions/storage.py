"""Saving a hierarchy, and loading one without trusting the file."""

import math
from base64 import b64decode, b64encode
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from huetree.core.arrays import as_plane, blocks
from huetree.core.checks import check_choice, check_integer, check_number
from huetree.core.color import SPACES
from huetree.core.trees import Tree
from huetree.formats.codecs.numpy_files import Archive, checksum, encode_archive
from huetree.formats.color.spaces import values_in
from huetree.formats.errors import ImageError
from huetree.formats.masks import without_nan
from huetree.formats.picture import Affine, Picture, Tags, geo_field, resolution, spacing
from huetree.formats.png.chunks import COLOR_CHUNKS
from huetree.formats.reading import BANDS_PER_PIXEL, FileSource, name_of, open_binary
from huetree.formats.writing import Target, write_to
from huetree.regions.band_weights import with_band_weights
from huetree.regions.bands import MAX_MAGNITUDE, Bands, check_size, find_bands
from huetree.regions.features import Features
from huetree.regions.merging.building import MAX_SMOOTHNESS
from huetree.regions.merging.grid import connectivities
from huetree.regions.nodes import MAX_EDGES, with_edges

KIND = "huetree hierarchy"
VERSION = 2
TEXT_TAGS = ("copyright", "artist", "band_items")
# What version 2 added to the header, as version 1 meant it.
ADDED: dict[str, Any] = dict.fromkeys((*TEXT_TAGS, "no_data", "spacing", "marked_alpha")) | {
    "sform": None,
    "qform": None,
    "band_weights": None,
    "checksums": {},
    "geo": (),
    "is_rgb": False,
    "channel_axis": 2,
    "alpha_masks": True,
}
# The tree's error and the image's differ by rounding, and by versions of colour management.
ERROR_TOLERANCE = 0.02


class Stored(NamedTuple):
    """What a `Hierarchy` is made of, in the order of its fields."""

    tree: Tree
    bands: Bands
    connectivity: int | str | None
    smoothness: float
    least_error: float


def save_hierarchy(stored: Stored, target: Target) -> None:
    tree, picture = stored.tree, stored.bands.picture
    tags = picture.tags
    header = {
        "kind": KIND,
        "version": VERSION,
        "connectivity": stored.connectivity,
        "smoothness": stored.smoothness,
        "space": stored.bands.space,
        "roots": tree.roots,
        "least_error": stored.least_error,
        "alpha_masks": stored.bands.alpha_masks,
        "band_weights": stored.bands.band_weights,
        "has_mask": picture.mask is not None,
        "icc": b64encode(tags.icc or b"").decode(),
        "png_chunks": [(name.decode(), b64encode(body).decode()) for name, body in tags.png_chunks],
    }
    header |= {
        name: getattr(tags, name)
        for name in ("dpi", "geo", "no_data", "spacing", "sform", "qform", *TEXT_TAGS)
    }
    for name in ("white", "all_bands", "marked_alpha", "is_rgb", "channel_axis"):
        header[name] = getattr(picture, name)
    arrays: dict[str, NDArray[Any]] = {
        "positions": tree.positions,
        "starts": tree.starts,
        "gains": tree.gains,
    }
    if tree.strengths is not None:
        arrays["strengths"] = tree.strengths
    if picture.mask is not None:
        arrays["mask"] = picture.mask
    if stored.bands.links is not None:
        arrays["edges"] = np.column_stack(stored.bands.links.pairs()[:2]) - 1
    if stored.bands.weights is not None:
        arrays["weights"] = stored.bands.weights
    arrays = {"pixels": picture.pixels, **arrays}
    header["checksums"] = {name: checksum(array) for name, array in arrays.items()}
    write_to(target, encode_archive(header, arrays), tags)


def load_hierarchy(source: FileSource, max_pixels: int, threads: int | None) -> Stored:
    with open_binary(source) as file:
        try:
            archive = Archive(file)
            shape = archive.shape("pixels")
            if math.prod(shape[:2]) * -(-math.prod(shape[2:]) // BANDS_PER_PIXEL) <= max_pixels:
                return _stored(archive, threads)
        except (ValueError, TypeError, KeyError, OverflowError) as error:
            cause = f"it lacks {error}" if isinstance(error, KeyError) else error
            raise ImageError(
                f"{name_of(source)}: not a sound hierarchy: {cause}. Build it again from the image"
            ) from error
    raise ImageError(
        f"{name_of(source)}: its image is over the limit of {max_pixels:,} pixels: "
        "raise `max_pixels` if the file is trusted"
    )


def _stored(archive: Archive, threads: int | None) -> Stored:
    header: dict[str, Any] = ADDED | archive.header
    if header["kind"] != KIND or header["version"] not in range(1, VERSION + 1):
        raise ValueError(
            f"its version is {header['version']!r}, and this huetree reads up to {VERSION}"
        )
    picture = _picture(header, archive)
    shape, plane = archive.shape("positions"), picture.pixels.shape[:2]
    if not 1 <= len(shape) <= 3 or (math.prod(shape[:-1]), shape[-1]) != plane:
        raise ValueError(f"its positions have shape {shape}")
    if picture.tags.spacing and len(picture.tags.spacing.steps) != len(shape):
        raise ValueError("its spacing is not that of its image")
    if picture.pixels.ndim > 2:
        check_integer("channel_axis", picture.channel_axis, 0, len(shape))
    count = min(math.prod(archive.shape("starts")), math.prod(shape))
    tree = Tree(
        _typed(archive, "positions", np.int32, shape),
        _typed(archive, "starts", np.int32, (count,)),
        _typed(archive, "gains", np.float32, (count,)),
        check_integer("roots", header["roots"], min(count, 1), count),
    )
    if "strengths" in archive:
        most = min(math.prod(archive.shape("strengths")), count - tree.roots)
        tree = replace(tree, strengths=_typed(archive, "strengths", np.float32, (most,)))
    _check_tree(tree)
    kinds = ["graph"] if len(shape) == 1 else [*connectivities(len(shape)), None]
    connectivity = check_choice("connectivity", header["connectivity"], kinds)
    smoothness = check_number("smoothness", header["smoothness"], 0, MAX_SMOOTHNESS)
    least_error = check_number("least_error", header["least_error"], 0)
    space = check_choice("space", header["space"], SPACES)
    # The tree says which pixels took part, whatever the rules for alpha were then.
    mask = tree.positions.reshape(plane) > 0
    if not np.array_equal(without_nan(picture.pixels, mask), mask):
        raise ValueError("its regions hold pixels that are NaN")
    values = values_in(space, picture, mask, threads)
    bands = find_bands(picture, space, values, mask, bool(header["alpha_masks"])).shaped(shape)
    bands = with_band_weights(bands, header["band_weights"])
    if connectivity == "graph":
        weights = archive.read("weights", shape[0]) if "weights" in archive else None
        bands = with_edges(bands, archive.read("edges", 2 * MAX_EDGES), weights)
    _check_error(tree, least_error, bands, threads)
    for name, expected in dict(header["checksums"]).items():
        if archive.checksums.get(name) != expected:
            raise ValueError(f"its {name} array has changed since it was saved")
    return Stored(tree, bands, connectivity, smoothness, least_error)


def _picture(header: dict[str, Any], archive: Archive) -> Picture:
    shape = archive.shape("pixels")
    if len(shape) not in (2, 3) or 0 in shape:
        raise ValueError(f"its image has shape {shape}")
    check_size(shape)
    pixels, white, alpha = archive.read("pixels", math.prod(shape)), header["white"], None
    if white is not None:
        check_choice("the type of an image with a white", pixels.dtype.kind, ("u",))
        white = check_integer("white", white, 1, np.iinfo(pixels.dtype).max)
    picture = Picture(pixels, _tags(header), white, bool(header["all_bands"]))
    if header["marked_alpha"] is not None:
        alpha = check_integer("marked_alpha", header["marked_alpha"], 1, picture.channels - 1)
    return replace(
        picture,
        mask=_typed(archive, "mask", bool, shape[:2]) if header.get("has_mask") else None,
        marked_alpha=alpha,
        is_rgb=bool(header["is_rgb"]) and picture.channels >= 3,
        channel_axis=check_integer("channel_axis", header["channel_axis"], 0, 3),
    )


def _tags(header: dict[str, Any]) -> Tags:
    names = [name.decode() for name in COLOR_CHUNKS]
    chunks = tuple(
        (check_choice("a chunk", name, names).encode(), b64decode(body))
        for name, body in header["png_chunks"]
    )
    if not all(isinstance(header[name], str | None) for name in TEXT_TAGS):
        raise ValueError("its notes are not text")
    if not isinstance(header["no_data"], int | float | None):
        raise ValueError("its no-data value is not a number")
    return Tags(
        b64decode(header["icc"]) or None,
        chunks,
        None if header["dpi"] is None else resolution(*header["dpi"]),
        geo=tuple(geo_field(*field) for field in header["geo"]),
        no_data=header["no_data"],
        spacing=None if header["spacing"] is None else spacing(*header["spacing"]),
        sform=_affine(header["sform"]),
        qform=_affine(header["qform"]),
        **{name: header[name] for name in TEXT_TAGS},
    )


def _affine(stored: Any) -> Affine | None:
    if stored is None:
        return None
    code, matrix = stored
    numbers = np.array(matrix, np.float64).reshape(16)
    return Affine(check_integer("an affine's code", code, 1, 5), tuple(numbers.tolist()))


def _typed(archive: Archive, name: str, dtype: type, shape: tuple[int, ...]) -> NDArray[Any]:
    array = archive.read(name, math.prod(shape))
    if array.dtype != dtype or array.shape != shape:
        raise ValueError(f"its {name} are {array.dtype} of shape {array.shape}")
    return array


def _check_error(tree: Tree, least_error: float, bands: Bands, threads: int | None) -> None:
    """The error that the tree claims for its top level must be that of the image."""
    if bands.span * MAX_MAGNITUDE < 1:
        return  # Squares of such values round to nothing.
    claimed = tree.errors(tree.roots)[tree.roots] + least_error
    _, measured = Features.of(bands).measure(tree.labels(tree.roots, threads), tree.roots)
    if not math.isclose(claimed, measured, rel_tol=ERROR_TOLERANCE, abs_tol=1e-6):
        raise ValueError("its tree was not built from its image")


def _check_tree(tree: Tree) -> None:
    """Any order of starts is a tree, if every pixel is in a run and every run has a pixel."""
    positions, starts = as_plane(tree.positions, tree.positions.ndim), tree.starts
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
