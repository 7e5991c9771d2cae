# cython: infer_types=True
"""Cutting sorted values into runs with the least squared error, at a price for each run.

The errors of runs obey the quadrangle inequality, so a later start that has become better than an
earlier one stays better (Hirschberg and Larmore, The least weight subsequence problem, 1987).
"""

import cython


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def total_via(
    sums: cython.p_const_double, totals: cython.p_double, start: cython.int, stop: cython.int
) -> cython.double:
    """The best total before `start`, plus the squared error of the run from there to `stop`."""
    if stop - start == 1:
        return totals[start]  # Exactly, however far out the value lies.
    before, after = sums + 3 * start, sums + 3 * stop
    error = after[2] - before[2] - (after[1] - before[1]) ** 2 / (after[0] - before[0])
    return totals[start] + error


def cheapest_runs(
    running_sums: cython.const[cython.double][:, ::1],
    price: cython.double,
    best_totals: cython.double[::1],
    scratch: cython.int[:, ::1],
) -> cython.int:
    """Write the stops of the best runs, last first, to `scratch[1]`, and return their number.

    `running_sums` has those of the weights, the values and their squares, before each value and
    after the last. `best_totals` and the three rows of `scratch` are as long.
    """
    last: cython.int = running_sums.shape[0] - 1
    sums, totals = cython.address(running_sums[0, 0]), cython.address(best_totals[0])
    previous = cython.address(scratch[0, 0])
    # A queue of the starts that may yet be best, each with the first stop for which it is.
    starts, wins_from = cython.address(scratch[1, 0]), cython.address(scratch[2, 0])
    head: cython.int = 0
    tail: cython.int = 0
    count: cython.int = 0
    stop: cython.int
    low: cython.int
    high: cython.int
    middle: cython.int
    with cython.nogil:
        totals[0], starts[0], wins_from[0] = 0, 0, 1
        for stop in range(1, last + 1):
            if head < tail and wins_from[head + 1] <= stop:
                head += 1
            previous[stop] = starts[head]
            totals[stop] = total_via(sums, totals, starts[head], stop) + price
            while tail > head and wins_from[tail] > stop:
                low = wins_from[tail]
                if total_via(sums, totals, stop, low) > total_via(sums, totals, starts[tail], low):
                    break
                tail -= 1
            low, high = max(wins_from[tail], stop) + 1, last + 1
            while low < high:
                middle = low + (high - low) // 2
                rival = total_via(sums, totals, starts[tail], middle)
                if total_via(sums, totals, stop, middle) <= rival:
                    high = middle
                else:
                    low = middle + 1
            if low <= last:
                tail += 1
                starts[tail], wins_from[tail] = stop, low
        while last:
            starts[count], last = last, previous[last]
            count += 1
    return count
