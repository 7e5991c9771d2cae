"""The one step of `shrink` that loses anything: reducing the pixels to a palette."""

from dataclasses import replace

import numpy as np

from huetree.animation.animation import Animation
from huetree.animation.frames import Frames
from huetree.animation.stack import FrameStack
from huetree.core.arrays import look_up
from huetree.formats.color.distinct import without_needless_alpha
from huetree.formats.color.profiles import to_srgb
from huetree.formats.errors import ImageError
from huetree.formats.inputs import load_for_palette
from huetree.formats.picture import Picture, Tags
from huetree.formats.reading import ImageFile
from huetree.formats.writing import MAX_INDEXED_COLORS
from huetree.metrics.perceptual_score import perceptual_score
from huetree.palettes.indexed import Indexed
from huetree.palettes.methods.auto import Auto
from huetree.palettes.methods.base import FitOptions
from huetree.palettes.palette import Palette
from huetree.palettes.remap_buffers import RemapBuffers
from huetree.palettes.size_search import fewest_bytes


def palette_version(
    file: ImageFile, quality: float, threads: int | None
) -> tuple[Indexed | Animation, float] | None:
    """The smallest version found that scores `quality` in every frame, and its score.

    It has at most 256 colours, in the file's own colour space, and no tags: the file keeps its own.
    """
    stack = FrameStack.of(Frames.of_file(file)) if file.decoder.animated else None
    picture = load_for_palette(file.picture() if stack is None else stack.strip())
    try:
        shown = to_srgb(picture).pixels
    except ImageError:
        return None  # With no sRGB form, as in HDR, looks cannot be judged.
    method = Auto()

    def version_of(buffers: RemapBuffers) -> Indexed | Animation:
        strip = Indexed(buffers.indices, Palette(without_needless_alpha(buffers.colors)), Tags())
        return strip if stack is None else replace(stack, tags=Tags()).animate(strip)

    def worst_frame(buffers: RemapBuffers) -> float:
        result = version_of(buffers)
        frames = result.images if isinstance(result, Animation) else (result,)
        table = to_srgb(Picture(result.palette.colors[None], picture.tags)).pixels[0]
        return min(
            perceptual_score(original, look_up(table, frame.indices), threads)
            for original, frame in zip(np.split(shown, len(frames)), frames, strict=True)
        )

    options = FitOptions(MAX_INDEXED_COLORS, method.spaces[0], threads=threads)
    dither = method.default_dither(options.effort)
    buffers, score = fewest_bytes(picture, None, method, options, dither, quality, worst_frame)
    return (version_of(buffers), score) if score >= quality else None
