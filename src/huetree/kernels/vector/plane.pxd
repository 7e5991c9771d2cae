# Points and directions in the plane.

from libc.math cimport sqrt

ctypedef struct Point:
    double x
    double y


cdef inline Point point(double x, double y) noexcept nogil:
    cdef Point made
    made.x, made.y = x, y
    return made


cdef inline Point place_of(const float* rows, int at) noexcept nogil:
    """The x and y that begin one of some rows of three numbers."""
    return point(rows[3 * at], rows[3 * at + 1])


cdef inline Point toward(Point start, Point end) noexcept nogil:
    return point(end.x - start.x, end.y - start.y)


cdef inline Point moved(Point start, Point way, double times) noexcept nogil:
    return point(start.x + times * way.x, start.y + times * way.y)


cdef inline double dot(Point a, Point b) noexcept nogil:
    return a.x * b.x + a.y * b.y


cdef inline double cross(Point a, Point b) noexcept nogil:
    return a.x * b.y - a.y * b.x


cdef inline double distance(Point a, Point b) noexcept nogil:
    return sqrt(dot(toward(a, b), toward(a, b)))


cdef inline Point unit(Point way) noexcept nogil:
    cdef double length = sqrt(dot(way, way))
    cdef Point scaled = point(way.x / length, way.y / length)
    return point(scaled.x if length > 1e-9 else 1, scaled.y if length > 1e-9 else 0)


cdef inline Point left_of(Point way) noexcept nogil:
    """A quarter turn to the left, with y pointing down."""
    return point(way.y, -way.x)
