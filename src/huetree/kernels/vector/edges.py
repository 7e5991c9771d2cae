# cython: infer_types=True
"""Where the edge runs at each crack between two areas, to a fraction of a pixel.

A sample is x, y and its slack: how far an outline may stray from it. That is the tolerance plus
the doubt of the measurement. An arc has a sample for each of its cracks.
"""

import cython
from cython.cimports.huetree.kernels.vector.mixtures import Shade, apart, shade_of, share_of
from cython.cimports.libc.math import sqrtf

# The doubt of an edge that is known only from its steps.
STEP_DOUBT = cython.declare(cython.const[cython.float], 0.55)
# Noise of one part in a hundred of the contrast adds this many hundredths of a pixel of doubt.
NOISE_DOUBT = cython.declare(cython.const[cython.float], 3.0)
# From this width in pixels, a stroke has the full slack.
THICK = cython.declare(cython.const[cython.int], 4)
# An arc is anti-aliased if this share of its cracks have a mixed pixel beside them.
SOFT = cython.declare(cython.const[cython.float], 0.2)


def sample_steps(
    corners: cython.const[cython.int][:, ::1],
    arc_starts: cython.const[cython.int][::1],
    closed: cython.const[cython.uchar][::1],
    tolerance: cython.float,
    samples: cython.float[:, ::1],
) -> None:
    """Sample the middle of each crack, with staircases evened out to the slopes they stand for.

    As in morphological anti-aliasing, the edge passes through the middle of each single step.
    """
    arc: cython.Py_ssize_t
    at: cython.int
    with cython.nogil:
        for arc in range(closed.shape[0]):
            way: cython.p_const_int = cython.address(corners[arc_starts[arc], 0])
            count: cython.int = arc_starts[arc + 1] - arc_starts[arc] - 1
            first: cython.int = 0
            while first < count:
                length: cython.int = run_of(way, count, False, first, 1)
                before: cython.float = reach_of(way, count, closed[arc], first, -1)
                after: cython.float = reach_of(way, count, closed[arc], first + length - 1, 1)
                # A run with both steps to one side is the top of a bend, and level in its middle.
                most: cython.float = length / 2.0 if before * after > 0 else length
                for at in range(length):
                    shift: cython.float = pull_of(before, most, at + 0.5)
                    shift += pull_of(after, most, length - at - 0.5)
                    here: cython.p_const_int = way + 2 * (first + at)
                    sample: cython.p_float = cython.address(
                        samples[arc_starts[arc] - arc + first + at, 0]
                    )
                    sample[0] = 0.5 * (here[0] + here[2]) + shift * (here[0] == here[2])
                    sample[1] = 0.5 * (here[1] + here[3]) + shift * (here[1] == here[3])
                    sample[2] = tolerance + STEP_DOUBT
                first += length


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def heading_of(
    way: cython.p_const_int, count: cython.int, closed: cython.bint, at: cython.int
) -> cython.int:
    """±1 along x, ±2 along y, or 0 beyond the ends."""
    if not 0 <= at < count:
        if not closed:
            return 0
        at = (at + count) % count
    return way[2 * at + 2] - way[2 * at] + 2 * (way[2 * at + 3] - way[2 * at + 1])


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def run_of(
    way: cython.p_const_int,
    count: cython.int,
    closed: cython.bint,
    first: cython.int,
    step: cython.int,
) -> cython.int:
    heading: cython.int = heading_of(way, count, closed, first)
    length: cython.int = 1
    while heading_of(way, count, closed, first + step * length) == heading:
        length += 1
    return length


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def reach_of(
    way: cython.p_const_int,
    count: cython.int,
    closed: cython.bint,
    end: cython.int,
    step: cython.int,
) -> cython.float:
    """How far a single step beyond a run's `end` tells of the slope, signed by its side, or 0."""
    if heading_of(way, count, closed, end + 2 * step) != heading_of(way, count, closed, end):
        return 0
    side: cython.int = step if heading_of(way, count, closed, end + step) > 0 else -step
    return side * (2 * run_of(way, count, closed, end + 2 * step, step) + 1)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def pull_of(reach: cython.float, most: cython.float, distance: cython.float) -> cython.float:
    if reach == 0:
        return 0
    return max(1 - distance / min(abs(reach), most), 0) * (0.5 if reach > 0 else -0.5)


def spare_thin_parts(
    labels: cython.const[cython.int][:, ::1],
    corners: cython.const[cython.int][:, ::1],
    arc_starts: cython.const[cython.int][::1],
    tolerance: cython.float,
    samples: cython.float[:, ::1],
) -> None:
    """Cut the slack beside strokes and gaps so thin that straying would change their weight."""
    arc: cython.Py_ssize_t
    at: cython.int
    depth: cython.int
    side: cython.int
    with cython.nogil:
        for arc in range(arc_starts.shape[0] - 1):
            for at in range(arc_starts[arc], arc_starts[arc + 1] - 1):
                crack: cython.p_const_int = cython.address(corners[at, 0])
                width: cython.int = THICK
                for side in range(-1, 2, 2):
                    dx, dy = side * (crack[3] - crack[1]), side * (crack[0] - crack[2])
                    x, y = (crack[0] + crack[2] + dx) >> 1, (crack[1] + crack[3] + dy) >> 1
                    for depth in range(1, width):
                        column, row = x + depth * dx, y + depth * dy
                        if not (0 <= column < labels.shape[1] and 0 <= row < labels.shape[0]):
                            break
                        if labels[row, column] != labels[y, x]:
                            width = depth
                            break
                share: cython.float = (width + 1.0) / (THICK + 1.0)
                doubt: cython.float = samples[at - arc, 2] - tolerance
                samples[at - arc, 2] = tolerance * share + doubt * sqrtf(share)


