"""Palettes on Dask arrays, chunk by chunk, with the code that serves arrays in memory.

Only a caller that holds a Dask array gets here, so Dask is installed.
"""

from dataclasses import replace
from functools import partial
from typing import Any

import dask.array
import numpy as np
from dask.array.overlap import overlap, trim_internal
from dask.delayed import delayed
from numpy.typing import NDArray

from huetree.core.color import Space
from huetree.core.threads import spans
from huetree.formats.color.distinct import with_alpha
from huetree.formats.inputs import load_for_palette
from huetree.jobs.palette_options import Plan
from huetree.palettes.dithers import Dither
from huetree.palettes.fitting import SUMMARIES_AT_ONCE
from huetree.palettes.indexed import Indexed
from huetree.palettes.methods.base import ColorStatistics
from huetree.palettes.palette import Palette
from huetree.palettes.remap_buffers import RemapBuffers, index_type
from huetree.palettes.transparency import able_to_show, is_on_or_off, on_or_off

# Error diffusion starts this far outside a chunk, so that its pattern has settled at the edge.
RUN_UP = 32


def summarize_chunks(plan: Plan, image: Any, weights: Any, peak: float) -> ColorStatistics:
    """Survey each chunk, and merge the summaries in a tree, on Dask's current scheduler."""
    image = _checked(image)
    chunks = image.to_delayed().reshape(-1)
    if weights is None:
        weight_chunks = [None] * len(chunks)
    elif weights.shape == image.shape[:2]:
        weight_chunks = (
            dask.array.asarray(weights).rechunk(image.chunks[:2]).to_delayed().reshape(-1)
        )
    else:
        raise ValueError(
            f"`weights` has shape {weights.shape}, not that of the image: give one a pixel"
        )
    plan = plan._replace(options=replace(plan.options, threads=plan.options.threads or 1))
    summary = delayed(partial(plan.summarize, peak=peak, is_chunk=True))
    merge = delayed(partial(plan.method.merge, options=plan.options))
    summaries = [summary(*pair) for pair in zip(chunks, weight_chunks, strict=True)]
    while len(summaries) > 1:
        summaries = [merge(summaries[span]) for span in spans(len(summaries), SUMMARIES_AT_ONCE)]
    total: ColorStatistics = summaries[0].compute()
    return total


def remap_chunks(
    image: Any, palette: Palette, space: Space, dither: Dither, threads: int | None
) -> Indexed:
    """An `Indexed` whose `indices` are a lazy Dask array."""
    image, palette = _checked(image), palette.to_srgb()
    # Looking for transparent pixels would mean reading them all, so assume that there are some.
    colors = able_to_show(with_alpha(palette.colors), 255 if image.shape[2] % 2 else 0, 255)
    if len(colors) > len(palette):
        palette = Palette(colors)
    work = partial(_paint_chunk, colors=colors, space=space, dither=dither, threads=threads or 1)
    kind = np.empty((0, 0, 1), index_type(len(colors)))
    if dither.is_pointwise:
        indices = image.map_blocks(work, meta=kind, chunks=(*image.chunks[:2], 1))
    else:
        depth = {axis: min(RUN_UP, image.shape[axis]) for axis in (0, 1)} | {2: 0}
        wider = overlap(image, depth, "none")
        indices = trim_internal(
            wider.map_blocks(work, meta=kind, chunks=(*wider.chunks[:2], 1)), depth
        )
    return Indexed(indices[..., 0], palette)


def _checked(image: Any) -> Any:
    """The image as `(H, W, C)`, with all of a pixel's channels in one chunk."""
    if image.ndim not in (2, 3) or not image.size > 0:
        raise ValueError(f"an image has shape (H, W) or (H, W, C), none 0, not {image.shape}")
    load_for_palette(np.zeros((1, 1, *image.shape[2:]), image.dtype))
    image = image[..., None] if image.ndim == 2 else image
    return image.rechunk((*(tuple(filter(None, sizes)) for sizes in image.chunks[:2]), -1))


def _paint_chunk(
    chunk: NDArray[Any],
    colors: NDArray[np.uint8],
    space: Space,
    dither: Dither,
    threads: int,
    block_info: Any = None,
) -> NDArray[Any]:
    pixels = load_for_palette(chunk, is_chunk=True).pixels
    buffers = RemapBuffers.blank(
        on_or_off(pixels) if is_on_or_off(colors) else pixels, colors, space, threads
    )
    (top, _), (left, _), _ = block_info[0]["array-location"]
    dither.remap(buffers._replace(corner=(top, left)))
    return buffers.indices[..., None]
