from huetree.kernels.vector.plane cimport Point
from huetree.kernels.vector.segments cimport Knot, Mark


cdef class Knots:
    cdef bint curved
    cdef object buffers
    cdef Mark* marks
    cdef Knot* knots
    cdef int mark_count, knot_count
    # The knots at which the chain starts and ends.
    cdef int first, last

    cdef int place(
        self, const float* way, const float* lines, int count, bint closed, const float* ends
    ) noexcept nogil
    cdef void suggest(
        self, const float* way, int length, const float* lines, int count, bint closed
    ) noexcept nogil
    cdef void add_knot(self, Point place, Point arriving, Point leaving, bint is_corner) noexcept nogil
    cdef void add_corner(
        self, const float* one, const float* other, Point near, double slack
    ) noexcept nogil
    cdef int run_in(self, int size, double neighbour) noexcept nogil
    cdef void add_on_line(self, const float* line, const float* sample) noexcept nogil
    cdef void add_marks(self, const float* way, int first, int end, int parts) noexcept nogil
    cdef int opening(self) noexcept nogil
