# Recording a binary tree as it is built, so that its leaves can be laid out in a row afterwards.
#
# A cluster is a Node and a row of moments: its weight, then its mean in each of three or more bands.

from huetree.kernels.core.moments cimport merge_cost


cdef enum:
    NO_LEAF = -1
    ROOT_LEVEL = 0x7FFFFFFF


cdef struct Node:
    int first  # The leaf that leads the cluster's row of leaves.
    int leaves
    int level  # Above the level of every merge inside. Zero in a uniform cluster.


cdef struct Merge:
    int first  # The first leaf of the darker side, or NO_LEAF if `second` leads a finished tree.
    int second  # The first leaf of the brighter side.
    int offset  # The number of leaves on the darker side, or in the finished tree.
    int level
    float cost  # The rise in squared error, or the finished tree's brightness.


cdef union LevelBits:
    float cost
    int level


cdef inline int level_of(double cost) noexcept nogil:
    """A cost as an integer that sorts alike and grows with its logarithm."""
    cdef LevelBits bits
    bits.cost = <float>cost
    return bits.level


cdef inline double distance(const double* a, const double* b, Py_ssize_t width) noexcept nogil:
    """The squared distance between the means in two rows of moments."""
    cdef double total = (a[1] - b[1]) ** 2 + (a[2] - b[2]) ** 2 + (a[3] - b[3]) ** 2
    cdef Py_ssize_t band
    for band in range(4, width):
        total += (a[band] - b[band]) ** 2
    return total


cdef inline double ward_cost(const double* a, const double* b, Py_ssize_t width) noexcept nogil:
    """The rise in squared error from merging two rows of moments."""
    return merge_cost(distance(a, b, width), a[0], b[0])


cdef inline void absorb(
    double* whole, const double* part, double weight, Py_ssize_t width
) noexcept nogil:
    """Add `weight` at the mean of `part`, or with a negative weight take it away."""
    whole[0] += weight
    cdef double share = weight / whole[0]
    cdef Py_ssize_t band
    for band in range(1, width):
        whole[band] += (part[band] - whole[band]) * share


cdef inline float brightness(const double* row, Py_ssize_t bands) noexcept nogil:
    """The sum of the first `bands` means, rounded so that ties do not hang on the last bit."""
    cdef double total = 0
    cdef Py_ssize_t band
    for band in range(bands):
        total += row[1 + band]
    return <float>total


cdef inline Merge join(
    Node* nodes, double* moments, Py_ssize_t width, Py_ssize_t light_bands,
    Py_ssize_t keep, Py_ssize_t drop, double cost, int level,
) noexcept nogil:
    """Merge cluster `drop` into `keep`, and return the record of it."""
    cdef double* kept = moments + keep * width
    cdef double* dropped = moments + drop * width
    cdef Py_ssize_t swap = brightness(dropped, light_bands) < brightness(kept, light_bands)
    cdef Py_ssize_t darker = keep + swap * (drop - keep)
    cdef int below = max(nodes[keep].level, nodes[drop].level)
    cdef Merge merge = Merge(
        nodes[darker].first, nodes[keep + drop - darker].first, nodes[darker].leaves,
        max(level, below + (below > 0)), <float>cost,
    )
    nodes[keep] = Node(merge.first, nodes[keep].leaves + nodes[drop].leaves, merge.level)
    absorb(kept, dropped, dropped[0], width)
    return merge


cdef inline Merge finish(Node node, const double* row, Py_ssize_t light_bands) noexcept nogil:
    """The record of a cluster that has nothing left to merge with."""
    return Merge(NO_LEAF, node.first, node.leaves, ROOT_LEVEL, brightness(row, light_bands))
