"""The nearest point in the convex hull of some corners, by Philip Wolfe's algorithm (1976)."""

import cython
from cython.cimports.libc.math import fabs

# Up to four corners, each seen from the query point, and their shares in the current mix.
Simplex = cython.struct(corners=cython.double[3][4], shares=cython.double[4], size=cython.int)

# A handful of steps is usual. The bound guards against cycles from rounding.
MOST_STEPS = cython.declare(cython.const[cython.int], 40)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def dot(a: cython.p_const_double, b: cython.p_const_double) -> cython.double:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def nearest_in_span(simplex: cython.pointer[Simplex], shares: cython.p_double) -> cython.bint:
    """Fill `shares`, which may be negative, with the mix nearest to 0. False if not unique."""
    edges = cython.declare(cython.double[3][3])
    system = cython.declare(cython.double[4][3])
    count: cython.int = simplex.size - 1
    row: cython.int
    column: cython.int
    pivot: cython.int
    for row in range(count):
        for column in range(3):
            edges[row][column] = simplex.corners[row + 1][column] - simplex.corners[0][column]
    for row in range(count):
        for column in range(count):
            system[row][column] = dot(edges[row], edges[column])
        system[row][count] = -dot(edges[row], simplex.corners[0])
    for pivot in range(count):
        if fabs(system[pivot][pivot]) < 1e-14:
            return False
        for row in range(count):
            factor: cython.double = system[row][pivot] / system[pivot][pivot] if row != pivot else 0
            for column in range(count + 1):
                system[row][column] -= factor * system[pivot][column]
    shares[0] = 1
    for row in range(count):
        shares[row + 1] = system[row][count] / system[row][row]
        shares[0] -= shares[row + 1]
    return True


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def settle(simplex: cython.pointer[Simplex]) -> cython.bint:
    """Move the mix to the simplex's nearest point, dropping the corners that it does not need."""
    goal = cython.declare(cython.double[4])
    corner: cython.int
    axis: cython.int
    while nearest_in_span(simplex, goal):
        reach: cython.double = 1.0
        dropped: cython.int = -1
        for corner in range(simplex.size):
            share: cython.double = simplex.shares[corner]
            if goal[corner] < 0 and share / (share - goal[corner]) <= reach:
                reach, dropped = share / (share - goal[corner]), corner
        for corner in range(simplex.size):
            simplex.shares[corner] += reach * (goal[corner] - simplex.shares[corner])
        if dropped < 0:
            return True
        simplex.size -= 1
        simplex.shares[dropped] = simplex.shares[simplex.size]
        for axis in range(3):
            simplex.corners[dropped][axis] = simplex.corners[simplex.size][axis]
    return False


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def nearest_in_hull(
    corners: cython.p_const_double, count: cython.Py_ssize_t, mix: cython.p_double
) -> cython.void:
    """Fill `mix` with the mix of the corners that is nearest to 0."""
    simplex = cython.declare(Simplex)
    corner: cython.Py_ssize_t
    axis: cython.int
    for axis in range(3):
        mix[axis] = simplex.corners[0][axis] = corners[axis]
    simplex.size, simplex.shares[0] = 1, 1.0
    for _ in range(MOST_STEPS):
        best: cython.Py_ssize_t = -1
        least: cython.double = dot(mix, mix) - 1e-12
        for corner in range(count):
            along: cython.double = dot(mix, corners + 3 * corner)
            if along < least:
                best, least = corner, along
        if best < 0 or simplex.size == 4:
            return
        for axis in range(3):
            simplex.corners[simplex.size][axis] = corners[3 * best + axis]
        simplex.shares[simplex.size] = 0
        simplex.size += 1
        if not settle(cython.address(simplex)):
            return
        for axis in range(3):
            mix[axis] = 0
            for corner in range(simplex.size):
                mix[axis] += simplex.shares[corner] * simplex.corners[corner][axis]


def project(
    corners: cython.const[cython.double][:, ::1],
    points: cython.const[cython.double][:, ::1],
    frames: cython.const[cython.double][:, :, ::1],
    scratch: cython.double[:, ::1],
    offsets: cython.double[:, ::1],
) -> None:
    """Fill `offsets` with the way from each of `(N, 3)` points to the nearest mix of the corners.

    Each point measures in its own frame: three rows, which are its axes times their weights.
    """
    apart = cython.declare(cython.double[3])
    point: cython.Py_ssize_t
    corner: cython.Py_ssize_t
    axis: cython.int
    with cython.nogil:
        for point in range(points.shape[0]):
            for corner in range(corners.shape[0]):
                for axis in range(3):
                    apart[axis] = corners[corner, axis] - points[point, axis]
                for axis in range(3):
                    scratch[corner, axis] = dot(cython.address(frames[point, axis, 0]), apart)
            nearest_in_hull(
                cython.address(scratch[0, 0]), corners.shape[0], cython.address(offsets[point, 0])
            )
