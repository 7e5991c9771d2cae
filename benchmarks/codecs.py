"""Our PNG reader, deflate on threads and GIF reader and writer, against the libraries."""

import io
import zlib
from functools import partial

import imagecodecs
import numpy as np
from PIL import Image, ImageSequence

import huetree as ht
from benchmarks.tools import best_time, find_images, held_out, print_table
from huetree.formats.gif.encoding import encode_gif
from huetree.formats.png import deflate, encoding
from huetree.jobs.load_frames import load_frames

FOLDERS = ["photos", "graphics", "graphics/animated"]
# The level that large pictures get at normal effort.
LEVEL = 6
COPIES = 16


def run(folders):
    stills = [path for folder in folders for path in held_out(find_images([folder]))]
    pngs = [path.read_bytes() for path in stills if path.suffix == ".png"]
    pngs = [data for data in pngs if b"acTL" not in data]
    indexed = [ht.quantize(io.BytesIO(data), alpha="binary") for data in pngs]
    gifs = [encode_gif(each.indices, each.palette.colors, each.tags) for each in indexed]
    clips = [path.read_bytes() for path in find_images(folders) if path.suffix == ".gif"]
    rows = compare(
        "read PNG", pngs, huetree=read, libpng=imagecodecs.png_decode, Pillow=pillow_read
    )
    rows += compare(
        "read GIF", gifs, huetree=read, giflib=imagecodecs.gif_decode, Pillow=pillow_read
    )
    rows += compare("read animated GIF", clips, huetree=frames, Pillow=pillow_frames)
    rows += compare(
        "write GIF",
        indexed,
        huetree=lambda each: encode_gif(each.indices, each.palette.colors, each.tags),
        giflib=lambda each: imagecodecs.gif_encode(each.indices),
        Pillow=pillow_write,
    )
    # Only a picture of several megapixels is compressed in parts.
    large = [
        encoding.filter_rows(np.tile(each.indices, (COPIES, 1)), 1, encoding.NO_FILTER)
        for each in indexed[:3]
    ]
    rows += compare(
        "deflate a large PNG",
        large,
        huetree=lambda data: deflate.deflate(data, LEVEL, None),
        **{"huetree, one thread": lambda data: deflate.deflate(data, LEVEL, 1)},
        libdeflate=lambda data: imagecodecs.deflate_encode(data, LEVEL),
        zlib=lambda data: zlib.compress(data, LEVEL),
    )
    print_table(["job", "files", "tool", "ms", "× huetree's time", "kB written"], rows)


def compare(job, inputs, **tools):
    """A row for each tool, with its total over all inputs."""
    rows = []
    for name, tool in tools.items() if inputs else ():
        times, results = zip(*(best_time(partial(tool, each)) for each in inputs), strict=True)
        written = sum(map(len, results)) / 1000 if isinstance(results[0], bytes | bytearray) else ""
        milliseconds = 1000 * sum(times)
        ours = rows[0][3] if rows else milliseconds
        rows.append([job, len(inputs), name, milliseconds, milliseconds / ours, written])
    return rows


def read(data):
    return ht.read(io.BytesIO(data))


def frames(data):
    return [picture.pixels for picture in load_frames(io.BytesIO(data))]


def pillow_read(data):
    return as_colors(Image.open(io.BytesIO(data)))


def pillow_frames(data):
    return [as_colors(frame) for frame in ImageSequence.Iterator(Image.open(io.BytesIO(data)))]


def as_colors(image):
    return np.asarray(image.convert() if image.mode == "P" else image)


def pillow_write(indexed):
    image, file = Image.fromarray(indexed.indices), io.BytesIO()
    image.putpalette(indexed.palette.colors[:, :3].tobytes())
    image.save(file, "gif", optimize=False, interlace=False)
    return file.getvalue()