@cython.final
@cython.cclass
class Coverage:
    """Reads edges from the RGBA `pixels` that `labels` were made from, in RGBA `colors`."""

    pixels: cython.const[cython.uchar][:, :, ::1]
    labels: cython.const[cython.int][:, ::1]
    colors: cython.const[cython.uchar][:, ::1]
    # The crack at hand. Across it lie two pixels on its right and then two on its left.
    shares: cython.float[4]
    owners: cython.int[4]
    across: cython.int[2]
    noise: cython.float

    def __init__(
        self,
        pixels: cython.const[cython.uchar][:, :, ::1],
        labels: cython.const[cython.int][:, ::1],
        colors: cython.const[cython.uchar][:, ::1],
    ) -> None:
        self.pixels, self.labels, self.colors = pixels, labels, colors

    def sample(
        self,
        corners: cython.const[cython.int][:, ::1],
        arc_starts: cython.const[cython.int][::1],
        tolerance: cython.float,
        samples: cython.float[:, ::1],
    ) -> None:
        """Move the samples of each anti-aliased arc to where the coverage is one half."""
        arc: cython.Py_ssize_t
        at: cython.int
        with cython.nogil:
            for arc in range(arc_starts.shape[0] - 1):
                first, end = arc_starts[arc], arc_starts[arc + 1] - 1
                mixed: cython.int = 0
                noise: cython.float = 0
                for at in range(first, end):
                    if self.read(cython.address(corners[at, 0])):
                        mixed += self.shares[1] < 0.97 or self.shares[2] > 0.03
                        noise += self.noise
                if mixed < SOFT * (end - first):
                    continue
                doubt: cython.float = min(NOISE_DOUBT * noise / (end - first), STEP_DOUBT)
                for at in range(first, end):
                    here: cython.p_const_int = cython.address(corners[at, 0])
                    self.read(here)
                    self.place(here, tolerance + doubt, cython.address(samples[at - arc, 0]))

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def read(self, crack: cython.p_const_int) -> cython.bint:
        """Find the share of the right side's colour in each pixel. False on the picture's edge."""
        at: cython.int
        pixels = cython.declare(cython.p_const_uchar[4])
        self.across[0], self.across[1] = crack[3] - crack[1], crack[0] - crack[2]
        for at in range(4):
            x: cython.int = (crack[0] + crack[2] + (2 * at - 3) * self.across[0]) >> 1
            y: cython.int = (crack[1] + crack[3] + (2 * at - 3) * self.across[1]) >> 1
            if not (0 <= x < self.labels.shape[1] and 0 <= y < self.labels.shape[0]):
                if at == 1 or at == 2:
                    return False
                x, y = (
                    x + self.across[0] * (1 - at // 3 * 2),
                    y + self.across[1] * (1 - at // 3 * 2),
                )
            pixels[at], self.owners[at] = cython.address(self.pixels[y, x, 0]), self.labels[y, x]
        right: cython.p_const_uchar = cython.address(self.colors[self.owners[1], 0])
        left: cython.p_const_uchar = cython.address(self.colors[self.owners[2], 0])
        self.noise = 0
        if right[3] == 0 or left[3] == 0:
            for at in range(4):
                self.shares[at] = (pixels[at][3] if right[3] else 255 - pixels[at][3]) / 255.0
            return True
        ink: Shade = shade_of(right)
        ground: Shade = shade_of(left)
        for at in range(4):
            self.shares[at] = share_of(ink, ground, shade_of(pixels[at]))
        stray = min(apart(shade_of(pixels[0]), ink), apart(shade_of(pixels[3]), ground))
        if self.owners[0] == self.owners[1] and self.owners[3] == self.owners[2]:
            self.noise = sqrtf(stray / (apart(ink, ground) + 1))
        return True

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def place(
        self, crack: cython.p_const_int, slack: cython.float, sample: cython.p_float
    ) -> cython.void:
        inner, outer = self.shares[1], self.shares[2]
        # A line one pixel wide lacks ink on both its sides, and most where less spills over.
        lack, spill = 1 - inner, outer
        is_thin: cython.bint = False
        if self.owners[0] == self.owners[2]:
            lack *= (self.shares[0] + 0.02) / (self.shares[0] + outer + 0.04)
            is_thin = True
        if self.owners[3] == self.owners[1]:
            spill *= (1.02 - self.shares[3]) / (2.04 - self.shares[3] - inner)
            is_thin = True
        shift: cython.float = spill - lack
        if not is_thin:
            if inner < 0.4 or outer > 0.6 or inner <= outer:
                return  # the border was smoothed away from the pixels' own edge
            # An edge that is wider than a pixel is interpolated.
            shift = min(max(shift / min(2 * (inner - outer), 1), -0.6), 0.6)
        sample[0] = 0.5 * (crack[0] + crack[2]) + shift * self.across[0]
        sample[1] = 0.5 * (crack[1] + crack[3]) + shift * self.across[1]
        sample[2] = slack
