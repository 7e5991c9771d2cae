# build: avx2
# cython: infer_types=True
"""Explaining each pixel on an edge as a mix of two inks, and giving it to the one with more."""

import cython
import numpy as np
from cython.cimports.huetree.kernels.vector.mixtures import (
    Shade,
    apart,
    dot,
    minus,
    shade_of,
    share_of,
)
from cython.cimports.libc.math import sqrtf

# Inks are looked for this many pixels to each side.
REACH = cython.declare(cython.const[cython.int], 2)
# A line that covers less than this of a pixel's width is too faint to draw.
FAINTEST = cython.declare(cython.const[cython.float], 0.25)
# The price of the squared distance between an ink and the fullest pixel of a line drawn in it.
WEAK = cython.declare(cython.const[cython.float], 0.01)
# An ink that is not near by is tried only among so many, which bounds the work for a pixel.
MOST_INKS = cython.declare(cython.const[cython.int], 32)


def measure_contrast(
    pixels: cython.const[cython.uchar][:, ::1], top: cython.Py_ssize_t, out: cython.uchar[:, ::1]
) -> None:
    """For framed rows of RGBA bytes from `top`: the greatest step of a channel to a 4-neighbour."""
    y: cython.Py_ssize_t
    x: cython.Py_ssize_t
    width: cython.Py_ssize_t = pixels.shape[1]
    steps: cython.uchar[::1] = np.zeros(width, np.uint8)
    step: cython.p_uchar = cython.address(steps[0])
    with cython.nogil:
        for y in range(max(top, 1), min(top + out.shape[0], pixels.shape[0] - 1)):
            row: cython.p_const_uchar = cython.address(pixels[y, 0])
            for x in range(4, width - 4):
                high = max(max(row[x - 4], row[x + 4]), max(row[x - width], row[x + width]))
                low = min(min(row[x - 4], row[x + 4]), min(row[x - width], row[x + width]))
                up: cython.uchar = max(high, row[x]) - row[x]
                down: cython.uchar = row[x] - min(low, row[x])
                step[x] = max(up, down)
            line: cython.p_uchar = cython.address(out[y - top, 0])
            for x in range(width // 4):
                line[x] = max(step[4 * x], step[4 * x + 1], step[4 * x + 2])
            for x in range(1, width // 4 - 1):
                if step[4 * x + 3]:
                    line[x] = opaque_contrast(row + 4 * x, width)


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def opaque_contrast(pixel: cython.p_const_uchar, width: cython.Py_ssize_t) -> cython.int:
    """The same beside transparency, which has no colour to differ in."""
    side: cython.int
    channel: cython.int
    most: cython.int = 0
    for side in range(4):
        other = pixel + (4 if side < 2 else width) * (1 if side % 2 else -1)
        for channel in range(3 if other[3] else 0):
            most = max(most, other[channel] - pixel[channel], pixel[channel] - other[channel])
    return most


@cython.final
@cython.cclass
class Unmixer:
    """Arrays are flat and framed. `nearest` is each pixel's nearest ink, or -1 for none.

    `noise` is how far a pixel of plain ink is expected to be from that ink.
    """

    pixels: cython.const[cython.uchar][:, ::1]
    nearest: cython.const[cython.int][::1]
    colors: cython.const[cython.uchar][:, ::1]
    shades: cython.float[:, ::1]
    width: cython.Py_ssize_t
    # Across, down and the two diagonals.
    steps: cython.Py_ssize_t[4]
    variance: cython.float

    def __init__(
        self,
        pixels: cython.const[cython.uchar][:, ::1],
        nearest: cython.const[cython.int][::1],
        colors: cython.const[cython.uchar][:, ::1],
        width: cython.Py_ssize_t,
        noise: cython.float,
    ) -> None:
        self.pixels, self.nearest, self.colors, self.width = pixels, nearest, colors, width
        self.steps, self.variance = [1, width, width + 1, width - 1], noise**2 + 1
        self.shades = np.empty((len(colors), 3), np.float32)
        for label in range(colors.shape[0]):
            shade: Shade = shade_of(cython.address(colors[label, 0]))
            self.shades[label, 0], self.shades[label, 1] = shade.luma, shade.blue
            self.shades[label, 2] = shade.red

    def find_lines(
        self, pixels: cython.const[cython.Py_ssize_t][::1], out: cython.uchar[::1]
    ) -> None:
        """Mark those of some pixels that are the crest of a line of ink 1 on ink 0."""
        at: cython.Py_ssize_t
        with cython.nogil:
            for at in range(pixels.shape[0]):
                out[at] = self.is_line(pixels[at], 1, 0)

    def doubt(self, edges: cython.const[cython.Py_ssize_t][::1], solid: cython.int[::1]) -> None:
        """Set `solid`, a copy of `nearest`, to -1 for those of `edges` that are not plain ink."""
        at: cython.Py_ssize_t
        way: cython.int
        with cython.nogil:
            for at in range(edges.shape[0]):
                pixel: cython.Py_ssize_t = edges[at]
                own: Shade = self.shade(pixel)
                label: cython.int = self.nearest[pixel]
                is_solid: cython.bint = True
                # Beside a high step, a colour may be further from its ink and leave no doubt.
                highest: cython.float = 0
                for way in range(4):
                    one, other = pixel - self.steps[way], pixel + self.steps[way]
                    if self.nearest[one] < 0 or self.nearest[other] < 0:
                        continue
                    before, after = minus(own, self.shade(one)), minus(self.shade(other), own)
                    least: cython.float = min(dot(before, before), dot(after, after))
                    if least > 4 * self.variance and dot(before, after) > 0.7 * least:
                        is_solid = False
                        break
                    highest = max(highest, dot(before, before), dot(after, after))
                if not is_solid or apart(own, self.ink(label)) > 9 * self.variance + highest / 100:
                    solid[pixel] = -1

    def unmix(
        self,
        edges: cython.const[cython.Py_ssize_t][::1],
        solid: cython.const[cython.int][::1],
        labels: cython.int[::1],
        plain: cython.uchar[:, ::1],
        misfits: cython.uchar[::1],
    ) -> None:
        """For each of `edges`: its ink, its colour with the other ink taken out, and its misfit.

        That is how far it lies beyond what any mix of the inks round it could give.
        """
        near = cython.declare(cython.int[32])
        within = cython.declare(cython.uchar[3])
        at: cython.Py_ssize_t
        one: cython.int
        other: cython.int
        channel: cython.int
        absent: cython.float = 12 * self.variance
        inks: cython.int = self.colors.shape[0]
        with cython.nogil:
            for at in range(edges.shape[0]):
                pixel: cython.Py_ssize_t = edges[at]
                own: Shade = self.shade(pixel)
                if solid[pixel] >= 0 and apart(own, self.ink(solid[pixel])) <= self.variance:
                    labels[at], misfits[at] = solid[pixel], 0
                    for channel in range(3):
                        plain[at, channel] = self.pixels[pixel, channel]
                    continue
                count: cython.int = self.inks_round(pixel, solid, near)
                ink: cython.int = self.nearest[pixel]
                ground: cython.int = ink
                share: cython.float = 1
                least: cython.float = apart(own, self.ink(ink)) + 3 * absent
                for one in range(count):
                    base: Shade = self.ink(near[one])
                    tint: Shade = minus(own, base)
                    for other in range(one, count):
                        way: Shade = minus(self.ink(near[other]), base)
                        part: cython.float = share_of(self.ink(near[other]), base, own)
                        cost = dot(tint, tint) - part * (2 * dot(tint, way) - part * dot(way, way))
                        if cost < least:
                            least, ink, ground, share = cost, near[other], near[one], part
                # An ink that is nowhere solid may be a thin line: of the right hue, and about as
                # strong as the fullest pixel round about.
                for one in range(count if least > absent and inks <= MOST_INKS else 0):
                    base = self.ink(near[one])
                    tint = minus(own, base)
                    peak: cython.float = self.peak_round(pixel, base)
                    for other in range(inks):
                        way = minus(self.ink(other), base)
                        part = dot(tint, way) / (dot(way, way) + 1e-6)
                        cost = absent + dot(tint, tint) - part * dot(tint, way)
                        cost += WEAK * dot(way, way) * (1 - peak * part) ** 2
                        if part > 0 and cost < least and self.colors[other, 3]:
                            least, ink, ground, share = cost, other, near[one], min(part, 1)
                near[count] = ink
                for channel in range(3):
                    low: cython.int = 255
                    high: cython.int = 0
                    for one in range(count + 1):
                        low = min(low, self.colors[near[one], channel])
                        high = max(high, self.colors[near[one], channel])
                    value: cython.int = self.pixels[pixel, channel]
                    within[channel] = min(max(value, low), high)
                misfits[at] = cython.cast(cython.uchar, sqrtf(apart(own, shade_of(within))))
                if share < 0.5:
                    ink, ground, share = ground, ink, 1 - share
                if share < 1 - FAINTEST / 2 and self.is_line(pixel, ground, ink):
                    ink, ground, share = ground, ink, 1 - share
                labels[at] = ink
                for channel in range(3):
                    step: cython.int = self.colors[ink, channel] - self.colors[ground, channel]
                    full: cython.float = self.pixels[pixel, channel] + (1 - share) * step + 0.5
                    plain[at, channel] = cython.cast(cython.uchar, min(max(full, 0), 255))

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def shade(self, pixel: cython.Py_ssize_t) -> Shade:
        return shade_of(cython.address(self.pixels[pixel, 0]))

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def ink(self, label: cython.int) -> Shade:
        return Shade(self.shades[label, 0], self.shades[label, 1], self.shades[label, 2])

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def inks_round(
        self, pixel: cython.Py_ssize_t, solid: cython.const[cython.int][::1], near: cython.p_int
    ) -> cython.int:
        """List the inks of the solid pixels within reach, and count them."""
        down: cython.Py_ssize_t
        there: cython.Py_ssize_t
        count: cython.int = 0
        last: cython.int = -1
        x: cython.Py_ssize_t = pixel % self.width
        left, right = min(x, REACH), min(self.width - 1 - x, REACH)
        for down in range(-REACH, REACH + 1):
            middle: cython.Py_ssize_t = pixel + down * self.width
            if not 0 <= middle < solid.shape[0]:
                continue
            for there in range(middle - left, middle + right + 1):
                if solid[there] >= 0 and solid[there] != last:
                    near[count] = last = solid[there]
                    known: cython.int = 0
                    while near[known] != solid[there]:
                        known += 1
                    count += known == count
        return count

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def is_line(
        self, pixel: cython.Py_ssize_t, line: cython.int, ground: cython.int
    ) -> cython.bint:
        """Whether the pixel is the crest of a line too thin to cover half of any pixel."""
        way: cython.int
        ink, base = self.ink(line), self.ink(ground)
        if apart(ink, base) < 100 * self.variance:
            return False
        crest: cython.float = share_of(ink, base, self.shade(pixel))
        for way in range(2):
            before = self.share_at(pixel - self.steps[way], ink, base, crest)
            after = self.share_at(pixel + self.steps[way], ink, base, crest)
            if not (before < crest >= after and before + crest + after >= FAINTEST):
                continue
            low: cython.float = min(before, after)
            if after > 0.4 * crest and self.nearest[pixel + self.steps[way]] >= 0:
                after = self.share_at(pixel + 2 * self.steps[way], ink, base, crest)
            if before > 0.4 * crest and self.nearest[pixel - self.steps[way]] >= 0:
                before = self.share_at(pixel - 2 * self.steps[way], ink, base, crest)
            if max(low, before, after) > 0.4 * crest:
                continue
            # Along a line the strength holds. This rules out a fading end, and a dent in a stroke.
            before = self.share_at(pixel - self.steps[1 - way], ink, base, crest)
            after = self.share_at(pixel + self.steps[1 - way], ink, base, crest)
            if max(before, after) < 2 * crest or crest / 2 < min(before, after) < 2 * crest:
                return True
        return False

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def share_at(
        self, pixel: cython.Py_ssize_t, ink: Shade, ground: Shade, otherwise: cython.float
    ) -> cython.float:
        return share_of(ink, ground, self.shade(pixel)) if self.nearest[pixel] >= 0 else otherwise

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def peak_round(self, pixel: cython.Py_ssize_t, ground: Shade) -> cython.float:
        """How many times as far from `ground`, the same way, the fullest of nine pixels is."""
        way: cython.int
        tint: Shade = minus(self.shade(pixel), ground)
        most: cython.float = dot(tint, tint)
        for way in range(8):
            other: cython.Py_ssize_t = pixel + self.steps[way // 2] * (way % 2 * 2 - 1)
            if self.nearest[other] >= 0:
                most = max(most, dot(minus(self.shade(other), ground), tint))
        return most / (dot(tint, tint) + 1e-6)
