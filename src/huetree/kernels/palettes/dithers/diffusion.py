# build: avx2
# cython: infer_types=True
"""Error diffusion, on many rows at once.

A pixel needs the errors of two pixels to its left, of the three above it and of one above those.
So each row can run two pixels behind the row above, and one step takes a pixel from every row. That
wavefront vectorises, and gives the very result of the plain loop.
"""

import cython
from cython.cimports.huetree.kernels.palettes.batches import Batch, index
from cython.cimports.huetree.kernels.palettes.dithers.mixing import Mixer
from cython.cimports.libc.string import memset

MOST_ROWS = 64
# The errors that one step made, by axis and row. The last two rows of the strip above come first.
Errors = cython.struct(axis=cython.float[72][3])

# Cython would widen plain numbers to doubles, which halves a vector.
FULL = cython.declare(cython.const[cython.float], 255.0)
ZERO = cython.declare(cython.const[cython.float], 0.0)
ABOVE = cython.declare(cython.const[cython.int], 2)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def steps_ago(
    history: cython.pointer[Errors], step: cython.Py_ssize_t, age: cython.int
) -> cython.pointer[Errors]:
    """Only the last eight steps are kept, in a ring."""
    return history + ((step + 8 - age) & 7)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def receive_errors(
    history: cython.pointer[Errors],
    step: cython.Py_ssize_t,
    row: cython.Py_ssize_t,
    count: cython.Py_ssize_t,
    weights: cython.p_const_float,
    shares: cython.p_const_float,
    targets: cython.pointer[Batch],
) -> cython.void:
    """Add to each target its share of the errors of its finished neighbours."""
    for axis in range(3):
        left: cython.p_float = steps_ago(history, step, 1).axis[axis] + ABOVE + row
        far_left: cython.p_float = steps_ago(history, step, 2).axis[axis] + ABOVE + row
        upper_left: cython.p_float = steps_ago(history, step, 3).axis[axis] + ABOVE + row - 1
        far_top: cython.p_float = steps_ago(history, step, 4).axis[axis] + ABOVE + row - 2
        # Of the same steps, one row further up.
        upper_right: cython.p_float = left - 1
        top: cython.p_float = far_left - 1
        for at in range(count):
            error: cython.float = weights[0] * left[at] + weights[1] * upper_right[at]
            error += weights[2] * top[at] + weights[3] * upper_left[at]
            error += weights[4] * far_left[at] + weights[5] * far_top[at]
            targets.axis[axis][at] += error * shares[at]


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def record_errors(
    targets: cython.pointer[Batch],
    taken: cython.pointer[Batch],
    row: cython.Py_ssize_t,
    count: cython.Py_ssize_t,
    shares: cython.p_float,
    limit: cython.float,
    errors: cython.pointer[Errors],
) -> cython.void:
    """Note what each pixel missed its target by. An undithered pixel passes nothing on."""
    for at in range(count):
        # An error counts as far as its pixel can be seen.
        seen: cython.float = taken.axis[3][at] * (FULL - targets.axis[3][at]) / FULL
        shares[at] = seen if shares[at] > ZERO else ZERO
    for axis in range(3):
        passed: cython.p_float = errors.axis[axis] + ABOVE + row
        # Beyond the picture's sides there is no error.
        errors.axis[axis][ABOVE + row - 1] = passed[count] = 0
        for at in range(count):
            error: cython.float = (targets.axis[axis][at] - taken.axis[axis][at]) * shares[at]
            passed[at] = min(max(error, -limit), limit)


def diffuse(
    pixels: cython.const[cython.uint][:, ::1],
    strengths: cython.const[cython.uchar][:, ::1],
    mixer: Mixer,
    limit: cython.float,
    weights: cython.const[cython.float][::1],
    carried: cython.float[:, :, ::1],
    indices: index[:, ::1],
    used: cython.uchar[::1],
) -> None:
    """Fill `indices` for up to `MOST_ROWS` of packed colours, and mark their entries in `used`.

    A pixel takes `strengths` / 255 of the error that reaches it. No axis of an error exceeds
    `limit`. `weights` are those of the neighbours to the left, upper right, top, upper left, far
    left and far top. `carried` is `(2, 3, W + 1)`: the errors of the two rows above, and on return
    of the last two, if there were so many.
    """
    history = cython.declare(Errors[8])
    colors = cython.declare(cython.uint[64])
    shares = cython.declare(cython.float[64])
    chosen = cython.declare(cython.int[64])
    targets = cython.declare(Batch)
    taken = cython.declare(Batch)
    rows, width = pixels.shape[0], pixels.shape[1]
    entries: cython.p_const_float = cython.address(mixer.entries[0, 0])
    passing: cython.p_const_float = cython.address(weights[0])
    with cython.nogil:
        memset(history, 0, cython.sizeof(history))
        for axis in range(3):
            steps_ago(history, 0, 2).axis[axis][1] = carried[1, axis, 0]
        for step in range(width + 2 * (rows - 1)):
            # The wavefront: `count` pixels from `row` down, each two columns left of the last.
            row: cython.Py_ssize_t = max(step - width + 2, 0) // 2
            count: cython.Py_ssize_t = min(step // 2 + 1, rows) - row
            column: cython.Py_ssize_t = step - 2 * row
            for at in range(count):
                colors[at] = pixels[row + at, column - 2 * at]
                shares[at] = strengths[row + at, column - 2 * at]
            for at in range(count):
                shares[at] /= FULL
            for axis in range(3):
                steps_ago(history, step, 1).axis[axis][1] = carried[1, axis, min(step + 1, width)]
                steps_ago(history, step, 4).axis[axis][0] = carried[0, axis, min(step, width)]

            mixer.prepare(colors, shares, count, cython.address(targets))
            receive_errors(history, step, row, count, passing, shares, cython.address(targets))
            mixer.choose(cython.address(targets), count, chosen)

            for at in range(count):
                indices[row + at, column - 2 * at] = chosen[at]
                used[chosen[at]] = 1
                for axis in range(4):
                    taken.axis[axis][at] = entries[4 * chosen[at] + axis]
            errors: cython.pointer[Errors] = steps_ago(history, step, 0)
            record_errors(
                cython.address(targets), cython.address(taken), row, count, shares, limit, errors
            )
            for last in range(max(rows - ABOVE, row), row + count):
                for axis in range(3):
                    passed: cython.float = errors.axis[axis][ABOVE + last]
                    carried[ABOVE + last - rows, axis, step - 2 * last] = passed
