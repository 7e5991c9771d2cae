from huetree.kernels.vector.plane cimport Point

# The mean of a few samples: how many, how far a curve may stray, and how far along the chain.
ctypedef struct Mark:
    Point place
    double weight
    double slack
    double along

# Where one segment may end and the next begin. At a corner the two headings are only guesses.
ctypedef struct Knot:
    Point place
    Point arriving
    Point leaving
    double price
    # The squared distance within which anti-aliasing has rounded it.
    double blur
    bint is_corner
    # A corner that may as well be part of a bend.
    bint is_slight
    # The first mark after it.
    int mark

# A curve as start + a t + b t² + c t³.
ctypedef struct Cubic:
    Point a
    Point b
    Point c

# The marks that a curve is fitted to, in columns, so that loops over them vectorise.
ctypedef struct Picks:
    double[17] x, y, slack, weight, trust
    # Where the curve is nearest, and its error there.
    double[17] time, error
    # How the distance changes with each of the handles' four moves, and then minus the distance.
    double[5][17] slopes


cdef double line_error(const Knot* start, const Knot* end, const Mark* marks) noexcept nogil
cdef double cubic_error(
    const Knot* start, const Knot* end, const Mark* marks, double budget, Point* handles
) noexcept nogil
