"""Remapping each frame over the one before, so that what stands still keeps its indices."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from itertools import count
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from huetree.animation.animation import Animation
from huetree.animation.frame_store import FrameStore
from huetree.animation.motion import Motion, MotionFinder
from huetree.animation.packed_frames import PackedFrames, as_pixels
from huetree.animation.scenes import Scene, Scenes
from huetree.core.color import Space
from huetree.formats.color.distinct import without_needless_alpha
from huetree.formats.gif.blocks import MAX_COLORS
from huetree.formats.indexed_frames import Box, Strings
from huetree.formats.picture import Tags
from huetree.palettes.dithers import Dither, Nearest, Perceptual
from huetree.palettes.indexed import Indexed
from huetree.palettes.palette import Palette
from huetree.palettes.remap_buffers import RemapBuffers, index_type

if TYPE_CHECKING:
    from huetree.animation.lzw_remapping import Analysis

Remap: TypeAlias = Callable[[NDArray[np.uint8]], NDArray[Any]]
# It is shown each frame and its result.
Watch: TypeAlias = Callable[[NDArray[np.uint32], Indexed], None]

ONE_PIXEL = slice(0, 1), slice(0, 1)


@dataclass(frozen=True)
class Remapping:
    """How to paint. `remap`, if given, takes the place of any dither but the perceptual one.

    `tolerance` scales how much noise that one ignores, and `markups` its price of a bit in the
    frames of those numbers. Unless `is_tagged`, the result has no tags.
    """

    dither: Dither
    space: Space
    threads: int | None
    tolerance: float = 1.0
    remap: Remap | None = None
    is_tagged: bool = True
    markups: Mapping[int, float] = field(default_factory=dict)

    def animate(
        self, packed_frames: PackedFrames, fitted: Scenes, watch: Watch | None
    ) -> Animation:
        dither = Nearest() if fitted.is_exact else self.dither
        tags = packed_frames.tags if self.is_tagged else Tags()
        scenes, numbers = {scene.start: scene for scene in fitted.scenes}, count()
        latest: _SceneBuffers

        def prepare(frame: NDArray[np.uint32]) -> tuple[_SceneBuffers, _Change]:
            nonlocal latest
            if scene := scenes.get(next(numbers)):
                latest = _SceneBuffers(self, dither, scene, frame.shape, tags)
            return latest, latest.prepare(frame)

        store = FrameStore(tags)
        for number, (screen, change) in enumerate(packed_frames.prepared(prepare)):
            # What stands still in a scene keeps the looks of its first frame.
            markup = 1.0 if number in scenes else self.markups.get(number, 1.0)
            box, strings = screen.paint(change, markup)
            store.append(screen.indices, screen.palette, box, strings)
            if watch:
                watch(change.frame, Indexed(screen.indices, screen.palette, tags))
        stand_in = None
        if (colors := packed_frames.stand_in()) is not None:
            screen = _SceneBuffers(self, dither, fitted.scenes[0], packed_frames.shape, tags)
            screen.paint(screen.prepare(colors))
            stand_in = Indexed(screen.indices, screen.palette, tags)
            if watch:
                watch(colors, stand_in)
        return Animation(
            store, tuple(packed_frames.durations), packed_frames.frames.plays, stand_in
        )


class _Change(NamedTuple):
    """A frame, what has moved in it, and what the LZW search has found out about that."""

    frame: NDArray[np.uint32]
    motion: Motion | None
    analysis: "Analysis | None"


class _SceneBuffers:
    """The indices on screen during one scene. A frame may be prepared while the last is painted."""

    def __init__(
        self, remapping: Remapping, dither: Dither, scene: Scene, shape: tuple[int, ...], tags: Tags
    ) -> None:
        self.remapping, self.dither, self.colors = remapping, dither, scene.colors
        self.palette = Palette(without_needless_alpha(scene.colors), tags)
        self.indices: NDArray[Any] = np.zeros(shape, index_type(len(scene.colors)))
        self.finder: MotionFinder | None = None
        self.lzw = None
        fits_strings = 2 < len(self.colors) <= MAX_COLORS and self.colors[:, 3].min() == 255
        if isinstance(dither, Perceptual) and fits_strings:
            from huetree.animation.lzw_remapping import LzwRemapper

            settings = min(shape), remapping.space, dither, remapping.threads
            self.lzw = LzwRemapper(scene.colors, scene.sample, *settings)

    def prepare(self, frame: NDArray[np.uint32]) -> _Change:
        is_first = self.finder is None
        if self.finder is None:
            tolerance = self.remapping.tolerance * isinstance(self.dither, Perceptual)
            self.finder = MotionFinder(frame, tolerance, self.dither.period)
            whole = slice(0, frame.shape[0]), slice(0, frame.shape[1])
            motion: Motion | None = Motion(whole, np.ones(frame.shape, np.uint8))
        else:
            motion = self.finder.follow(frame)
        analysis = self.lzw.analyze(frame, motion, is_first) if self.lzw and motion else None
        return _Change(frame, motion, analysis)

    def paint(self, change: _Change, markup: float = 1.0) -> tuple[Box, Strings | None]:
        """Paint the next frame. Return the box that has changed, and any symbols for it."""
        frame, motion, analysis = change
        if motion is None:
            return ONE_PIXEL, None
        if self.lzw and analysis:
            return motion.box, self.lzw.paint(analysis, self.indices, markup)
        indices = self._remapped(as_pixels(frame[motion.box]))
        np.copyto(self.indices[motion.box], indices, where=motion.changes > 0)
        return motion.box, None

    def _remapped(self, pixels: NDArray[np.uint8]) -> NDArray[Any]:
        if self.remapping.remap:
            return self.remapping.remap(pixels)
        buffers = RemapBuffers.blank(
            pixels, self.colors, self.remapping.space, self.remapping.threads
        )
        self.dither.remap(buffers)
        return buffers.indices
