# How the total squared error changes when clusters merge or split. `distance` is the squared
# distance between two means. Moving a part costs its merge_cost less its split_gain.

from cython cimport floating


cdef inline floating merge_cost(floating distance, floating a, floating b) noexcept nogil:
    """The rise from merging clusters of weights `a` and `b`."""
    return distance * (a * b / (a + b))


cdef inline floating split_gain(floating distance, floating part, floating whole) noexcept nogil:
    """The fall from splitting `part` off the `whole` that holds it."""
    return distance * (part * whole / (whole - part))
