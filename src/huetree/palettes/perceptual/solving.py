"""Optimising the entries of a palette together with the indices of a sample.

With the indices held, the objective is quadratic in the entries. So a round sweeps the sample, and
then takes a few steps of conjugate gradients.
"""

from collections.abc import Callable
from operator import methodcaller
from typing import Any

import numpy as np
from numpy.typing import NDArray

from huetree.core.threads import spans, spread
from huetree.kernels.palettes.perceptual.loading import STRIP_COUNT
from huetree.palettes.histogram import unpacked
from huetree.palettes.perceptual import tuning
from huetree.palettes.perceptual.masking import Masking
from huetree.palettes.perceptual.objective import Candidates, Objective
from huetree.palettes.perceptual.sample import SIDE, Sample
from huetree.palettes.perceptual.tile import Pins, Tile
from huetree.palettes.points import Points, nearest, place
from huetree.palettes.remap_buffers import index_type

PATCHES_PER_STRIP, PATCHES_PER_TILE = 2, 256
# The blur is cut off at the ends of strips, so a curvature can come out far too low.
LONGEST_STEP = 4
# The step in RGBA by which the slopes of the colour space are measured.
PROBE_STEP = 12


def optimize_palette(
    colors: NDArray[np.uint8],
    is_free: NDArray[np.bool_],
    sample: Sample,
    rounds: int,
    price: float,
    distance: float,
    threads: int | None,
) -> NDArray[np.uint8]:
    """Move the free ones of `(K, 4)` colours. Opaque ones stay opaque, and those of grey, grey."""
    objective = Objective(colors, sample.side, distance)
    weights = sample.areas**tuning.AREA_POWER * sample.weights
    roots = np.sqrt(weights / weights.mean()).round(4).astype(np.float32)
    pins = Pins(colors, sample.flats.samples, "oklab")
    mosaics = spread(
        lambda part: _Mosaic(sample, part, roots[part], colors, pins, objective),
        spans(len(roots), PATCHES_PER_TILE),
        threads,
    )
    bit_price = price * float(np.mean([mosaic.typical_error for mosaic in mosaics]))

    def total(work: Callable[[_Mosaic], NDArray[np.float64]]) -> NDArray[np.float64]:
        return np.asarray(np.sum(spread(work, mosaics, threads), axis=0))

    def curvature_along(direction: NDArray[np.float64]) -> NDArray[np.float64]:
        return total(methodcaller("gradient", direction.astype(np.float32), False))[..., 0]

    pixels = unpacked(sample.colors.reshape(-1)).reshape(-1, SIDE, 4)
    is_grey = bool((pixels[..., :3] == pixels[..., :1]).all())
    for number in range(rounds):
        candidates = Candidates(colors, objective, rounds > 2, pixels)
        totals = total(methodcaller("sweep", candidates, bit_price, number == 0))
        movable = is_free[:, None] * np.where(np.arange(4) == 3, colors[:, 3:] < 255, True)
        inertia = tuning.INERTIA * totals[..., 1].sum(axis=0) / sample.colors.size + 1e-9
        shift = _descent(totals[..., 0], totals[..., 1], curvature_along, inertia, movable)
        moved = _colors_near(colors, candidates.points + objective.overshoot * shift, objective)
        if is_grey:
            moved[:, :3] = moved[:, 1:2]
        colors = np.where(is_free[:, None], moved, colors)
    return colors


def _descent(
    gradient: NDArray[np.float64],
    diagonal: NDArray[np.float64],
    curvature_along: Callable[[NDArray[np.float64]], NDArray[np.float64]],
    inertia: NDArray[np.float64],
    movable: NDArray[np.bool_],
) -> NDArray[np.float64]:
    """The `(K, 4)` shift after some steps of preconditioned conjugate gradients, axis by axis."""
    residual = -gradient * movable
    shift, direction, before = np.zeros_like(residual), np.zeros_like(residual), np.inf
    for _ in range(tuning.DESCENT_STEPS):
        scaled = residual / (diagonal + inertia)
        size = (residual * scaled).sum(axis=0) + 1e-30
        direction, before = scaled + direction * (size / before), size
        response = (curvature_along(direction) + inertia * direction) * movable
        length = size / np.maximum((direction * response).sum(axis=0), size / LONGEST_STEP)
        shift, residual = shift + length * direction, residual - length * response
    return shift


