"""Numbering the connected areas of equal labels."""

import cython
from cython.cimports.huetree.kernels.records import label


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def first_of(links: cython.p_int, pixel: cython.int) -> cython.int:
    while links[pixel] != pixel:
        links[pixel] = links[links[pixel]]
        pixel = links[pixel]
    return pixel


def number_areas(
    labels: cython.const[label][:, ::1], diagonal: cython.bint, areas: cython.int[:, ::1]
) -> cython.int:
    """Fill `areas` with numbers from 0, in the order of first pixels, and return how many."""
    width: cython.int = labels.shape[1]
    links: cython.p_int = cython.address(areas[0, 0])
    count: cython.int = 0
    y: cython.int
    x: cython.int
    above: cython.int
    pixel: cython.int
    with cython.nogil:
        # First each pixel links to an earlier one of its area.
        for y in range(labels.shape[0]):
            for x in range(width):
                pixel = y * width + x
                continues: cython.bint = x > 0 and labels[y, x - 1] == labels[y, x]
                links[pixel] = links[pixel - 1] if continues else pixel
                for above in range(max(x - diagonal, 0), min(x + diagonal + 1, width) if y else 0):
                    if labels[y - 1, above] != labels[y, x]:
                        continue
                    if continues and above > 0 and labels[y - 1, above - 1] == labels[y, x]:
                        continue  # joined by the pixel before
                    one: cython.int = first_of(links, pixel)
                    other: cython.int = first_of(links, (y - 1) * width + above)
                    links[max(one, other)] = min(one, other)
        for pixel in range(labels.shape[0] * width):
            if links[pixel] == pixel:
                links[pixel] = count
                count += 1
            else:
                links[pixel] = links[links[pixel]]
    return count


def measure_areas(
    areas: cython.const[cython.int][::1], sizes: cython.int[::1], firsts: cython.Py_ssize_t[::1]
) -> None:
    """Add up the size of each area, and note its first pixel."""
    pixel: cython.Py_ssize_t
    with cython.nogil:
        for pixel in range(areas.shape[0] - 1, -1, -1):
            sizes[areas[pixel]] += 1
            firsts[areas[pixel]] = pixel
