"""The one step of `shrink` that loses anything: reducing the pixels to a palette."""

from dataclasses import replace

import numpy as np

from huetree.animation.animation import Animation
from huetree.animation.frames import Frames
from huetree.animation.stack import FrameStack
from huetree.formats.color.distinct import without_needless_alpha
from huetree.formats.color.profiles import to_srgb
from huetree.formats.errors import ImageError
from huetree.formats.inputs import load_for_palette
from huetree.formats.picture import Picture, Tags
from huetree.formats.reading import ImageFile
from huetree.metrics.perceptual_score import perceptual_score
from huetree.palettes.dithers import FloydSteinberg, Nearest
from huetree.palettes.fitting import quantize_pixels
from huetree.palettes.indexed import Indexed
from huetree.palettes.methods import METHODS
from huetree.palettes.methods.base import FitOptions
from huetree.palettes.palette import Palette
from huetree.shrinking.size_search import MOST_COLORS, fewest_colors


def palette_version(
    file: ImageFile, quality: float, threads: int | None
) -> tuple[Indexed | Animation, float] | None:
    """The plainest version found that scores `quality` in every frame, and its score.

    It has at most 256 colours, in the file's own colour space, and no tags: the file keeps its own.
    """
    stack = FrameStack.of(Frames.of_file(file)) if file.decoder.animated else None
    picture = load_for_palette(file.picture() if stack is None else stack.strip())
    try:
        shown = to_srgb(picture).pixels
    except ImageError:
        return None  # With no sRGB form, as in HDR, looks cannot be judged.
    method = METHODS["auto"]()

    def attempt(
        count: int, strength: float | None
    ) -> tuple[tuple[Indexed | Animation, float], float]:
        options = FitOptions(
            count, method.spaces[0], "normal", np.empty((0, 4), np.uint8), 0, threads
        )
        dither = FloydSteinberg(strength) if strength else Nearest()
        painted = quantize_pixels(
            picture.pixels, None, method, options, method.dither if strength is None else dither
        )
        colors = without_needless_alpha(painted.colors)
        strip = Indexed(painted.indices, Palette(colors), Tags())
        result = strip if stack is None else replace(stack, tags=Tags()).animate(strip)
        frames = result.images if isinstance(result, Animation) else (result,)
        table = to_srgb(Picture(colors[None], picture.tags)).pixels[0]
        score = min(
            perceptual_score(original, table.take(frame.indices, axis=0), threads)
            for original, frame in zip(np.split(shown, len(frames)), frames, strict=True)
        )
        return (result, score), score

    return fewest_colors(attempt, quality, MOST_COLORS)
