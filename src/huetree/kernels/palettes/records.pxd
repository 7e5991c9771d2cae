# Types that single palette kernels need, and that Python has no way to spell.

# How a search measures. Among opaque entries it can leave the fourth axis out.
cdef enum:
    OPAQUE, WITH_ALPHA, MANHATTAN

# The arrays of a tally, and the number of its cells.
cdef struct Table:
    unsigned int* slots
    int slot_bits
    unsigned int* keys
    unsigned int* samples
    long long* moments
    unsigned int count

# Points fall beyond a cut when their bin on its axis is above `last_bin`.
cdef struct Cut:
    double gain
    int axis
    float low
    float scale
    int last_bin
