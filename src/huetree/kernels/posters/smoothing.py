# build: avx2
"""Cleaning the borders between labels: of blended pixels, and by a vote of the neighbours."""

import cython
from cython.cimports.huetree.kernels.palettes.batches import squared_distance
from cython.cimports.libc.math import sqrtf

SIDE = cython.declare(cython.const[cython.int], 5)
# A blend lies on the way from one side to the other, but for this much of a detour.
DETOUR = cython.declare(cython.const[cython.float], 1.15)


def vote(
    points: cython.const[cython.float][:, :, ::1],
    labels: cython.const[cython.int][:, ::1],
    entries: cython.const[cython.float][:, ::1],
    stride: cython.Py_ssize_t,
    worth: cython.float,
    top: cython.Py_ssize_t,
    out: cython.int[:, ::1],
) -> None:
    """Fill `out` with new labels for the rows from `top`. Label -1 is fixed, and has no vote.

    5×5 pixels, `stride` apart, vote for their labels. Each vote is `worth` that much squared error.
    """
    window = cython.declare(cython.int[32])
    rows = cython.declare(cython.p_const_int[5])
    rivals = cython.declare(cython.int[4])
    height: cython.Py_ssize_t = labels.shape[0]
    width: cython.Py_ssize_t = labels.shape[1]
    y: cython.Py_ssize_t
    x: cython.Py_ssize_t
    down: cython.Py_ssize_t
    across: cython.Py_ssize_t
    at: cython.int
    with cython.nogil:
        for y in range(top, top + out.shape[0]):
            for down in range(SIDE):
                rows[down] = cython.address(
                    labels[min(max(y + (down - 2) * stride, 0), height - 1), 0]
                )
            for x in range(width):
                own: cython.int = labels[y, x]
                left, right = max(x - stride, 0), min(x + stride, width - 1)
                rivals[0], rivals[1], rivals[2], rivals[3] = (
                    rows[1][x],
                    rows[2][left],
                    rows[2][right],
                    rows[3][x],
                )
                out[y - top, x] = own
                if own < 0 or not (rivals[0] ^ own) | (rivals[1] ^ own) | (rivals[2] ^ own) | (
                    rivals[3] ^ own
                ):
                    continue
                for across in range(SIDE):
                    column: cython.Py_ssize_t = min(max(x + (across - 2) * stride, 0), width - 1)
                    for down in range(SIDE):
                        window[down * SIDE + across] = rows[down][column]
                point: cython.p_const_float = cython.address(points[y, x, 0])
                least: cython.float = cost_of(
                    point, cython.address(entries[own, 0]), window, own, worth
                )
                tried: cython.int = own
                for at in range(4):
                    rival: cython.int = rivals[at]
                    if rival < 0 or rival == own or rival == tried:
                        continue
                    tried = rival
                    cost: cython.float = cost_of(
                        point, cython.address(entries[rival, 0]), window, rival, worth
                    )
                    if cost < least:
                        least, out[y - top, x] = cost, rival


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def cost_of(
    point: cython.p_const_float,
    entry: cython.p_const_float,
    window: cython.p_const_int,
    label: cython.int,
    worth: cython.float,
) -> cython.float:
    at: cython.int
    votes: cython.int = 0
    for at in range(SIDE * SIDE):
        votes += window[at] == label
    return squared_distance(entry, 1, point[0], point[1], point[2], point[3]) - worth * votes


def find_blends(
    points: cython.const[cython.float][:, :, ::1],
    labels: cython.const[cython.int][:, ::1],
    least: cython.float,
    top: cython.Py_ssize_t,
    steps: cython.int[:, ::1],
) -> None:
    """For each blend in the rows from `top`, set `steps` to the flat offset of its nearer side.

    A blend lies, in the picture and in colour, between two pixels of two other labels that are up
    to three pixels and over `least` squared error apart. `labels` has a frame of -1.
    """
    width: cython.Py_ssize_t = labels.shape[1]
    y: cython.Py_ssize_t
    x: cython.Py_ssize_t
    way: cython.int
    with cython.nogil:
        for y in range(top, top + steps.shape[0]):
            for x in range(width):
                label: cython.p_const_int = cython.address(labels[y, x])
                point: cython.p_const_float = cython.address(points[y, x, 0])
                widest: cython.float = least
                # Across and down, each with both sides next to the pixel, or one a step further.
                for way in range(6 if label[0] >= 0 else 0):
                    step: cython.Py_ssize_t = 1 if way < 3 else width
                    before: cython.Py_ssize_t = -step * (1 + (way % 3 == 1 and label[-step] >= 0))
                    after: cython.Py_ssize_t = step * (1 + (way % 3 == 2 and label[step] >= 0))
                    if label[before] == label[0] or label[after] == label[0]:
                        continue
                    if label[before] == label[after] or min(label[before], label[after]) < 0:
                        continue
                    one, other = point + 4 * before, point + 4 * after
                    gap: cython.float = squared_distance(one, 1, other[0], other[1], other[2], 0)
                    if gap <= widest:
                        continue
                    to_one = sqrtf(squared_distance(one, 1, point[0], point[1], point[2], 0))
                    to_other = sqrtf(squared_distance(other, 1, point[0], point[1], point[2], 0))
                    if to_one + to_other < DETOUR * sqrtf(gap):
                        widest, steps[y - top, x] = gap, before if to_one < to_other else after
