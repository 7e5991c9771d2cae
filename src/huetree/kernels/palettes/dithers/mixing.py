# build: avx2
# cython: infer_types=True
"""What diffusion and patterns share: the space in which entries mix, and choosing among them."""

from array import array

import cython
from cython.cimports.huetree.kernels.palettes.batches import BATCH, RGB, Batch, index
from cython.cimports.huetree.kernels.palettes.conversion import decode, premultiply, to_space
from cython.cimports.huetree.kernels.palettes.search import Search

# Far enough outside every colour for any useful error, and inside the reach of a search.
FARTHEST = cython.declare(cython.const[cython.float], 500.0)
# The gamut is mapped at every so many sRGB values.
SPACING = cython.declare(cython.const[cython.int], 15)
NODE_SPACING = SPACING
# Cython would widen a plain number to a double.
ONE = cython.declare(cython.const[cython.float], 1.0)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def is_grey(color: cython.uint) -> cython.bint:
    """Whether a packed colour is opaque, with channels no further apart than a JPEG's noise."""
    red: cython.int = color & 255
    green: cython.int = color >> 8 & 255
    blue: cython.int = color >> 16 & 255
    return (max(red, green, blue) - min(red, green, blue) <= 6) & (color >> 24 == 255)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def node_below(value: cython.int) -> cython.int:
    return (value - (value == 255)) // SPACING


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def along(red: cython.int, green: cython.int, blue: cython.int, side: cython.int) -> cython.int:
    """How far apart two nodes lie in a cube's floats, with so many steps between them."""
    return 4 * ((red * side + green) * side + blue)


