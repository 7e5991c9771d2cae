# build: avx2
"""Floyd–Steinberg error diffusion, on many rows at once.

A pixel needs the errors of its left neighbour and of the three above it. So each row can run two
pixels behind the row above, and one step takes a pixel from every row: a batch that vectorises,
with the very result of the plain loop.
"""

import cython
from cython.cimports.huetree.kernels.palettes.batches import Batch, index
from cython.cimports.huetree.kernels.palettes.dithers.mixing import Mixer
from cython.cimports.libc.string import memset


def diffuse(
    pixels: cython.const[cython.uint][:, ::1],
    strengths: cython.const[cython.uchar][:, ::1],
    mixer: Mixer,
    limit: cython.float,
    pull: cython.float,
    carried: cython.float[:, ::1],
    indices: index[:, ::1],
    used: cython.uchar[::1],
) -> None:
    """Fill `indices` for up to 64 rows of packed colours, and mark their entries in `used`.

    A pixel takes `strengths` / 255 of the error that reaches it, and at 0 passes none on. No axis
    of an error exceeds `limit`. Each choice leans by `pull` towards the entry on its left, for runs
    that compress. `carried` is `(3, W + 1)`: the errors of the row above, and on return those of
    the last row.
    """
    # The errors of the last four steps, by axis and row. Row 0 is the row above.
    errors = cython.declare(cython.float[72][3][4])
    previous = cython.declare(cython.float[64][3])
    colors = cython.declare(cython.uint[64])
    taken = cython.declare(cython.float[64])
    chosen = cython.declare(cython.int[64])
    targets = cython.declare(Batch)
    shown = cython.declare(Batch)
    rows: cython.Py_ssize_t = pixels.shape[0]
    width: cython.Py_ssize_t = pixels.shape[1]
    entries: cython.p_const_float = cython.address(mixer.entries[0, 0])
    step: cython.Py_ssize_t
    at: cython.Py_ssize_t
    axis: cython.Py_ssize_t
    # Cython would widen plain numbers to doubles.
    seven: cython.float = 7.0
    five: cython.float = 5.0
    three: cython.float = 3.0
    sixteenth: cython.float = 1.0 / 16.0
    full: cython.float = 255.0
    nothing: cython.float = 0.0
    with cython.nogil:
        memset(previous, 0, cython.sizeof(previous))
        memset(errors, 0, cython.sizeof(errors))
        for axis in range(3):
            errors[2][axis][0] = carried[axis, 0]
        for step in range(width + 2 * (rows - 1)):
            first: cython.Py_ssize_t = max(step - width + 2, 0) // 2
            count: cython.Py_ssize_t = min(step // 2 + 1, rows) - first
            column: cython.Py_ssize_t = step - 2 * first
            for at in range(count):
                colors[at] = pixels[first + at, column - 2 * at]
                taken[at] = strengths[first + at, column - 2 * at]
            for at in range(count):
                taken[at] /= full
            mixer.prepare(colors, taken, count, cython.address(targets))

            for axis in range(3):
                errors[(step + 3) & 3][axis][0] = carried[axis, min(step + 1, width)]
                right: cython.p_float = errors[(step + 3) & 3][axis] + first
                above: cython.p_float = errors[(step + 2) & 3][axis] + first
                left: cython.p_float = errors[(step + 1) & 3][axis] + first
                for at in range(count):
                    error: cython.float = seven * right[at + 1] + three * right[at]
                    error += five * above[at] + left[at]
                    targets.axis[axis][at] += error * sixteenth * taken[at]
                for at in range(count):
                    toward: cython.float = previous[axis][first + at] - targets.axis[axis][at]
                    toward = min(max(toward, -pull), pull) * taken[at]
                    shown.axis[axis][at] = targets.axis[axis][at] + toward
            for at in range(count):
                shown.axis[3][at] = targets.axis[3][at]
            mixer.choose(cython.address(shown), count, chosen)

            for at in range(count):
                entry: cython.int = chosen[at]
                indices[first + at, column - 2 * at] = entry
                used[entry] = 1
                for axis in range(4):
                    shown.axis[axis][at] = entries[4 * entry + axis]
            for at in range(count):
                # An error counts as far as its pixel can be seen.
                seen: cython.float = shown.axis[3][at] * (full - targets.axis[3][at]) / full
                taken[at] = seen if taken[at] > nothing else nothing
            for axis in range(3):
                passed: cython.p_float = errors[step & 3][axis] + 1 + first
                errors[step & 3][axis][first] = passed[count] = 0
                for at in range(count):
                    error = (targets.axis[axis][at] - shown.axis[axis][at]) * taken[at]
                    passed[at] = min(max(error, -limit), limit)
                    previous[axis][first + at] = shown.axis[axis][at]
                if first + count == rows and count > 0:
                    carried[axis, step - 2 * (rows - 1)] = passed[count - 1]
