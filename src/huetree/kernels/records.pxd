# Structs that the palette kernels pass by value, where a type checker must see them as imports.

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
