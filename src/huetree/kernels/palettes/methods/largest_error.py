"""Choosing, again and again, the point with the largest weighted error."""

import cython
import numpy as np
from cython.cimports.huetree.kernels.palettes.batches import squared_distance

RUN = cython.declare(cython.const[cython.int], 64)
POINTS_PER_RUN = RUN


def choose_worst(
    points: cython.const[cython.float][:, ::1],
    weights: cython.const[cython.double][::1],
    lows: cython.const[cython.float][:, ::1],
    highs: cython.const[cython.float][:, ::1],
    errors: cython.float[::1],
    chosen: cython.Py_ssize_t[::1],
) -> cython.Py_ssize_t:
    """Fill `chosen` on from its first point, while any has an error. Return how many it holds.

    `lows` and `highs` are the box round each run of points, by which a run that a new centre
    cannot reach is passed over. `errors` has the squared distances to earlier centres.
    """
    runs: cython.Py_ssize_t = lows.shape[0]
    # For each run: its largest distance, its largest weighted one, and the point that has that.
    reaches: cython.float[::1] = np.full(runs, np.inf, np.float32)
    scores: cython.double[::1] = np.zeros(runs)
    worst: cython.Py_ssize_t[::1] = np.zeros(runs, np.intp)
    made: cython.Py_ssize_t = 1
    run: cython.Py_ssize_t
    at: cython.Py_ssize_t
    axis: cython.Py_ssize_t
    none: cython.float = 0.0
    with cython.nogil:
        while made < chosen.shape[0]:
            centre: cython.p_const_float = cython.address(points[chosen[made - 1], 0])
            best: cython.Py_ssize_t = 0
            for run in range(runs):
                gap: cython.float = 0.0
                for axis in range(3):
                    side = max(
                        lows[run, axis] - centre[axis], centre[axis] - highs[run, axis], none
                    )
                    gap += side * side
                if gap < reaches[run]:
                    reach: cython.float = 0.0
                    scores[run] = 0.0
                    for at in range(run * RUN, min(run * RUN + RUN, points.shape[0])):
                        x, y, z = points[at, 0], points[at, 1], points[at, 2]
                        errors[at] = min(errors[at], squared_distance(centre, 1, x, y, z, none))
                        reach = max(reach, errors[at])
                        if errors[at] * weights[at] > scores[run]:
                            scores[run], worst[run] = errors[at] * weights[at], at
                    reaches[run] = reach
                if scores[run] > scores[best]:
                    best = run
            if scores[best] == 0:
                break
            chosen[made] = worst[best]
            made += 1
    return made
