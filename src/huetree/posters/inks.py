"""The true colours of flat art: those of its flat areas, and of lines too thin to have any."""

import numpy as np
from numpy.typing import NDArray

from huetree.palettes.clustering.entries import in_order
from huetree.palettes.methods.base import FitOptions
from huetree.posters.framed import SAMPLES, FramedPicture
from huetree.posters.mixing import Unmixed, unmix

# Flat art is flat in at least this share of its pixels.
LEAST_FLAT = 0.3
# Colours are one ink within this distance, plus so many times the noise.
RADIUS, NOISES = 2.0, 3.0
# So many pixels that equal all their neighbours halve the noise for their colour.
CALM = 256
# A further ink must save this many times the squared radius.
INK_PRICE = 8.0
# An ink without a flat area must lie at least this far from any mix of the others.
LEAST_MISFIT = 12.0
# Anti-aliasing of anything but level edges makes more colours than this.
FEWEST_MIXES = 16
# Luma and chroma, weighed as in the kernels.
_LUMA = np.array([0.299, 0.587, 0.114], np.float32)
_SHADES = np.float32([_LUMA, 0.25 * ((0, 0, 1) - _LUMA), 0.3 * ((1, 0, 0) - _LUMA)]).T  # type: ignore[arg-type]


def find_flat_art(image: FramedPicture, options: FitOptions) -> Unmixed | None:
    """The pixels in their inks, or None if they are not flat art of so few colours."""
    noise, given = image.ripple(), options.locked

    def in_inks(inks: NDArray[np.uint8]) -> Unmixed:
        colors = np.concatenate([options.locked, in_order(inks[len(options.locked) :])])
        return unmix(image, image.nearest(colors, options.space), colors, noise)

    if given[:, 3].all() and not image.is_opaque:
        given = np.concatenate([given, np.zeros((1, 4), np.uint8)])
    inks = _flat_inks(image, noise, given, options.colors)
    if inks is None or len(inks) > options.colors or not (inks[:, 3] == 255).any():
        return None
    unmixed = in_inks(inks)
    if _is_pixel_art(image, unmixed, options.colors):
        return None  # a plain fit keeps all its colours
    more = _thin_inks(image, unmixed, inks, options.colors)
    if more is None:
        return None
    return unmixed if len(more) == len(inks) else in_inks(more)


def _is_pixel_art(image: FramedPicture, unmixed: Unmixed, most: int) -> bool:
    """Whether there are at most so many colours, and they are not just mixes of the inks."""
    if unmixed.is_aliased:
        return len(unmixed.edges) > 0 and image.has_at_most(most)
    if not image.has_at_most(min(most, FEWEST_MIXES)):
        return False
    inks = unmixed.colors[unmixed.labels.flat[unmixed.edges], :3]
    return bool((np.abs(unmixed.plain - inks.astype(int)) > 2 * RADIUS).any())


