# build: avx2
"""What both kinds of dithering share: the space in which entries mix, and choosing among them."""

import cython
from cython.cimports.huetree.kernels.palettes.batches import RGB, Batch
from cython.cimports.huetree.kernels.palettes.conversion import decode, premultiply, to_space
from cython.cimports.huetree.kernels.palettes.search import Search

# Far enough outside every colour for any useful error, and inside the reach of a search.
FARTHEST = cython.declare(cython.const[cython.float], 500.0)


@cython.final
@cython.cclass
class Mixer:
    """Mixes `entries` in `space`, or in linear light if `reachable` is not empty.

    `entries` is `(K, 4)`: a colour as it mixes, and then 0 if it is transparent or else 1.
    `reachable` is a cube of the nearest colours that they can mix to, at every 15th sRGB value.
    `encoding` takes evenly spaced linear light back to sRGB values.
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
    ) -> None:
        self.search, self.space, self.has_alpha = search, space, has_alpha
        self.curve, self.entries = curve, entries
        self.reachable, self.encoding = reachable, encoding
        self.in_light = reachable.shape[0] > 0

    def prepare(
        self,
        colors: cython.p_const_uint,
        strengths: cython.p_const_float,
        count: cython.Py_ssize_t,
        wanted: cython.pointer[Batch],
    ) -> cython.void:
        """Fill `wanted` with the colours that the mix should come to."""
        at: cython.Py_ssize_t
        axis: cython.Py_ssize_t
        corner: cython.int
        node = cython.declare(cython.int[3])
        shares = cython.declare(cython.float[2][3])
        moved = cython.declare(cython.float[4])
        decode(colors, count, cython.address(self.curve[0]), wanted)
        if not self.in_light:
            to_space(wanted, count, self.space)
            return
        # Asking for a colour out of reach would pile up error, and smear it over the neighbours.
        for at in range(count):
            for axis in range(3):
                node[axis] = min(colors[at] >> 8 * axis & 255, 254) // 15
                low, high = self.curve[15 * node[axis]], self.curve[15 * node[axis] + 15]
                shares[axis][1] = (wanted.axis[axis][at] - low) / (high - low)
                shares[axis][0] = 1 - shares[axis][1]
            for axis in range(4):
                moved[axis] = 0
            for corner in range(8):
                red: cython.int = corner >> 2
                green: cython.int = corner >> 1 & 1
                blue: cython.int = corner & 1
                share: cython.float = shares[0][red] * shares[1][green] * shares[2][blue]
                near: cython.p_const_float = cython.address(
                    self.reachable[node[0] + red, node[1] + green, node[2] + blue, 0]
                )
                for axis in range(4):
                    moved[axis] += share * near[axis]
            for axis in range(3):
                wanted.axis[axis][at] += strengths[at] * (moved[axis] - wanted.axis[axis][at])

    def choose(
        self, targets: cython.pointer[Batch], count: cython.Py_ssize_t, chosen: cython.p_int
    ) -> cython.void:
        """Fill `chosen` with the entries nearest to `targets`."""
        points = cython.declare(Batch)
        at: cython.Py_ssize_t
        axis: cython.Py_ssize_t
        for axis in range(4):
            for at in range(count):
                points.axis[axis][at] = targets.axis[axis][at]
        if self.in_light and self.space == RGB:
            last: cython.float = self.encoding.shape[0] - 1
            for axis in range(3):
                for at in range(count):
                    step: cython.float = min(max(points.axis[axis][at] * last, 0), last) + 0.5
                    points.axis[axis][at] = self.encoding[cython.cast(cython.int, step)]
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
