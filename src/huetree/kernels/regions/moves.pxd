# Moving a part from one cluster to another, on rows of moments.

from huetree.kernels.core.merges cimport absorb, distance
from huetree.kernels.core.moments cimport split_gain


cdef inline double leaving_gain(
    const double* part, const double* whole, Py_ssize_t width
) noexcept nogil:
    """The fall in squared error when `part` leaves the `whole` that holds it."""
    return split_gain(distance(part, whole, width), part[0], whole[0])


cdef inline void transfer(
    const double* part, double* source, double* target, Py_ssize_t width
) noexcept nogil:
    """Move `part` from `source` to `target`."""
    absorb(source, part, -part[0], width)
    absorb(target, part, part[0], width)
