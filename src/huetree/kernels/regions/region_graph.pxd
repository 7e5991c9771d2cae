# The edges of a region graph, and the order in which they merge.

from libc.math cimport sqrt, sqrtf

from huetree.kernels.core.merges cimport LevelBits, distance, level_of
from huetree.kernels.core.moments cimport merge_cost


cdef struct Edge:
    int a
    int b
    float length  # Of the border between the two regions. It is kept up only under tension.


cdef enum:
    # At the tension that suits superpixels, this lets the boundary term outweigh the cost.
    BOUNDARY_WEIGHT = 32
    # Edges are priced so many at a time, which stay in the fastest cache.
    EDGE_BATCH = 128


cdef inline float softened(float length, double apart, double softness) noexcept nogil:
    """A border is shorter as the squared difference across it grows beyond `softness`."""
    return length / sqrt(1 + apart / softness)


cdef inline float usual_border(float size, int dimensions) noexcept nogil:
    """One side of a square or cube of this size."""
    if dimensions <= 2:
        return sqrtf(size)
    # A float's bits grow with its logarithm. Unlike `powf`, this is the same on every system.
    cdef LevelBits bits
    bits.cost = size
    bits.level -= <int>((bits.level - level_of(1)) * (<float>1 / dimensions))
    return bits.cost


cdef inline int priority(
    double cost, double a, double b, float length, double tension, int dimensions
) noexcept nogil:
    """The level of a merge. The boundary term is least for small regions with a long border.

    `tension` is a distance between colours. Like the cost, the term grows with the regions' size,
    so one tension suits every level and image size. Its exponents were chosen on BSDS500.
    """
    cdef float weight, narrowness, contrast
    if tension > 0:
        weight = a * b / (a + b)
        narrowness = sqrtf(usual_border(weight, dimensions) / length)
        contrast = sqrtf(narrowness * <float>cost / weight)
        cost += BOUNDARY_WEIGHT * tension * weight * (contrast + tension * narrowness)
    return level_of(cost)


cdef inline void find_levels(
    const Edge* edges, Py_ssize_t count, const double* moments, Py_ssize_t width,
    double tension, int dimensions, int* levels,
) noexcept nogil:
    """The priorities of a batch. Gathered first, their divisions and roots are vectorised."""
    cdef double[EDGE_BATCH] apart, a, b
    cdef float[EDGE_BATCH] lengths
    cdef const double* row_a
    cdef const double* row_b
    cdef Py_ssize_t at
    for at in range(count):
        row_a, row_b = moments + edges[at].a * width, moments + edges[at].b * width
        apart[at], a[at], b[at] = distance(row_a, row_b, width), row_a[0], row_b[0]
        lengths[at] = edges[at].length
    for at in range(count):
        levels[at] = priority(
            merge_cost(apart[at], a[at], b[at]), a[at], b[at], lengths[at], tension, dimensions
        )


cdef inline int find_root(int* parents, int region) noexcept nogil:
    """The find of union-find. Most paths are shorter than two steps, which need no branch."""
    cdef int top = parents[parents[region]]
    while parents[top] != top:
        parents[top] = parents[parents[top]]
        top = parents[top]
    parents[region] = top
    return top
