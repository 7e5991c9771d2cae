# Colours as the palette kernels hold them.
#
# A packed colour is red | green << 8 | blue << 16 | alpha << 24, and 0 when transparent.
# A point has three colour axes and one of transparency, which is 0 when it is opaque.

cdef enum:
    RGB, OKLAB, LAB

cdef enum:
    BATCH = 256  # points handled at once: enough to vectorise, few enough for the first cache
    LANES = 8  # lists of candidates are padded to whole vectors
    PLACE_MASK = 63  # the low bits of a rank, which hold its place in a list

cdef struct Batch:
    float axis[4][BATCH]

ctypedef fused index:
    unsigned char
    unsigned short

cdef union FloatBits:
    float value
    int bits


cdef inline int rank_of(float distance, int place) noexcept nogil:
    """One integer that orders by distance and then by place, so that a minimum vectorises.

    It keeps 18 bits of the distance: all of any squared distance between RGB colours.
    """
    cdef FloatBits both
    both.value = distance
    return (both.bits & ~PLACE_MASK) | place


cdef inline float ranked_distance(int rank) noexcept nogil:
    cdef FloatBits both
    both.bits = rank & ~PLACE_MASK
    return both.value


cdef inline float squared_distance(
    const float* planes, Py_ssize_t stride, float x, float y, float z, float w
) noexcept nogil:
    """From (x, y, z, w) to the point whose axes lie `stride` apart in `planes`."""
    x, y, z, w = x - planes[0], y - planes[stride], z - planes[2 * stride], w - planes[3 * stride]
    return (x * x + y * y) + (z * z + w * w)


cdef inline unsigned int slot_of(unsigned int key, int bits) noexcept nogil:
    """Fibonacci hashing into a table of 2 ** bits slots."""
    return (key * 2654435769U) >> (32 - bits)
