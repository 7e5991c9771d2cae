"""Optimising the indices of a whole picture for a given palette, tile by tile."""

from itertools import product

from huetree.core.threads import spans, spread
from huetree.kernels.palettes.perceptual.loading import store_indices
from huetree.palettes.histogram import packed
from huetree.palettes.perceptual import tuning
from huetree.palettes.perceptual.masking import Masking
from huetree.palettes.perceptual.objective import Candidates, Objective
from huetree.palettes.perceptual.tile import Box, Pins, Tile
from huetree.palettes.remap_buffers import RemapBuffers
from huetree.palettes.remapping import remap_to_nearest

# A tile's arrays should stay near the cache, yet few of its pixels lie in its margin.
TILE_WIDTH, TILE_PIXELS = 1024, 50_000
# A tile sees so many pixels of its finished neighbours, so that no seam shows.
MARGIN = 6
# A sweep takes as long for a shorter row, so a tall picture that is narrower is done on its side.
NARROW = 16


def optimize_indices(buffers: RemapBuffers, sweeps: int, price: float) -> None:
    """Fill the buffers. A bit costs `price` times the typical error of a pixel."""
    pixels, indices, threads = buffers.pixels, buffers.indices, buffers.threads
    if indices.shape[1] < NARROW < indices.shape[0] // NARROW:
        turned = RemapBuffers.blank(
            pixels.swapaxes(0, 1).copy(), buffers.colors, buffers.space, threads
        )
        optimize_indices(turned, sweeps, price)
        indices[:], buffers.used[:] = turned.indices.T, turned.used
        return
    masking = buffers.masking or Masking.of(pixels, threads)
    remap_to_nearest(buffers, roughly=True)
    buffers.used[:] = 0
    objective = Objective(buffers.colors, min(indices.shape))
    # In a smooth picture, the borders between short lists of candidates would show.
    is_smooth = bool(masking.fine[::8, ::8].mean() > tuning.SMOOTH_MASK)
    candidates = Candidates(buffers.colors, objective, sweeps > 2 or is_smooth, pixels)
    pins = Pins(buffers.colors, masking.flats.samples, buffers.space)
    bit_price = price * objective.typical_error(pixels, masking.fine, indices, candidates.points)

    def optimize_tile(task: tuple[Box, Box]) -> None:
        window, free = task
        colors = packed(pixels[window])
        tile = Tile(window, objective)
        if tile.load(colors, masking, indices[window], pins, free):
            tile.errors.fill(0)
            tile.see_margins(candidates.points, free, colors.shape)
            for sweep in range(sweeps):
                tile.sweep(candidates, bit_price, sweep == 0)
        store_indices(tile.indices[free[0]], free[1].start, indices[window][free], buffers.used)

    phases = _phases(*indices.shape)
    for number, phase in enumerate(phases):
        spread(optimize_tile, phase, threads, share=len(phase) / sum(map(len, phases[number:])))


def _phases(height: int, width: int) -> list[list[tuple[Box, Box]]]:
    """Each tile's window, and its own part of that. Tiles of one phase do not share a side.

    A tile of an odd row or column comes after its neighbours there, and its window reaches in.
    """
    columns = spans(width, TILE_WIDTH)
    rows = spans(height, TILE_PIXELS // max(columns[0].stop, TILE_WIDTH // 8))
    phases: list[list[tuple[Box, Box]]] = [[], [], []]
    for (row, down), (column, across) in product(enumerate(rows), enumerate(columns)):
        (ys, own_ys), (xs, own_xs) = (
            _widened(down, row % 2, height),
            _widened(across, column % 2, width),
        )
        phases[row % 2 + column % 2].append(((ys, xs), (own_ys, own_xs)))
    return [phase for phase in phases if phase]


def _widened(span: slice, is_odd: int, length: int) -> tuple[slice, slice]:
    margin = MARGIN * is_odd
    window = slice(span.start - margin, min(span.stop + margin, length))
    return window, slice(margin, margin + span.stop - span.start)
