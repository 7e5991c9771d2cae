"""Painting each frame over the one before, so that what stands still keeps its indices."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import count
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from huetree.animation.animation import Animation
from huetree.animation.footage import Footage, as_pixels
from huetree.animation.motion import Motion, MotionFinder
from huetree.animation.reel import Reel
from huetree.animation.scenes import Scene, Script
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
    from huetree.animation.string_painting import Study

Remap: TypeAlias = Callable[[NDArray[np.uint8]], NDArray[Any]]
# It is shown each frame and its result.
Watch: TypeAlias = Callable[[NDArray[np.uint32], Indexed], None]

ONE_PIXEL = slice(0, 1), slice(0, 1)


@dataclass(frozen=True)
class Painting:
    """How to paint. `remap`, if given, takes the place of any dither but the perceptual one.

    `tolerance` scales how much noise that one ignores. Unless `is_tagged`, the result has no tags.
    """

    dither: Dither
    space: Space
    threads: int | None
    tolerance: float = 1.0
    remap: Remap | None = None
    is_tagged: bool = True

    def animate(self, footage: Footage, script: Script, watch: Watch | None) -> Animation:
        dither = Nearest() if script.is_exact else self.dither
        tags = footage.tags if self.is_tagged else Tags()
        scenes, numbers = {scene.start: scene for scene in script.scenes}, count()
        latest: _Canvas

        def prepare(frame: NDArray[np.uint32]) -> tuple[_Canvas, _Change]:
            nonlocal latest
            if scene := scenes.get(next(numbers)):
                latest = _Canvas(self, dither, scene, frame.shape, tags)
            return latest, latest.prepare(frame)

        reel = Reel(tags)
        for canvas, change in footage.prepared(prepare):
            box, strings = canvas.paint(change)
            reel.append(canvas.indices, canvas.palette, box, strings)
            if watch:
                watch(change.frame, Indexed(canvas.indices, canvas.palette, tags))
        stand_in = None
        if (colors := footage.stand_in()) is not None:
            canvas = _Canvas(self, dither, script.scenes[0], footage.shape, tags)
            canvas.paint(canvas.prepare(colors))
            stand_in = Indexed(canvas.indices, canvas.palette, tags)
            if watch:
                watch(colors, stand_in)
        return Animation(reel, tuple(footage.durations), footage.frames.plays, stand_in)


class _Change(NamedTuple):
    """A frame, what has moved in it, and what the brush has found out about that."""

    frame: NDArray[np.uint32]
    motion: Motion | None
    study: "Study | None"


class _Canvas:
    """The indices on screen during one scene. A frame may be prepared while the last is painted."""

    def __init__(
        self, painting: Painting, dither: Dither, scene: Scene, shape: tuple[int, ...], tags: Tags
    ) -> None:
        self.painting, self.dither, self.colors = painting, dither, scene.colors
        self.palette = Palette(without_needless_alpha(scene.colors), tags)
        self.indices: NDArray[Any] = np.zeros(shape, index_type(len(scene.colors)))
        self.finder: MotionFinder | None = None
        self.brush = None
        fits_strings = 2 < len(self.colors) <= MAX_COLORS and self.colors[:, 3].min() == 255
        if isinstance(dither, Perceptual) and fits_strings:
            from huetree.animation.string_painting import StringBrush

            settings = min(shape), painting.space, dither, painting.threads
            self.brush = StringBrush(scene.colors, scene.sample, *settings)

    def prepare(self, frame: NDArray[np.uint32]) -> _Change:
        is_first = self.finder is None
        if self.finder is None:
            tolerance = self.painting.tolerance * isinstance(self.dither, Perceptual)
            self.finder = MotionFinder(frame, tolerance, self.dither.period)
            whole = slice(0, frame.shape[0]), slice(0, frame.shape[1])
            motion: Motion | None = Motion(whole, np.ones(frame.shape, np.uint8))
        else:
            motion = self.finder.follow(frame)
        study = self.brush.study(frame, motion, is_first) if self.brush and motion else None
        return _Change(frame, motion, study)

    def paint(self, change: _Change) -> tuple[Box, Strings | None]:
        """Paint the next frame. Return the box that has changed, and any symbols for it."""
        frame, motion, study = change
        if motion is None:
            return ONE_PIXEL, None
        if self.brush and study:
            return motion.box, self.brush.paint(study, self.indices)
        indices = self._remapped(as_pixels(frame[motion.box]))
        np.copyto(self.indices[motion.box], indices, where=motion.changes > 0)
        return motion.box, None

    def _remapped(self, pixels: NDArray[np.uint8]) -> NDArray[Any]:
        if self.painting.remap:
            return self.painting.remap(pixels)
        buffers = RemapBuffers.blank(
            pixels, self.colors, self.painting.space, self.painting.threads
        )
        self.dither.remap(buffers)
        return buffers.indices
