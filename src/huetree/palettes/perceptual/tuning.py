"""The constants of the perceptual optimiser. `python -m benchmarks tuning` refits them.

They were fitted to SSIMULACRA2 and bytes, on the tuning part of the photos and sprites, and checked
with Butteraugli and by eye.
"""

from math import log2
from typing import NamedTuple


class Eye(NamedTuple):
    """How errors are seen in luminance, redness (X) and blueness (B)."""

    # What one pixel's error counts beside that of its luminance. Chroma is seen mostly on average.
    red_scale: float
    blue_scale: float
    alpha_scale: float
    # What the blurred error counts beside that.
    luma_gain: float
    red_gain: float
    blue_gain: float
    # The share of the blur that is left after each pixel of distance.
    luma_decay: float
    red_decay: float
    blue_decay: float
    # Entries move so much further than a solve says, as their pixels will follow. Above 2, they
    # would swing ever wider.
    overshoot: float


USUAL_EYE = Eye(0.24, 0.23, 1.0, 1.1, 1.33, 2.5, 0.42, 0.43, 0.72, 1.9)
# For quieter grain: that of up to 16 colours is coarse enough to be seen as such, and a picture
# with transparency is mostly a sprite or an icon, which is often enlarged.
CLOSE_EYE = Eye(0.32, 0.65, 1.05, 1.05, 0.8, 0.42, 0.53, 0.43, 0.63, 1.3)
# A small picture is an icon or a thumbnail, whose single pixels show in colour too. SSIMULACRA2
# judges it so up to this length of the shorter side. More blue would raise that score, but bring
# specks that Butteraugli and the eye see.
SMALL_EYE = Eye(0.45, 1.0, 1.05, 1.3, 0.5, 0.25, 0.53, 0.43, 0.63, 1.3)
SMALL_SIDE = 224

# Variance below these masks nothing: round a pixel, among blocks, and among their chroma.
PIXEL_FLOOR = 35.0
BLOCK_FLOOR = 190.0
CHROMA_FLOOR = 160.0
# An edge masks a soft pixel by no more variance than this, or dithered alpha would show as dots.
SOFT_LIMIT = 150.0
# A picture is smooth if its pixels' errors are on average this visible, out of 255.
SMOOTH_MASK = 240

# The price of a bit, in typical errors of a pixel. At this one, files are smaller than pngquant's.
BIT_PRICE = 1.6
# With up to 16 colours, dithering takes a larger share of the bytes, so a bit costs so much more.
FEW_COLORS_PRICE = 2.2
# No error counts as more visible than this in that unit, or a smooth fade would be left in bands.
PRICED_VISIBILITY = 0.25
# The bits that deflate saves for each neighbour that a pixel equals.
BITS_IN_RUN = 2.4
# An entry whose chroma lies this far off in Oklab would be a speck, unless this share of an entry's
# pixels lies between the two. These were chosen by eye.
SPECK_CHROMA = 24.0
SPECK_SHARE = 0.04
# With this share of the whole picture between them, two entries are steps of a gradient.
GRADIENT_SHARE = 0.005

# Clusters are found with chroma stressed so much, from up to 16 colours to 256 or more. Without
# that, a small palette loses whole hues.
FEW_COLORS_CHROMA = 1.5
MANY_COLORS_CHROMA = 0.9
# Transparency is stressed less, since it is dithered well.
ALPHA_STRESS = 0.75
# A colour weighs its count to this power, for the same two sizes: the eye finds the worst place.
FEW_COLORS_EVENNESS = 0.95
MANY_COLORS_EVENNESS = 0.65
# Dithering cannot hide the error of a flat area, so each of its pixels counts so many times more.
FLAT_WEIGHT = 6.0

# A patch is sampled in proportion to the rarity of its colours, to this power,
RARITY = 0.5
# and then weighs the area that it stands for to this one, which leaves rare colours some excess.
AREA_POWER = 0.3
# An entry is held in place as if by this many pixels, in case the sample has few of its own.
INERTIA = 12.0
# More steps of conjugate gradients in a round gain less than another round.
DESCENT_STEPS = 1


def by_size(colors: int, few: float, many: float) -> float:
    """A setting that goes from its value for up to 16 colours to that for 256 or more."""
    return few + (many - few) * min(max(log2(colors) - 4, 0), 4) / 4
