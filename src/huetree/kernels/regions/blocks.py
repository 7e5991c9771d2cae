# cython: infer_types=True
"""Merging the pixels of calm areas into small boxes, with no graph: pairs, then pairs of pairs."""

import cython
from cython.cimports.huetree.kernels.core.merges import Merge, Node, distance, join
from cython.cimports.huetree.kernels.regions.contraction import renumber_edges
from cython.cimports.huetree.kernels.regions.region_graph import Edge, priority, softened

sample = cython.fused_type(cython.uchar, cython.ushort, cython.float, cython.double)


@cython.boundscheck(False)
def merge_blocks(
    values: cython.const[sample][:, ::1],
    origin: cython.double,
    span: cython.double,
    labels: cython.const[cython.int][::1],
    numbers: cython.const[cython.int][::1],
    corners: cython.const[cython.int][::1],
    offsets: cython.const[cython.int][::1],
    faces: cython.const[cython.float][::1],
    criterion: tuple[int, float, int],
    most_cost: cython.double,
    all_moments: cython.double[:, ::1],
    all_nodes: cython.int[:, ::1],
    all_merges: cython.int[:, ::1],
    owners: cython.int[::1],
) -> cython.Py_ssize_t:
    """Merge the halves of each block, from pixels up, while it costs at most `most_cost`.

    `labels` and `numbers`, which gives the row of `values`, are flattened so that each block is
    whole. Its pixels lie at `offsets` from its corner, in an order that keeps each half together,
    and `faces` are the borders between the halves of each size. Returns the count of regions, and
    writes each pixel's to `owners`.
    """
    light_bands: cython.Py_ssize_t = criterion[0]
    tension: cython.double = criterion[1]
    dimensions: cython.int = criterion[2]
    moments, width = cython.address(all_moments[0, 0]), all_moments.shape[1]
    nodes = cython.cast(cython.pointer[Node], cython.address(all_nodes[0, 0]))
    merges = cython.cast(cython.pointer[Merge], cython.address(all_merges[0, 0]))
    scale: cython.double = 1 / span
    count: cython.Py_ssize_t = 0
    # How many pixels in a row, up to the last, have one label.
    alike: cython.Py_ssize_t
    step: cython.Py_ssize_t
    size: cython.int
    # Between the priorities of no cost and of the most, a straight line saves the roots.
    least_levels = cython.declare(cython.int[32])
    slopes = cython.declare(cython.double[32])
    for step in range(faces.shape[0]):
        size = 1 << step
        least_levels[step] = priority(0, size, size, faces[step], tension, dimensions)
        most_level = priority(most_cost, size, size, faces[step], tension, dimensions)
        slopes[step] = (most_level - least_levels[step]) / most_cost if most_cost else 0
    with cython.nogil:
        for block in range(corners.shape[0]):
            label: cython.int = 0
            first: cython.Py_ssize_t = count
            alike = 0
            for at in range(offsets.shape[0]):
                place = corners[block] + offsets[at]
                alike = alike + 1 if labels[place] == label else 1
                label = labels[place]
                if not label:
                    continue
                pixel, row = numbers[place], moments + count * width
                row[0], row[2], row[3] = 1, 0, 0
                for band in range(values.shape[1]):
                    row[1 + band] = (values[pixel, band] - origin) * scale
                nodes[count] = Node(pixel, 1, 0)
                count += 1
                # The regions are a stack, whose top two merge as the digits of a counter carry.
                size, step = 1, 0
                while at & size and alike >= 2 * size and nodes[count - 2].leaves == size:
                    row = moments + (count - 2) * width
                    cost = distance(row, row + width, width) * size / 2
                    if cost > most_cost:
                        break
                    level: cython.int = least_levels[step] + cython.cast(
                        cython.int, cost * slopes[step]
                    )
                    count -= 1
                    merges[0] = join(
                        nodes, moments, width, light_bands, count - 1, count, cost, level
                    )
                    merges += 1
                    size, step = 2 * size, step + 1
            left: cython.int = 0
            for at in range(offsets.shape[0]):
                pixel = numbers[corners[block] + offsets[at]]
                if pixel >= 0:
                    owners[pixel] = first
                    left += 1
                    is_last: cython.bint = left == nodes[first].leaves
                    first, left = first + is_last, left * (not is_last)
    return count


@cython.boundscheck(False)
def link_blocks(
    values: cython.const[sample][:, ::1],
    span: cython.double,
    softness: cython.double,
    labels: cython.const[cython.int][::1],
    numbers: cython.const[cython.int][::1],
    owners: cython.const[cython.int][::1],
    steps: cython.const[cython.int][::1],
    lengths: cython.const[cython.float][::1],
    all_edges: cython.int[:, ::1],
) -> cython.Py_ssize_t:
    """As `link_pixels` and `soften_borders`, for the regions that own the pixels."""
    edges = cython.cast(cython.pointer[Edge], cython.address(all_edges[0, 0]))
    count: cython.Py_ssize_t = 0
    scale: cython.double = 1 / span
    with cython.nogil:
        for at in range(labels.shape[0]):
            label, pixel = labels[at], numbers[at]
            if not label:
                continue
            for side in range(steps.shape[0]):
                other: cython.Py_ssize_t = at - steps[side]
                if other >= 0 and labels[other] == label:
                    edges[count] = Edge(numbers[other], pixel, lengths[side])
                    count += owners[numbers[other]] != owners[pixel]
        for at in range(count):
            apart: cython.double = 0
            for band in range(values.shape[1]):
                value: cython.double = values[edges[at].a, band]
                apart += ((value - values[edges[at].b, band]) * scale) ** 2
            edges[at].length = softened(edges[at].length, apart, softness)
        count = renumber_edges(edges, count, cython.address(owners[0]), True)
    return count
