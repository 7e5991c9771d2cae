"""A `.npz` file of plain arrays and a JSON header, sealed with a digest of all of them.

Nothing is compressed or pickled, so reading takes no more memory than the file has bytes. The
digest shows damage and edits. It is no signature: a reader must still check what the arrays hold.
"""

import hashlib
import io
import json
import math
import zipfile
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

MAX_MEMBERS = 32
# Large arrays go in pieces, so that Ctrl-C is heard.
BYTES_PER_STEP = 1 << 24


def encode_archive(header: dict[str, Any], arrays: dict[str, NDArray[Any]]) -> memoryview:
    """The bytes of the file. The same contents give the same bytes."""
    members = {"header": np.frombuffer(json.dumps(header).encode(), np.uint8)}
    members |= {name: np.ascontiguousarray(array) for name, array in arrays.items()}
    members["digest"] = np.frombuffer(_digest(members), np.uint8)
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        for name, array in members.items():
            with archive.open(zipfile.ZipInfo(f"{name}.npy"), "w", force_zip64=True) as member:
                np.lib.format.write_array(member, array, (1, 0), allow_pickle=False)
    return file.getbuffer()


def decode_archive(file: IO[bytes]) -> tuple[dict[str, Any], dict[str, NDArray[Any]]]:
    """The header and the arrays of a seekable file. Anything amiss raises `ValueError`."""
    size = file.seek(0, io.SEEK_END)
    try:
        with zipfile.ZipFile(file) as archive:
            entries = archive.infolist()
            names = [entry.filename.removesuffix(".npy") for entry in entries]
            if not {"header", "digest"} <= set(names) or len(names) > MAX_MEMBERS:
                raise ValueError("it was not written by huetree")
            if any(entry.compress_type != zipfile.ZIP_STORED for entry in entries):
                raise ValueError("it has been compressed since it was written")
            if sum(entry.file_size for entry in entries) > size:
                raise ValueError("it claims more bytes than it has")
            arrays = [_read_array(archive, entry) for entry in entries]
        members = dict(zip(names, arrays, strict=True))
        if members.pop("digest").tobytes() != _digest(members):
            raise ValueError("its contents have changed since it was written")
        header = json.loads(members.pop("header").tobytes())
    except (ValueError, MemoryError):
        raise
    except Exception as error:
        # The zip and npy readers have many ways to fail on bad bytes.
        raise ValueError(f"it is damaged or cut short ({error})") from error
    if not isinstance(header, dict):
        raise ValueError("its header is not a JSON object")
    return header, members


def _read_array(archive: zipfile.ZipFile, entry: zipfile.ZipInfo) -> NDArray[Any]:
    with archive.open(entry) as member:
        if np.lib.format.read_magic(member) != (1, 0):
            raise ValueError(f"{entry.filename} is in an unknown layout")
        shape, _, dtype = np.lib.format.read_array_header_1_0(member)
        if dtype.kind not in "buif":
            raise ValueError(f"{entry.filename} does not hold numbers")
        if math.prod(shape) * dtype.itemsize != entry.file_size - member.tell():
            raise ValueError(f"{entry.filename} is not as long as it claims")
        member.seek(0)
        return np.asarray(np.lib.format.read_array(member, allow_pickle=False), order="C")


def _digest(arrays: dict[str, NDArray[Any]]) -> bytes:
    digest = hashlib.sha256()
    for name, array in sorted(arrays.items()):
        digest.update(f"{name} {array.dtype.str} {array.shape}\n".encode())
        data = array.reshape(-1).view(np.uint8).data
        for start in range(0, len(data), BYTES_PER_STEP):
            digest.update(data[start : start + BYTES_PER_STEP])
    return digest.digest()
