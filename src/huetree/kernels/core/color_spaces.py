# build: avx2
"""From linear sRGB to Oklab, CIELAB and XYB. Other kernels call the plane functions directly."""

import cython
from cython.cimports.libc.math import fabsf

sample = cython.fused_type(cython.uchar, cython.ushort)

BLOCK = cython.declare(cython.const[cython.int], 256)
FloatBits = cython.union(value=cython.float, bits=cython.int)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def cube_root(value: cython.float, steps: cython.int) -> cython.float:
    """The cube root, in arithmetic that vectorises. Two steps give five digits, and three all."""
    # A third of a float's bits, negated and rebiased, is within 4% of value ** (-1/3).
    guess = cython.declare(FloatBits)
    size: cython.float = fabsf(value)
    guess.value = size
    third: cython.float = 1.0 / 3.0
    four: cython.float = 4.0
    guess.bits = 0x54A21D2A - cython.cast(cython.int, guess.bits * third)
    inverse: cython.float = guess.value
    for _ in range(steps):
        inverse = inverse * third * (four - size * inverse * inverse * inverse)
    return value * inverse * inverse


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def mix(
    x: cython.float,
    y: cython.float,
    z: cython.float,
    of_x: cython.float,
    of_y: cython.float,
    of_z: cython.float,
) -> cython.float:
    return x * of_x + y * of_y + z * of_z


def linear_to_oklab(
    x: cython.p_float, y: cython.p_float, z: cython.p_float, count: cython.Py_ssize_t
) -> cython.void:
    """Turn three planes into Oklab in place, with Björn Ottosson's matrices."""
    at: cython.Py_ssize_t
    for at in range(count):
        long = cube_root(mix(x[at], y[at], z[at], 0.4122214708, 0.5363325363, 0.0514459929), 3)
        medium = cube_root(mix(x[at], y[at], z[at], 0.2119034982, 0.6806995451, 0.1073969566), 3)
        short = cube_root(mix(x[at], y[at], z[at], 0.0883024619, 0.2817188376, 0.6299787005), 3)
        x[at] = mix(long, medium, short, 0.2104542553, 0.7936177850, -0.0040720468)
        y[at] = mix(long, medium, short, 1.9779984951, -2.4285922050, 0.4505937099)
        z[at] = mix(long, medium, short, 0.0259040371, 0.7827717662, -0.8086757660)


def linear_to_xyb(
    x: cython.p_float, y: cython.p_float, z: cython.p_float, count: cython.Py_ssize_t
) -> cython.void:
    """Turn three planes into JPEG XL's XYB in place, as SSIMULACRA2 has it: Y, 14 X and B − Y."""
    at: cython.Py_ssize_t
    # Stray light, which hides differences near black.
    bias: cython.float = 0.0037930732552754493
    black: cython.float = 0.15595420054924863
    for at in range(count):
        long = cube_root(mix(x[at], y[at], z[at], 0.30, 0.622, 0.078) + bias, 2)
        medium = cube_root(mix(x[at], y[at], z[at], 0.23, 0.692, 0.078) + bias, 2)
        short = cube_root(
            mix(x[at], y[at], z[at], 0.2434226892, 0.2047674442, 0.5518098665) + bias, 2
        )
        x[at] = (long + medium) / 2 - black
        y[at] = 7 * (long - medium)
        z[at] = short - (long + medium) / 2


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def lab_curve(value: cython.float) -> cython.float:
    knee: cython.float = 216.0 / 24389.0
    slope: cython.float = 841.0 / 108.0
    offset: cython.float = 4.0 / 29.0
    root = cube_root(value, 3)
    return root if value > knee else value * slope + offset


def linear_to_lab(
    x: cython.p_float, y: cython.p_float, z: cython.p_float, count: cython.Py_ssize_t
) -> cython.void:
    """Turn three planes into CIELAB (D65) in place. The matrix has the white point divided out."""
    at: cython.Py_ssize_t
    for at in range(count):
        fx = lab_curve(mix(x[at], y[at], z[at], 0.4339499, 0.3762098, 0.1898403))
        fy = lab_curve(mix(x[at], y[at], z[at], 0.2126729, 0.7151521, 0.0721750))
        fz = lab_curve(mix(x[at], y[at], z[at], 0.0177566, 0.1094680, 0.8727754))
        x[at] = 116 * fy - 16
        y[at] = 500 * (fx - fy)
        z[at] = 200 * (fy - fz)


def convert(
    pixels: cython.const[sample][:, :],
    linear: cython.const[cython.float][::1],
    oklab: cython.bint,
    out: cython.float[:, ::1],
) -> None:
    """Fill `out` with the Oklab or CIELAB of `pixels`, whose values index `linear`."""
    planes = cython.declare(cython.float[256][3])
    block: cython.Py_ssize_t
    at: cython.Py_ssize_t
    channel: cython.Py_ssize_t
    with cython.nogil:
        for block in range((pixels.shape[0] + BLOCK - 1) // BLOCK):
            start: cython.Py_ssize_t = block * BLOCK
            count: cython.Py_ssize_t = min(BLOCK, pixels.shape[0] - start)
            for at in range(count):
                for channel in range(3):
                    planes[channel][at] = linear[pixels[start + at, channel]]
            if oklab:
                linear_to_oklab(planes[0], planes[1], planes[2], count)
            else:
                linear_to_lab(planes[0], planes[1], planes[2], count)
            for at in range(count):
                for channel in range(3):
                    out[start + at, channel] = planes[channel][at]
