"""Running a method: what all of them share, from transparency to the last unused entry."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from huetree.core.arrays import is_among, look_up
from huetree.core.progress import stage
from huetree.formats.color.distinct import without_needless_alpha
from huetree.palettes.clustering.entries import in_order, stand_ins
from huetree.palettes.dithers import Dither, Nearest
from huetree.palettes.histogram import Cells, Histogram, packed
from huetree.palettes.methods.base import ColorStatistics, Fit, FitOptions, Method
from huetree.palettes.remap_buffers import RemapBuffers
from huetree.palettes.remapping import remap_by_cells, renumbered
from huetree.palettes.transparency import is_on_or_off

# Summaries are merged a few at a time, so that memory does not grow with their number.
SUMMARIES_AT_ONCE = 8


def quantize_pixels(
    pixels: NDArray[np.uint8],
    weights: NDArray[np.uint16] | None,
    method: Method,
    options: FitOptions,
    dither: Dither,
) -> RemapBuffers:
    """Fit a palette to `(H, W, C)` pixels, and paint them with it."""
    with stage(0.15):
        summary = method.summarize(pixels, weights, options)
    if options.effort != "best" or summary.sample is None or not dither.distance:
        return quantize_summarized(pixels, summary, method, options, dither)
    # The objective is only a model of the eye, so a longer search can end up looking worse.
    with stage(0.7):
        longer = quantize_summarized(pixels, summary, method, options, dither)
    del summary
    if dither == method.default_dither("best"):
        dither = method.default_dither("normal")
    with stage(0.5):
        normal = quantize_pixels(pixels, weights, method, replace(options, effort="normal"), dither)
    return max(longer, normal, key=score_of)


def score_of(buffers: RemapBuffers) -> float:
    """The perceptual score of a finished picture, with its values taken as sRGB."""
    from huetree.metrics.perceptual_score import perceptual_score

    shown = look_up(without_needless_alpha(buffers.colors), buffers.indices)
    return perceptual_score(buffers.pixels, shown, buffers.threads)


def quantize_summarized(
    pixels: NDArray[np.uint8],
    summary: ColorStatistics,
    method: Method,
    options: FitOptions,
    dither: Dither,
) -> RemapBuffers:
    """`quantize_pixels`, for pixels whose statistics are at hand."""
    options = replace(options, dither=dither)
    with stage(0.2):
        fit, histogram = _fit(summary, method, options), summary.histogram
    if fit.labels is not None and dither == Nearest():
        buffers = RemapBuffers.blank(pixels, fit.colors, options.space, options.threads)
        return remap_by_cells(buffers, Cells.of(histogram), fit.labels)
    is_few = method.bits == 8 and len(histogram) <= len(fit.colors)
    if is_few and _lacking(fit.colors, histogram) == 0:
        dither = Nearest()  # there is no error to spread
    return _remapped(pixels, fit.colors, summary, method, options, dither)


def merge_summaries(
    summaries: Iterable[ColorStatistics], method: Method, options: FitOptions
) -> ColorStatistics:
    waiting: list[ColorStatistics] = []
    for summary in summaries:
        waiting.append(summary)
        if len(waiting) == SUMMARIES_AT_ONCE:
            waiting = [method.merge(waiting, options)]
    if not waiting:
        raise ValueError("there is no image to fit a palette to: give at least one")
    return method.merge(waiting, options) if len(waiting) > 1 else waiting[0]


def fit_colors(
    summaries: Iterable[ColorStatistics], method: Method, options: FitOptions
) -> NDArray[np.uint8]:
    """The `(K, 4)` palette for the summaries of one or more images."""
    summary = merge_summaries(summaries, method, options)
    colors, histogram = _fit(summary, method, options).colors, summary.histogram
    if not method.fills_palette:
        return colors
    typical = np.stack([histogram.samples, histogram.mean_colors()])
    if options.dither.distance:
        # An entry that is nearest to no pixel may well be used in mixes.
        typical = np.concatenate([typical[0], colors])[None]
    return _remapped(
        typical, colors, replace(summary, masking=None), method, options, Nearest()
    ).colors


def check_alpha(histogram: Histogram, method: Method) -> None:
    if "soft alpha" not in method.takes and not is_on_or_off(histogram.samples):
        raise ValueError(
            f"the method {method.name} cannot fit partly transparent pixels: "
            'use `alpha="binary"`, or the method auto'
        )


def _fit(summary: ColorStatistics, method: Method, options: FitOptions) -> Fit:
    """The whole palette: the locked colours, a transparent one if needed, then the method's."""
    histogram = summary.histogram
    check_alpha(histogram, method)
    alphas = histogram.samples[:, 3]
    fixed = _fixed_entries(alphas, options)
    if options.colors < (least := least_colors(histogram, options)):
        raise ValueError(
            f"`colors` must be at least {least} here, since transparent and opaque pixels each "
            "need an entry of their kind"
        )
    visible, free = (
        histogram if alphas.all() else histogram[alphas > 0],
        options.colors - len(fixed),
    )
    if free == 0 or not len(visible):
        return Fit(fixed)
    if method.fills_palette and len(visible) <= options.colors and _lacking(fixed, visible) <= free:
        own = stand_ins(fixed, visible, free, options.space)
        return Fit(np.concatenate([fixed, in_order(own)]))

    # Only soft pixels can be drawn to the transparent entry.
    locked = fixed if "soft alpha" in method.takes else options.visible_locked
    shared = replace(options, colors=free + len(locked), locked=locked)
    fit = method.fit(replace(summary, histogram=visible), shared)
    found = in_order(fit.colors[:free]) if method.fills_palette else fit.colors
    colors = np.concatenate([fixed, found])
    if alphas.max() == 255 and colors[:, 3].max() < 255:
        # A soft locked colour has drawn all opaque pixels to itself, and cannot have them.
        opaque = histogram[alphas == 255]
        commonest = opaque.samples[[opaque.weights.argmax()]]
        colors = np.concatenate([colors[: options.colors - 1], commonest])
    if fit.labels is None:
        return Fit(colors)
    labels = np.zeros(len(histogram), np.int32)
    labels[alphas > 0] = fit.labels + len(fixed)
    return Fit(colors, labels)


