"""NIfTI, through nibabel. Axes stay in the file's order, which its affine refers to."""

import zlib
from dataclasses import replace
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from huetree.formats.extras import import_extra
from huetree.formats.picture import UNKNOWN_UNIT, Affine, Tags
from huetree.formats.volumes.stack import Stack, check_voxels

SIGNATURE_BYTES = 348
GZIP_SIGNATURE = b"\x1f\x8b"
# Far more than a gzip header and a deflated NIfTI header take.
GZIP_START_BYTES = 1 << 16
# NIfTI-1 holds each length in 16 signed bits.
MAX_VERSION_1_SIDE = 32767
# nibabel's names for the units that NIfTI has, and ours.
UNITS = {"meter": "m", "mm": "mm", "micron": "µm"}
SPELLINGS = {"um": "µm", "micron": "µm", "micrometer": "µm", "millimeter": "mm", "meter": "m"}
ALIGNED = 2


def is_nifti(file: IO[bytes]) -> bool:
    """Whether a file, gzipped or not, starts as NIfTI does."""
    return _version_of(file) is not None


def read(file: IO[bytes], max_pixels: int) -> Stack:
    import gzip

    nibabel = import_extra("nibabel", "volumes", "NIfTI")
    kind = getattr(nibabel, f"Nifti{_version_of(file)}Image")
    is_gzipped = file.read(len(GZIP_SIGNATURE)) == GZIP_SIGNATURE
    file.seek(0)
    stream = gzip.GzipFile(fileobj=file, mode="rb") if is_gzipped else file
    files = kind.make_file_map({"image": stream})
    stack = from_image(kind.from_file_map(files, mmap=False), max_pixels)
    stream.read(1)  # gzip compares its checksum only at the end.
    return stack


def from_image(image: Any, max_pixels: int) -> Stack:
    """Any nibabel image. A fourth axis, such as time, holds bands."""
    check_voxels(image.shape, max_pixels)
    values, header = np.asarray(image.dataobj), image.header
    values = values.reshape(*values.shape[:3], *(size for size in values.shape[3:] if size > 1))
    if hasattr(header, "get_sform"):
        forms, unit = [header.get_sform(True), header.get_qform(True)], header.get_xyzt_units()[0]
    else:
        forms, unit = [(image.affine, ALIGNED), (None, 0)], "mm"
    sform, qform = (
        None if matrix is None else Affine(int(code), tuple(matrix.ravel().tolist()))
        for matrix, code in forms
    )
    names = ("x", "y", "z", "band")[: values.ndim]
    steps = (*map(float, header.get_zooms()[:3]), 1.0)
    return Stack(values, names, Tags(sform=sform, qform=qform), steps, UNITS.get(unit))


def encode(values: NDArray[Any], dimensions: int, tags: Tags, compress: bool) -> bytes:
    """A file of values whose bands, if any, follow so many axes."""
    import gzip

    nibabel = import_extra("nibabel", "volumes", "NIfTI")
    if values.ndim > dimensions == 2:
        values = values[:, :, None]
    # NIfTI has no type for these.
    values = values.astype({"bool": "u1", "float16": "f4"}.get(values.dtype.name, values.dtype))
    kind = nibabel.Nifti1Image if max(values.shape) <= MAX_VERSION_1_SIDE else nibabel.Nifti2Image
    image = kind(values, None, dtype=values.dtype)
    steps, unit = tags.spacing or ((), UNKNOWN_UNIT)
    steps = (*steps, 1, 1, 1, 1)[:4]
    if tags.affine is None:
        tags = replace(tags, sform=Affine(ALIGNED, tuple(np.diag(steps).ravel().tolist())))
    for form, place in ((tags.qform, image.set_qform), (tags.sform, image.set_sform)):
        if form:
            place(form.array, form.code)
    if not tags.qform:  # A qform's scales are the spacing itself.
        image.header.set_zooms(steps[: values.ndim])
    names = {ours: theirs for theirs, ours in UNITS.items()}
    image.header.set_xyzt_units(names.get(SPELLINGS.get(unit, unit), "unknown"))
    data: bytes = image.to_bytes()
    return gzip.compress(data, 1, mtime=0) if compress else data


def _version_of(file: IO[bytes]) -> int | None:
    start = file.read(GZIP_START_BYTES)
    file.seek(0)
    if start.startswith(GZIP_SIGNATURE):
        start = zlib.decompressobj(wbits=31).decompress(start, SIGNATURE_BYTES)
    if start[:4] in (b"\x5c\1\0\0", b"\0\0\1\x5c") and start[344:348] == b"n+1\0":
        return 1
    return 2 if start[4:8] == b"n+2\0" else None