def _flat_inks(
    image: FramedPicture, noise: float, given: NDArray[np.uint8], most: int
) -> NDArray[np.uint8] | None:
    """The `given` RGBA and the modes of the flat pixels, or None if `most` do not describe them."""
    stride, radius = int(np.sqrt(image.contrast.size / SAMPLES)) | 1, RADIUS + NOISES * noise
    sampled, contrast = (each[1:-1:stride, 1:-1:stride] for each in (image.pixels, image.contrast))
    packed, opaque = sampled.view(np.uint32)[..., 0], sampled[..., 3] > 0
    flat = opaque & (contrast <= radius)
    if np.count_nonzero(flat) < LEAST_FLAT * np.count_nonzero(opaque):
        return None
    if noise:
        # JPEG smears chroma from an edge, smoothly enough to pass for flat.
        for rows, columns in ((slice(-2), slice(1, -1)), (slice(2, None), slice(1, -1))):
            flat &= image.contrast[rows, columns][::stride, ::stride] <= radius
            flat &= image.contrast[columns, rows][::stride, ::stride] <= radius
    distinct, counts = _counted(packed[flat])
    if not len(distinct):
        return None
    colors = distinct.view(np.uint8).reshape(-1, 4)
    # Noise does not explain a colour that whole areas have exactly.
    limits = np.full(len(distinct), radius**2)
    if noise:
        calm, sizes = _counted(packed[flat & (contrast == 0)])
        radii = RADIUS + NOISES * noise / (1 + stride**2 * sizes / CALM)
        limits[np.searchsorted(distinct, calm)] = radii**2

    shades, errors = colors[:, :3] @ _SHADES, np.full(len(colors), 255.0**2, np.float32)
    for ink in given[given[:, 3] > 0]:
        errors = np.minimum(errors, _distances(shades, ink))
    inks, waiting = list(given), errors > limits
    for _ in range(4 * most + 16):
        if not waiting.any():
            break
        ink = colors[(counts * waiting).argmax()]
        members = np.flatnonzero(waiting & (_distances(shades, ink) <= limits))
        waiting[members], weights = False, counts[members]
        if stride**2 * (weights @ errors[members]) < INK_PRICE * radius**2:
            continue
        if len(inks) >= most:
            return None
        if 2 * weights.max() < weights.sum():
            ink = np.rint(weights @ colors[members] / weights.sum()).astype(np.uint8)
        inks.append(ink)
        errors = np.minimum(errors, _distances(shades, ink))
        waiting &= errors > limits
    # Noise about an ink shows in the steps between pixels, at twice its size. Shading hardly does.
    spread = np.sqrt(counts @ errors / counts.sum())
    steps = np.sqrt(np.square(contrast * flat, dtype=np.float32).sum() / counts.sum())
    is_flat = not waiting.any() and spread <= 0.55 * steps + 0.3
    return np.array(inks, np.uint8).reshape(-1, 4) if is_flat else None


def _thin_inks(
    image: FramedPicture, unmixed: Unmixed, inks: NDArray[np.uint8], most: int
) -> NDArray[np.uint8] | None:
    """`inks` and those that the pixels on edges still call for, or None if that is over `most`."""
    limit = max(2 * (RADIUS + NOISES * unmixed.noise), LEAST_MISFIT)
    odd = unmixed.misfits > limit
    colors, misfits = image.pixels.reshape(-1, 4)[unmixed.edges[odd]], unmixed.misfits[odd]
    shades, found = colors[:, :3] @ _SHADES, list(inks)
    for _ in range(4 * most + 16):
        if not len(colors):
            break
        # The fullest pixel of a line is the nearest to its ink.
        ink = colors[misfits.argmax()]
        tip, explained = ink[:3] @ _SHADES, np.zeros(len(colors), bool)
        for ground in inks[inks[:, 3] > 0]:
            way = ground[:3] @ _SHADES - tip
            shares = ((shades - tip) @ way / (way @ way + 1e-6)).clip(0, 1)
            explained |= _distances(shades - shares[:, None] * way, ink) <= limit**2 / 2
        if np.square(misfits[explained], dtype=float).sum() > INK_PRICE * limit**2:
            if len(found) == most:
                return None
            found.append(ink)
        colors, misfits, shades = colors[~explained], misfits[~explained], shades[~explained]
    return np.array(found)


def _counted(values: NDArray[np.uint32]) -> tuple[NDArray[np.uint32], NDArray[np.float64]]:
    """The distinct values and their counts. Only one of each run is sorted."""
    firsts = np.flatnonzero(np.append(len(values) > 0, values[1:] != values[:-1]))
    distinct, numbers = np.unique(values[firsts], return_inverse=True)
    return distinct, np.bincount(numbers, np.diff(firsts, append=len(values))).astype(float)


def _distances(shades: NDArray[np.float32], ink: NDArray[np.uint8]) -> NDArray[np.float32]:
    offsets = shades - ink[:3] @ _SHADES
    return np.asarray(np.einsum("ij,ij->i", offsets, offsets))