class _Mosaic:
    """Patches side by side as a tile. Only errors are blurred, so their seams are harmless."""

    def __init__(
        self,
        sample: Sample,
        part: slice,
        roots: NDArray[np.float32],
        palette: NDArray[np.uint8],
        pins: Pins,
        objective: Objective,
    ) -> None:
        across = STRIP_COUNT * PATCHES_PER_STRIP
        # The last row is filled up with patches again, which weigh nothing.
        order = np.arange(-(-len(roots) // across) * across)
        roots = np.where(order < len(roots), roots.take(order, mode="wrap"), np.float32(0))

        def laid_out(patches: NDArray[Any]) -> NDArray[Any]:
            grid = (
                patches[part]
                .take(order, axis=0, mode="wrap")
                .reshape(-1, across, *patches.shape[1:])
            )
            return grid.swapaxes(1, 2).reshape(-1, across * patches.shape[2], *patches.shape[3:])

        colors, fine = laid_out(sample.colors), laid_out(sample.fine)
        masking = Masking(fine, laid_out(sample.coarse).swapaxes(1, 2), sample.flats)
        whole = slice(0, len(colors)), slice(0, colors.shape[1])
        pixels = unpacked(colors.reshape(-1))
        anchors = nearest(place(pixels, "oklab"), place(palette, "oklab"))
        anchors = anchors.astype(index_type(len(palette))).reshape(colors.shape)
        self.typical_error = objective.typical_error(
            pixels, fine, anchors, objective.points(palette)
        )
        self.tile = Tile(whole, objective)
        if not self.tile.load(colors, masking, anchors, pins, whole):
            self.tile.load_points(masking)
        by_strip = roots.reshape(-1, STRIP_COUNT, PATCHES_PER_STRIP).swapaxes(1, 2)
        self.roots = by_strip.repeat(SIDE, axis=0).repeat(SIDE, axis=1).reshape(len(colors), -1)

    def sweep(
        self, candidates: Candidates, bit_price: float, is_first: bool
    ) -> NDArray[np.float64]:
        """Choose the indices again, and return the gradient there."""
        self.tile.sweeper.set_errors(candidates.points, 0, len(self.roots), is_first)
        self.tile.sweep(candidates, bit_price, is_first)
        return self.gradient(candidates.points, True)

    def gradient(self, entries: Points, less_points: bool) -> NDArray[np.float64]:
        totals = np.zeros((len(entries), 4, 2))
        self.tile.sweeper.add_gradient(entries, less_points, self.roots, totals)
        return totals


def _colors_near(
    colors: NDArray[np.uint8], targets: NDArray[np.floating], objective: Objective
) -> NDArray[np.uint8]:
    """The RGBA colours whose points are nearest to `targets`, by Gauss–Newton from `colors`."""
    start = colors.astype(np.float64)
    # The fainter a colour is, the further it must go to be seen to move.
    sizes = np.minimum(PROBE_STEP * 255 // np.maximum(start[:, 3:], 1), 127).repeat(4, axis=1)
    sizes[:, 3] = PROBE_STEP
    steps = np.where(start < 128, sizes, -sizes)
    probes = start[:, None] + steps[:, :, None] * np.eye(4)
    points = objective.points(colors)
    slopes = (
        objective.points(probes.reshape(-1, 4).astype(np.uint8)).reshape(-1, 4, 4) - points[:, None]
    ) / steps[..., None]
    # An error of the mean shows in chroma far more than that of one pixel does.
    stress = np.square(np.maximum(objective.scales, objective.scales[0] / 2) / objective.scales)
    movable = np.ones(colors.shape, bool)
    movable[:, 3] = colors[:, 3] < 255
    found = start
    for _ in range(2):
        columns = slopes * movable[..., None]
        normal = (columns * stress) @ columns.swapaxes(1, 2) + 1e-4 * np.eye(4)
        wanted = (columns * stress) @ (targets - points)[..., None]
        unbounded = found + np.linalg.solve(normal, wanted)[..., 0].round(3)
        found = np.rint(unbounded.clip((0, 0, 0, 1), 255))
        # A channel that has reached the edge of the gamut stays there, and the others make up.
        movable &= np.abs(found - unbounded) < 1
        points = objective.points(found.astype(np.uint8))
    return found.astype(np.uint8)
