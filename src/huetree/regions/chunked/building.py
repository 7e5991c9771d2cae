"""The top of a large image's tree, from a Dask graph: blocks first, then ever larger unions."""

import zlib
from functools import partial
from operator import getitem
from typing import Any, NamedTuple

import dask.array
import numpy as np
from dask.delayed import delayed

from huetree.core.dask_runs import run_tasks
from huetree.core.moments import WEIGHT
from huetree.core.trees import FIRST_LEAF, LEAVES, Tree, TreeBuilder
from huetree.formats.volumes.lazy import LazyRaster
from huetree.regions.chunked.conversion import Conversion
from huetree.regions.chunked.remains import Numbers, Remains, Rules, fold, join, merge_block
from huetree.regions.merging.graph import Workspace, merge_graph
from huetree.regions.merging.grid import Window

# So many of the coarsest levels are kept.
TOP_REGIONS = 100_000


class Blocks(NamedTuple):
    """An image, a Dask array of its mask in the same blocks, and how to merge them."""

    raster: LazyRaster
    mask: Any
    convert: Conversion
    rules: Rules


class Top(NamedTuple):
    """The levels that are kept: a tree whose leaves are the finest of their regions.

    Attributes:
        error: that of the leaves, in the kernels' units.
        area: the number of pixels that take part.
    """

    tree: Tree
    error: float
    area: int


def build_top(blocks: Blocks, threads: int | None) -> tuple[Top, Any]:
    """Also returns a Dask array of each pixel's leaf, from 1, which merges a block anew when asked.

    On the way up, each union notes which of its regions took those of its halves. On the way down,
    these notes turn the leaves of the top into a small table for each block.
    """
    raster, mask, convert, rules = blocks
    parts = {_corner(box): each for box, each in raster.blocks(raster.pixels, mask)}
    tables, marks = dict.fromkeys(parts), []

    def single(box: Window) -> Any:
        merge = delayed(partial(_merge, box=box, convert=convert, rules=rules), "merge-block")
        return merge(*parts[_corner(box)]), partial(tables.__setitem__, _corner(box))

    def pair(first: Any, second: Any) -> Any:
        both = delayed(partial(_join, rules=rules), "join")(first[0], second[0])
        marks.append(owners := delayed(getitem)(both, 1))

        def descend(table: Any) -> None:
            for side, (_, half) in enumerate((first, second)):
                half(delayed(_hand_down)(table, owners, side))

        return delayed(_remains_after)(both, owners), descend

    remains, descend = fold(raster.cuts, single, pair)
    finished = delayed(partial(_finish, rules=rules), "finish")(remains)
    descend(finished[1])
    top, *packed = run_tasks([finished[0], *tables.values()], threads, marks)
    return top, _lazy_leaves(blocks, packed)


def _corner(box: Window) -> tuple[int, ...]:
    return tuple(span.start for span in box)


def _lazy_leaves(blocks: Blocks, tables: list[bytes]) -> Any:
    raster, mask, convert, rules = blocks
    each = np.array(tables, object).reshape(mask.numblocks)
    return dask.array.map_blocks(
        partial(_paint, convert=convert, rules=rules, cuts=raster.cuts),
        raster.pixels,
        mask[..., None],
        dask.array.from_array(each[..., None], chunks=1, name=False),
        chunks=mask.chunks,
        drop_axis=mask.ndim,
        meta=np.empty((0,) * mask.ndim, np.int32),
        token="leaves",
    )


def _merge(pixels: Any, mask: Any, box: Window, convert: Conversion, rules: Rules) -> Remains:
    return merge_block(*convert(pixels, mask), box, rules)[0]


def _join(first: Remains, second: Remains, rules: Rules) -> tuple[Remains, list[bytes]]:
    remains, owners = join(first, second, rules)
    return remains, [_pack(half) for half in owners]


def _remains_after(both: tuple[Remains, Any], _owners: Any) -> Remains:
    """Depending on the owners has Dask take them out now, and not hold `both` until the end."""
    return both[0]


def _finish(remains: Remains, rules: Rules) -> tuple[Top, bytes]:
    """Merge to the root. Also returns the leaf of each region of `remains`."""
    graph = remains.graph
    space = Workspace.joining([graph], graph.edges[:0])
    space.nodes[:, FIRST_LEAF], space.nodes[:, LEAVES] = 1 + np.arange(len(graph.nodes)), 1
    whole = TreeBuilder.of_leaves(len(graph.nodes)).finish(merge_graph(space, rules.criterion), 1)
    count = min(max(rules.top_regions, whole.roots), len(whole.starts))
    starts = whole.starts[:count]
    places = np.searchsorted(np.sort(starts), starts, "right").astype(np.int32)
    tree = Tree(np.arange(1, count + 1, dtype=np.int32), places, whole.gains[:count], whole.roots)
    error = remains.error + float(whole.errors(count)[count])
    return Top(tree, error, int(graph.moments[:, WEIGHT].sum())), _pack(whole.labels(count, 1))


def _hand_down(table: bytes, owners: list[bytes], side: int) -> bytes:
    return _pack(_unpack(table)[_unpack(owners[side])])


def _paint(
    pixels: Any,
    mask: Any,
    table: Any,
    convert: Conversion,
    rules: Rules,
    cuts: list[list[slice]],
    block_id: Any = None,
) -> Numbers:
    box = tuple(spans[place] for spans, place in zip(cuts, block_id, strict=True))
    remains, paint = merge_block(*convert(pixels, mask[..., 0]), box, rules)
    leaves, painted = _unpack(table.item()), np.zeros(pixels.shape[:-1], np.int32)
    if len(leaves) != len(remains.graph.nodes):
        raise ValueError("the image has changed since its hierarchy was built: segment it again")
    paint(leaves, painted)
    return painted


def _pack(numbers: Numbers) -> bytes:
    """Neighbours in a table mostly have close numbers, whose high bytes then compress well."""
    planes = numbers.astype("<i4").view(np.uint8).reshape(-1, 4).T
    return zlib.compress(planes.tobytes(), 1)


def _unpack(packed: bytes) -> Numbers:
    planes = np.frombuffer(zlib.decompress(packed), np.uint8).reshape(4, -1)
    return np.frombuffer(planes.T.tobytes(), "<i4").astype(np.int32)
