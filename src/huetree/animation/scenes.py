"""One pass over an animation: where its scenes start, and the palette of each."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import chain
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from huetree.animation.mosaic import Mosaic
from huetree.animation.packed_frames import PackedFrames, as_pixels, changed_rows
from huetree.formats.color.distinct import distinct_colors
from huetree.palettes.fitting import check_alpha, fit_colors
from huetree.palettes.histogram import packed, spaced_evenly, unpacked
from huetree.palettes.methods.base import ColorStatistics, FitOptions, Method

PROBES = 4096
# A scene starts where this share of a frame has colours that the scene before had too little of,
NOVELTY = 0.25
# and this share changes by more than noise, so that little of the old frame could have stayed.
TURNOVER, NOISE = 0.5, 6
# In a dissolve, it starts where this share has colours that the scene's first frame had too little
# of. Every pixel is repainted anyway while `TURNOVER` changes by more than these levels.
DRIFT, CREEP = 0.45, 1
# Most pixels must also be so many levels from that frame, which wavering exposure never makes them.
FAR = 24
# Each new frame of a scene carries its table. That pays if so many pixels change for each entry.
PIXELS_PER_ENTRY = 40


class Scene(NamedTuple):
    """Its first frame, its `(K, 4)` colours, and a few of the tiles that they were fitted to."""

    start: int
    colors: NDArray[np.uint8]
    sample: NDArray[np.uint32]


@dataclass(frozen=True)
class Scenes:
    """The scenes, each with its palette. `is_exact` says that one has all the frames' colours.

    `is_calm` says that most rows stay as they are from frame to frame, as on a screen.
    """

    scenes: list[Scene]
    is_exact: bool = False
    is_calm: bool = False


def find_scenes(
    packed_frames: PackedFrames,
    method: Method,
    options: FitOptions,
    weights: NDArray[np.uint16] | None,
    may_cut: bool,
) -> Scenes:
    """Fit one palette to all frames or, if it `may_cut` and that pays, one to each scene."""
    summary = _Pass(packed_frames, options.colors, weights, may_cut)
    scenes: list[Scene] = []
    whole: ColorStatistics | None = None
    for start, mosaic in summary.mosaics():
        tiles, tile_weights = mosaic.picture()
        own = replace(method.summarize(as_pixels(tiles), tile_weights, options), masking=None)
        check_alpha(own.histogram, method)
        whole = own if whole is None else method.merge([whole, own], options)
        scenes.append(Scene(start, fit_colors([own], method, options), mosaic.excerpt()))
    assert whole is not None
    few, is_calm = summary.few_colors, summary.changed_frames < len(packed_frames.durations) / 2
    if few is not None and method.fills_palette:
        exact = method.summarize(unpacked(few)[None], None, options)
        colors = fit_colors([exact], method, options)
        if np.isin(few, packed(colors)).all():
            return Scenes([scenes[0]._replace(colors=colors)], is_exact=True, is_calm=is_calm)
    is_busy = summary.changed >= PIXELS_PER_ENTRY * options.colors * summary.new_frames
    # A frame cannot both clear pixels and leave others in the colours of another table.
    if len(scenes) > 1 and not (is_busy and whole.histogram.samples[:, 3].min() == 255):
        sample = np.concatenate([scene.sample for scene in scenes[:: -(-len(scenes) // 8)]])
        scenes = [Scene(0, fit_colors([whole], method, options), sample)]
    is_exact = few is not None and bool(np.isin(few, packed(scenes[0].colors)).all())
    return Scenes(scenes, is_exact, is_calm)


class _Pass:
    def __init__(
        self,
        packed_frames: PackedFrames,
        limit: int,
        weights: NDArray[np.uint16] | None,
        may_cut: bool,
    ) -> None:
        self.packed_frames, self.limit, self.weights, self.may_cut = (
            packed_frames,
            limit,
            weights,
            may_cut,
        )
        # All the colours, while there are no more than the limit.
        self.few_colors: NDArray[np.uint32] | None = np.empty(0, np.uint32)
        # About how many pixels have changed by more than `CREEP`.
        self.changed = 0.0
        # The rows that have changed at all, in whole frames.
        self.changed_frames = 0.0
        # The frames that differ from the one before.
        self.new_frames = 0
        # The shares of colours in the scene's first frame and at most, and that frame's probes.
        self._first = self._most = np.zeros(1 << 12)
        self._opening = np.empty(0, np.int16)

    def mosaics(self) -> Iterator[tuple[int, Mosaic]]:
        """Each scene's first frame and its sample, as soon as it is over."""
        start, mosaic, before = 0, Mosaic(self.weights), None
        stand_in = [each for each in [self.packed_frames.stand_in()] if each is not None]
        for number, frame in enumerate(chain(stand_in, self.packed_frames)):
            rows = changed_rows(frame, before)
            self.changed_frames += rows.mean()
            self.new_frames += bool(rows.any())
            self._count_colors(frame, rows)
            if self.may_cut and not stand_in and self._is_cut(frame, before):
                yield start, mosaic
                start, mosaic, rows = number, Mosaic(self.weights), np.ones_like(rows)
            mosaic.add(frame, rows)
            before = frame
        yield start, mosaic

    def _count_colors(self, frame: NDArray[np.uint32], rows: NDArray[np.bool_]) -> None:
        if self.few_colors is not None and rows.any():
            found = distinct_colors(as_pixels(frame[rows]), self.limit)
            colors = found and np.unique(np.append(self.few_colors, packed(found[1])))
            self.few_colors = None if colors is None or len(colors) > self.limit else colors

    def _is_cut(self, frame: NDArray[np.uint32], before: NDArray[np.uint32] | None) -> bool:
        places = spaced_evenly(frame.shape, PROBES)
        probes = unpacked(frame.ravel()[places].copy()).astype(np.int16)
        cells = (probes[:, :3] >> 4) @ np.array([256, 16, 1], np.int16)
        shares = np.bincount(cells, minlength=len(self._most)) / len(cells)
        is_cut = False
        if before is not None:
            steps = np.abs(probes - unpacked(before.ravel()[places].copy())).max(axis=1)
            turnover, creep = (steps > NOISE).mean(), (steps > CREEP).mean()
            self.changed += creep * frame.size
            if turnover > TURNOVER:
                is_cut = np.maximum(shares - 2 * self._most, 0).sum() > NOVELTY
            elif creep > TURNOVER and np.median(np.abs(probes - self._opening).max(axis=1)) > FAR:
                is_cut = np.maximum(shares - 2 * self._first, 0).sum() > DRIFT
        if is_cut or before is None:
            self._first, self._most, self._opening = shares, shares, probes
        self._most = np.maximum(self._most, shares)
        return is_cut
