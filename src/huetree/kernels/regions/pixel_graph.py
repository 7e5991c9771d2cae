# cython: infer_types=True
"""From a flattened tile of any dimension to a graph in which each pixel is a region."""

import cython
from cython.cimports.huetree.kernels.core.merges import Node, distance
from cython.cimports.huetree.kernels.regions.region_graph import Edge, softened

sample = cython.fused_type(cython.uchar, cython.ushort, cython.float, cython.double)


def load_pixels(
    values: cython.const[sample][:, ::1],
    origin: cython.double,
    span: cython.double,
    moments: cython.double[:, ::1],
    nodes: cython.int[:, ::1],
) -> None:
    """Make each row of `values` a region of weight 1, whose mean is `(value - origin) / span`."""
    with cython.nogil:
        for pixel in range(values.shape[0]):
            moments[pixel, 0] = 1
            moments[pixel, 2] = moments[pixel, 3] = 0  # the padding of fewer than three bands
            for band in range(values.shape[1]):
                moments[pixel, 1 + band] = (values[pixel, band] - origin) / span
            node = cython.cast(cython.pointer[Node], cython.address(nodes[pixel, 0]))
            node[0] = Node(pixel, 1, 0)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def link(
    labels: cython.p_const_int,
    size: cython.Py_ssize_t,
    steps: cython.p_const_int,
    lengths: cython.p_const_float,
    sides: cython.Py_ssize_t,
    numbers: cython.p_int,
    edges: cython.pointer[Edge],
) -> cython.Py_ssize_t:
    pixels: cython.int = 0
    count: cython.Py_ssize_t = 0
    for at in range(size):
        label = labels[at]
        if not label:
            numbers[at] = -1
            continue
        numbers[at] = pixels
        for side in range(sides):
            other: cython.Py_ssize_t = at - steps[side]
            if other >= 0 and labels[other] == label:
                edges[count] = Edge(numbers[other], pixels, lengths[side])
                count += 1
        pixels += 1
    return count


@cython.boundscheck(False)
def link_pixels(
    labels: cython.const[cython.int][::1],
    steps: cython.const[cython.int][::1],
    lengths: cython.const[cython.float][::1],
    numbers: cython.int[::1],
    edges: cython.int[:, ::1],
) -> cython.Py_ssize_t:
    """Number the pixels outside label 0, join those of one label, and return the count of edges.

    A pixel's earlier neighbours lie `steps` before it. A frame of label 0 keeps the rows apart.
    """
    source, size = cython.address(labels[0]), labels.shape[0]
    back, borders = cython.address(steps[0]), cython.address(lengths[0])
    target = cython.address(numbers[0])
    rows = cython.cast(cython.pointer[Edge], cython.address(edges[0, 0]))
    with cython.nogil:
        # Given a constant, the compiler unrolls the loop over the sides.
        if steps.shape[0] == 2:
            count = link(source, size, back, borders, 2, target, rows)
        elif steps.shape[0] == 4:
            count = link(source, size, back, borders, 4, target, rows)
        else:
            count = link(source, size, back, borders, steps.shape[0], target, rows)
    return count


def soften_borders(
    moments: cython.const[cython.double][:, ::1], edges: cython.int[:, ::1], softness: cython.double
) -> None:
    """Shorten each border as the squared difference across it grows beyond `softness`."""
    with cython.nogil:
        for at in range(edges.shape[0]):
            edge = cython.cast(cython.pointer[Edge], cython.address(edges[at, 0]))
            a, b = cython.address(moments[edge.a, 0]), cython.address(moments[edge.b, 0])
            edge.length = softened(edge.length, distance(a, b, moments.shape[1]), softness)
