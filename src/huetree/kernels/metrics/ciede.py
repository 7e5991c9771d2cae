# build: avx2
"""The CIEDE2000 colour difference, with directions in place of angles so that it vectorises."""

import cython
from cython.cimports.libc.math import sqrtf


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def saturation(chroma: cython.double) -> cython.double:
    ratio: cython.double = max(chroma / 25, 1e-3)
    cube: cython.double = ratio * ratio * ratio
    return sqrtf(cube * cube * ratio / (cube * cube * ratio + 1))


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def ripple(x: cython.double, y: cython.double) -> cython.double:
    """The standard's T, for the hue whose cosine and sine are `x` and `y`."""
    x2, y2 = x * x - y * y, 2 * x * y
    x3, y3 = x2 * x - y2 * y, x2 * y + y2 * x
    x4, y4 = x2 * x2 - y2 * y2, 2 * x2 * y2
    # The pairs are the cosines and sines of 30°, 6° and 63°.
    low: cython.double = 1 - 0.17 * (x * 0.8660254 + y * 0.5) + 0.24 * x2
    return low + 0.32 * (x3 * 0.9945219 - y3 * 0.1045285) - 0.2 * (x4 * 0.4539905 + y4 * 0.8910065)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def blueness(x: cython.double, y: cython.double) -> cython.double:
    """sin(60° · exp(−((hue − 275°) / 25°)²)), by series that hold wherever it is not nearly 0."""
    half_chord: cython.double = (1 - (x * 0.0871557 - y * 0.9961947)) / 2  # squared
    exponent: cython.double = 21.01 * half_chord * (1 + half_chord / 3 + half_chord**2 * (8.0 / 45))
    bell: cython.double = 1 / (1 + exponent / 32 + exponent * exponent / 2048)
    for _ in range(5):
        bell *= bell
    angle: cython.double = 1.0471976 * bell
    return angle * (1 - angle * angle / 6 * (1 - angle * angle / 20))


def ciede2000(
    one: cython.const[cython.float][:, ::1],
    other: cython.const[cython.float][:, ::1],
    differences: cython.float[::1],
) -> None:
    """Fill `differences` for two `(3, N)` arrays of CIELAB planes."""
    at: cython.Py_ssize_t
    tiny: cython.double = 1e-9
    with cython.nogil:
        for at in range(differences.shape[0]):
            a1: cython.double = one[1, at]
            a2: cython.double = other[1, at]
            b1: cython.double = one[2, at]
            b2: cython.double = other[2, at]
            plain: cython.double = (sqrtf(a1 * a1 + b1 * b1) + sqrtf(a2 * a2 + b2 * b2)) / 2
            stretch: cython.double = 1.5 - 0.5 * saturation(plain)
            a1, a2 = a1 * stretch, a2 * stretch
            chroma1: cython.double = sqrtf(a1 * a1 + b1 * b1) + tiny
            chroma2: cython.double = sqrtf(a2 * a2 + b2 * b2) + tiny
            chroma: cython.double = (chroma1 + chroma2) / 2
            # The mean hue halves the angle between the two.
            x, y = a1 * chroma2 + a2 * chroma1, b1 * chroma2 + b2 * chroma1
            shorten: cython.double = 1 / (sqrtf(x * x + y * y) + tiny)
            x, y = x * shorten, y * shorten

            from_middle: cython.double = ((one[0, at] + other[0, at]) / 2 - 50) ** 2
            lighter: cython.double = other[0, at] - one[0, at]
            lighter /= 1 + 0.015 * from_middle / sqrtf(20 + from_middle)
            stronger: cython.double = (chroma2 - chroma1) / (1 + 0.045 * chroma)
            turned: cython.double = 2 * sqrtf(chroma1 / chroma2) * (x * b2 - y * a2)
            turned /= 1 + 0.015 * chroma * ripple(x, y)
            rotation: cython.double = -2 * saturation(chroma) * blueness(x, y) * stronger * turned
            differences[at] = sqrtf(lighter**2 + stronger**2 + turned**2 + rotation)
