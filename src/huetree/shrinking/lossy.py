"""The one step of `shrink` that loses anything: reducing the pixels to a palette."""

from huetree.formats.color.distinct import without_needless_alpha
from huetree.formats.color.profiles import to_srgb
from huetree.formats.errors import ImageError
from huetree.formats.inputs import load_for_palette
from huetree.formats.picture import Picture, Tags
from huetree.formats.reading import ImageFile
from huetree.formats.writing import MAX_INDEXED_COLORS
from huetree.palettes.indexed import Indexed
from huetree.palettes.methods.auto import Auto
from huetree.palettes.methods.base import FitOptions
from huetree.palettes.palette import Palette
from huetree.palettes.size_search import fewest_bytes
from huetree.shrinking.container import Reduced

# The score forgives jagged, speckled edges on a drawing that is mostly flat. From this quality on,
# a still picture is offered so many colours, which keep them smooth for few bytes.
FAITHFUL, FEWEST_FAITHFUL_COLORS = 80, 32


def palette_version(
    file: ImageFile, quality: float, may_cut: bool, threads: int | None
) -> tuple[Reduced, float] | None:
    """The smallest version found that scores `quality` in every frame, and its score.

    A frame has at most 256 colours, in the file's colour space. The file keeps its own tags.
    If it `may_cut`, each scene of an animation can get a palette of its own.
    """
    method = Auto()
    options = FitOptions(MAX_INDEXED_COLORS, method.spaces[0], threads=threads)
    dither = method.default_dither(options.effort)
    picture = load_for_palette(file.picture(0))
    try:
        to_srgb(Picture(picture.pixels[:1, :1], picture.tags))
    except ImageError:
        return None  # With no sRGB form, as in HDR, looks cannot be judged.
    result: Reduced
    if file.decoder.animated:
        from huetree.animation.frame_remapping import Remapping
        from huetree.animation.frames import Frames
        from huetree.animation.packed_frames import PackedFrames
        from huetree.animation.reduction import Reduction

        packed_frames = PackedFrames(Frames.of_file(file), load_for_palette, threads)
        remapping = Remapping(dither, options.space, threads, is_tagged=False)
        reduction = Reduction(packed_frames, method, options, remapping, may_cut=may_cut)
        result, score, _ = reduction.for_quality(quality)
    else:
        fewest = FEWEST_FAITHFUL_COLORS if quality >= FAITHFUL else 1
        found = fewest_bytes(picture, None, method, options, dither, quality, fewest)
        buffers, score = found.buffers, found.score
        result = Indexed(buffers.indices, Palette(without_needless_alpha(buffers.colors)), Tags())
    return (result, score) if score >= quality else None
