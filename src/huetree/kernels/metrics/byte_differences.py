# cython: infer_types=True
"""The exact sum of the absolute or squared differences between two runs of bytes."""

import cython

# The squares of so many differences fit in 32 bits, which is what the compiler vectorises.
RUN = cython.declare(cython.const[cython.int], 32768)


def total(
    first: cython.const[cython.uchar][::1],
    second: cython.const[cython.uchar][::1],
    squared: cython.bint,
) -> cython.longlong:
    whole: cython.longlong = 0
    start: cython.Py_ssize_t = 0
    part: cython.int
    apart: cython.short
    with cython.nogil:
        while start < first.shape[0]:
            part, stop = 0, min(start + RUN, first.shape[0])
            if squared:
                for at in range(start, stop):
                    apart = first[at] - second[at]
                    part += apart * apart
            else:
                for at in range(start, stop):
                    part += abs(first[at] - second[at])
            whole += part
            start = stop
    return whole