@cython.final
@cython.cclass
class Mixer:
    """Mixes `entries` in `space`, or in linear light if `reachable` is not empty.

    `entries` is `(K, 4)`: a colour as it mixes, and then 0 if it is transparent or else 1.
    `reachable` is a cube of the colours to mix in place of those at its nodes. `encoding` takes
    evenly spaced linear light back to sRGB values. `grey_entries` has the entry for each of those
    values, unless greys are treated like other colours.
    """

    def __init__(
        self,
        search: Search,
        space: cython.int,
        has_alpha: cython.bint,
        curve: cython.const[cython.float][::1],
        entries: cython.const[cython.float][:, ::1],
        reachable: cython.const[cython.float][:, :, :, ::1],
        encoding: cython.const[cython.float][::1],
        grey_entries: cython.const[cython.int][::1],
    ) -> None:
        self.search, self.space, self.has_alpha = search, space, has_alpha
        self.curve, self.entries, self.grey_entries = curve, entries, grey_entries
        self.reachable, self.encoding = reachable, encoding
        self.in_light = reachable.shape[0] > 0
        self.greys = bytearray(BATCH)
        self.shares = array("f", [0]) * 256
        for value in range(256):
            below: cython.int = SPACING * node_below(value)
            self.shares[value] = (curve[value] - curve[below]) / (
                curve[below + SPACING] - curve[below]
            )

    def prepare(
        self,
        colors: cython.p_const_uint,
        strengths: cython.p_const_float,
        count: cython.Py_ssize_t,
        wanted: cython.pointer[Batch],
    ) -> cython.void:
        """Fill `wanted` with the colours that the mix should come to."""
        decode(colors, count, cython.address(self.curve[0]), wanted)
        if not self.in_light:
            to_space(wanted, count, self.space)
            return
        self.map_to_gamut(colors, strengths, count, wanted)
        greys: cython.p_uchar = cython.address(self.greys[0])
        for at in range(count):
            greys[at] = is_grey(colors[at]) & (strengths[at] > 0)

    def choose(
        self, targets: cython.pointer[Batch], count: cython.Py_ssize_t, chosen: cython.p_int
    ) -> cython.void:
        """Fill `chosen` with the entries nearest to `targets`, for the colours last prepared."""
        points = cython.declare(Batch)
        for axis in range(4):
            for at in range(count):
                points.axis[axis][at] = targets.axis[axis][at]
        if self.in_light and self.space == RGB:
            for axis in range(3):
                for at in range(count):
                    points.axis[axis][at] = self.encoded(points.axis[axis][at])
        elif self.in_light:
            # Light below black or beyond white goes in as it is, or it could never be made up for.
            to_space(cython.address(points), count, self.space)
        for axis in range(3):
            for at in range(count):
                value: cython.float = points.axis[axis][at]
                points.axis[axis][at] = min(max(value, -FARTHEST), FARTHEST)
        if self.has_alpha:
            premultiply(cython.address(points), count, self.space)
        self.search.find(cython.address(points), count, chosen)
        if self.grey_entries.shape[0]:
            self.choose_greys(targets, count, chosen)

    def map_to_gamut(
        self,
        colors: cython.p_const_uint,
        strengths: cython.p_const_float,
        count: cython.Py_ssize_t,
        wanted: cython.pointer[Batch],
    ) -> cython.void:
        """Asking for a colour out of reach would pile up error, and smear it over the neighbours.

        The interpolation is tetrahedral, so a grey depends on grey nodes alone. Each step has its
        own loop, so that all but the look-ups vectorise.
        """
        weights = cython.declare(Batch)
        corners = cython.declare(cython.int[BATCH][3])
        mapped = cython.declare(cython.float[4][BATCH])
        side: cython.int = self.reachable.shape[0]
        for at in range(count):
            for axis in range(3):
                weights.axis[axis][at] = self.shares[colors[at] >> 8 * axis & 255]
        for at in range(count):
            red, green, blue = weights.axis[0][at], weights.axis[1][at], weights.axis[2][at]
            most, least = max(red, green, blue), min(red, green, blue)
            middle = red + green + blue - most - least
            weights.axis[0][at], weights.axis[1][at] = ONE - most, most - middle
            weights.axis[2][at], weights.axis[3][at] = middle - least, least
            first: cython.int = along(
                node_below(colors[at] & 255),
                node_below(colors[at] >> 8 & 255),
                node_below(colors[at] >> 16 & 255),
                side,
            )
            # The path to the opposite node takes the axes in the order of their shares.
            red_beats: cython.int = (red >= green) + (red >= blue)
            green_beats: cython.int = (green > red) + (green >= blue)
            blue_beats: cython.int = 3 - red_beats - green_beats
            corners[0][at] = first
            corners[1][at] = first + along(red_beats > 1, green_beats > 1, blue_beats > 1, side)
            corners[2][at] = first + along(red_beats > 0, green_beats > 0, blue_beats > 0, side)
        nodes: cython.p_const_float = cython.address(self.reachable[0, 0, 0, 0])
        for at in range(count):
            a, b, c = nodes + corners[0][at], nodes + corners[1][at], nodes + corners[2][at]
            d = a + along(1, 1, 1, side)
            for axis in range(4):
                mapped[at][axis] = (
                    weights.axis[0][at] * a[axis]
                    + weights.axis[1][at] * b[axis]
                    + weights.axis[2][at] * c[axis]
                    + weights.axis[3][at] * d[axis]
                )
        for at in range(count):
            for axis in range(3):
                wanted.axis[axis][at] += strengths[at] * (mapped[at][axis] - wanted.axis[axis][at])

    def choose_greys(
        self, targets: cython.pointer[Batch], count: cython.Py_ssize_t, chosen: cython.p_int
    ) -> cython.void:
        """A grey pixel chooses by luminance alone, and drops any tint from what it passes on."""
        weights = cython.declare(cython.float[3], [0.2126, 0.7152, 0.0722])
        for at in range(count):
            if not self.greys[at]:
                continue
            luminance: cython.float = 0
            for axis in range(3):
                luminance += weights[axis] * targets.axis[axis][at]
            chosen[at] = self.grey_entries[cython.cast(cython.int, self.encoded(luminance))]
            for axis in range(3):
                luminance -= weights[axis] * self.entries[chosen[at], axis]
            for axis in range(3):
                targets.axis[axis][at] = self.entries[chosen[at], axis] + luminance

    def encoded(self, light: cython.float) -> cython.float:
        last: cython.float = self.encoding.shape[0] - 1
        return self.encoding[cython.cast(cython.int, min(max(light * last, 0), last) + 0.5)]


def replace_for_greys(
    colors: cython.const[cython.uint][::1],
    is_vivid: cython.const[cython.uchar][::1],
    grey_entries: cython.const[cython.int][::1],
    indices: index[::1],
) -> None:
    """Give each grey pixel that has a vivid entry the one for its green value instead."""
    with cython.nogil:
        for at in range(colors.shape[0]):
            if is_vivid[indices[at]] and is_grey(colors[at]):
                indices[at] = grey_entries[colors[at] >> 8 & 255]
