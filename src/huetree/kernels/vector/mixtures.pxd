# Anti-aliasing mixes encoded values, so a pixel on an edge lies on the line between two colours.
# Luma counts for more than chroma here, since JPEG and video blur the chroma.

ctypedef struct Shade:
    float luma
    float blue
    float red


cdef inline Shade shade_of(const unsigned char* rgb) noexcept nogil:
    cdef Shade shade
    shade.luma = <float>0.299 * rgb[0] + <float>0.587 * rgb[1] + <float>0.114 * rgb[2]
    shade.blue = <float>0.25 * (rgb[2] - shade.luma)
    shade.red = <float>0.3 * (rgb[0] - shade.luma)
    return shade


cdef inline Shade minus(Shade a, Shade b) noexcept nogil:
    a.luma, a.blue, a.red = a.luma - b.luma, a.blue - b.blue, a.red - b.red
    return a


cdef inline float dot(Shade a, Shade b) noexcept nogil:
    return a.luma * b.luma + a.blue * b.blue + a.red * b.red


cdef inline float apart(Shade a, Shade b) noexcept nogil:
    """The squared distance."""
    return dot(minus(a, b), minus(a, b))


cdef inline float share_of(Shade ink, Shade ground, Shade pixel) noexcept nogil:
    """How much of the pixel `ink` covers, from 0 to 1, if the rest is `ground`."""
    cdef float along = dot(minus(pixel, ground), minus(ink, ground))
    return min(max(along / (apart(ink, ground) + <float>1e-6), 0), 1)
