# build: avx2
"""Smoothing the borders between labels, by iterated conditional modes."""

import cython
from cython.cimports.huetree.kernels.palettes.batches import squared_distance

SIDE = cython.declare(cython.const[cython.int], 5)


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
