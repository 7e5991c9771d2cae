# Bringing a list of edges up to date after regions have merged.

from huetree.kernels.regions.region_graph cimport Edge


cdef enum:
    # Parallel edges lie close together in the list, so a small table finds nearly all of them.
    RECENT_EDGES = 4096


cdef inline Py_ssize_t renumber_edges(
    Edge* edges, Py_ssize_t count, const int* numbers, bint needs_lengths
) noexcept nogil:
    """Drop the edges inside regions, join parallel ones, and return how many are left."""
    cdef long long[RECENT_EDGES] recent_pairs
    cdef int[RECENT_EDGES] recent_places
    cdef Py_ssize_t at, kept = 0
    cdef long long pair
    cdef unsigned int slot
    cdef int a, b
    cdef bint new
    cdef Edge edge
    for at in range(RECENT_EDGES):
        recent_pairs[at] = 0
    for at in range(count):
        a, b = numbers[edges[at].a], numbers[edges[at].b]
        edge = Edge(min(a, b), max(a, b), edges[at].length)
        pair = <long long>edge.a << 32 | edge.b
        # A direct-mapped cache. An edge that it misses stays until a later round.
        slot = (<unsigned int>edge.a * 67 + edge.b) & (RECENT_EDGES - 1)
        new = recent_pairs[slot] != pair
        recent_pairs[slot] = pair
        edges[kept] = edge
        if needs_lengths and a != b:
            if new:
                recent_places[slot] = kept
            else:
                edges[recent_places[slot]].length += edge.length
        kept += new & (a != b)
    return kept
