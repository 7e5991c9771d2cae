"""Quantizing a texture, whose hidden colours show once it is filtered."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from huetree.core.arrays import look_up
from huetree.formats.color.distinct import distinct_colors, with_alpha
from huetree.palettes.methods.base import FitOptions
from huetree.palettes.remap_buffers import RemapBuffers, index_type

# The share of the free entries that hidden colours may take. They show only as a faint fringe.
HIDDEN_SHARE = 0.25


def quantize_texture(
    pixels: NDArray[np.uint8],
    options: FitOptions,
    quantize: Callable[[NDArray[np.uint8], FitOptions], RemapBuffers],
) -> RemapBuffers:
    """Quantize the transparent pixels as if they were opaque, and the others apart from them.

    Those are fitted with their alpha raised, so that the colour of a faint pixel counts too.
    """
    locked, alphas = options.locked, pixels[..., -1]
    if not len(locked) and (exact := distinct_colors(pixels, options.colors)):
        return _buffers(pixels, exact[0], with_alpha(exact[1]), options)
    is_hidden, free = alphas == 0, options.colors - len(locked)
    hidden_colors = locked[:0]
    hidden_indices: NDArray[np.uint16] = np.zeros(alphas.shape, np.uint16)
    if is_hidden.any():
        count = options.colors if is_hidden.all() else 1 + max(round(free * HIDDEN_SHARE), 1)
        fitted = quantize(
            _with_alphas(pixels, is_hidden * np.uint8(255)),
            replace(options, colors=min(count, free + 1), locked=locked[:0]),
        )
        hidden_colors, hidden_indices = _visible_entries(fitted, 0)
        hidden_colors[:, 3] = 0
    # The fit spends an entry on transparency, which the hidden colours then replace.
    count = options.colors - len(hidden_colors) + bool(is_hidden.any() and locked[:, 3].all())
    raised = replace(options, colors=count, locked=_with_alphas(locked, _raised(locked[:, 3])))
    colors, indices = _visible_entries(
        quantize(_with_alphas(pixels, _raised(alphas)), raised), len(locked)
    )
    colors[:, 3] = np.maximum(2 * colors[:, 3].astype(int) - 255, 1)
    colors[: len(locked)] = locked
    indices = np.where(is_hidden, hidden_indices + np.uint16(len(colors)), indices)
    return _buffers(pixels, indices, np.concatenate([colors, hidden_colors]), options)


def _raised(alphas: NDArray[np.uint8]) -> NDArray[np.uint8]:
    """From 1 to 255 as from 128 to 255. 0 stays 0."""
    return np.where(alphas > 0, (alphas - np.uint8(1)) // 2 + np.uint8(128), np.uint8(0))


def _with_alphas(pixels: NDArray[np.uint8], alphas: NDArray[np.uint8]) -> NDArray[np.uint8]:
    return np.concatenate([pixels[..., :-1], alphas[..., None]], axis=-1)


def _visible_entries(
    buffers: RemapBuffers, locked: int
) -> tuple[NDArray[np.uint8], NDArray[np.uint16]]:
    """The colours and indices without the transparent entry, unless it is one of the `locked`."""
    kept = (buffers.colors[:, 3] > 0) | (np.arange(len(buffers.colors)) < locked)
    return buffers.colors[kept], look_up(
        (np.cumsum(kept) - kept).astype(np.uint16), buffers.indices
    )


def _buffers(
    pixels: NDArray[np.uint8],
    indices: NDArray[np.uint16],
    colors: NDArray[np.uint8],
    options: FitOptions,
) -> RemapBuffers:
    blank = RemapBuffers.blank(pixels, colors, options.space, options.threads)
    return blank._replace(indices=indices.astype(index_type(len(colors))), used=blank.used + 1)