def least_colors(histogram: Histogram, options: FitOptions) -> int:
    """The size of the smallest palette that keeps the locked colours and alpha 0 and 255."""
    alphas = histogram.samples[:, 3]
    fixed = _fixed_entries(alphas, options)
    # Visible pixels need a visible entry, and opaque ones an opaque entry.
    needed = 255 if alphas.max() == 255 else min(alphas.max(), 1)
    return len(fixed) + int(not (fixed[:, 3] >= needed).any())


def _fixed_entries(alphas: NDArray[np.uint8], options: FitOptions) -> NDArray[np.uint8]:
    """The locked colours, and a transparent one if needed."""
    if not alphas.all() and options.locked[:, 3].all():
        return np.concatenate([options.locked, np.zeros((1, 4), np.uint8)])
    return options.locked


def _remapped(
    pixels: NDArray[np.uint8],
    colors: NDArray[np.uint8],
    summary: ColorStatistics,
    method: Method,
    options: FitOptions,
    dither: Dither,
) -> RemapBuffers:
    """Remap the pixels. If the method fills its palette, replace the entries that go unused."""
    locked, histogram = len(options.locked), summary.histogram

    def remapped(colors: NDArray[np.uint8]) -> RemapBuffers:
        buffers = RemapBuffers.blank(pixels, colors, options.space, options.threads)
        dither.remap(buffers._replace(masking=summary.masking))
        return buffers

    buffers = remapped(colors)
    while True:
        kept = np.concatenate([colors[:locked], colors[locked:][buffers.used[locked:] > 0]])
        if not method.fills_palette or len(kept) == options.colors:
            return buffers
        added = stand_ins(
            kept, histogram, (options.colors - len(kept)) * options.exact_count, options.space
        )
        if len(kept) == len(colors) and not len(added):
            return buffers
        colors = np.concatenate([kept[:locked], in_order(np.concatenate([kept[locked:], added]))])
        # Dithering again would cost as much as the first time, and could leave others unused.
        buffers = remapped(colors) if dither.is_pointwise else renumbered(buffers, colors)


def _lacking(colors: NDArray[np.uint8], histogram: Histogram) -> int:
    """How many of the histogram's samples are not among `colors`."""
    return int((~is_among(packed(histogram.samples), packed(colors))).sum())
