import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import huetree as ht
from huetree.kernels.palettes import search

RESULTS = """
import hashlib, huetree as ht
from huetree.kernels.palettes import search
photo = ht.read({photo!r})
results = [ht.quantize(photo, space=space).indices for space in ("oklab", "lab", "rgb")]
results += [ht.quantize(photo, 16, method=method).indices for method in ("kmeans", "som")]
results += [ht.remap(photo, photo[0, ::60], dither=dither).indices for dither in (1, "ordered")]
results += [ht.poster(photo).indices, ht.segment(photo, space="lab").cut(99).labels]
results += [ht.quantize_animation([photo[:99, x : x + 150] for x in range(3)]).to_array()]
print(search.__file__, [hashlib.sha256(result.copy()).hexdigest() for result in results])
"""


@pytest.mark.skipif("avx2" not in search.__file__, reason="only the portable build is in use")
def test_the_portable_build_gives_the_bytes_of_the_wide_one():
    code = RESULTS.format(photo=str(Path(__file__).parents[2] / "docs/images/coffee.png"))
    found = " ".join(np.show_config(mode="dicts")["SIMD Extensions"]["found"])
    environment = os.environ | {"PYTHONPATH": str(Path(ht.__file__).parents[1])}
    wide, portable = (
        subprocess.check_output([sys.executable, "-c", code], env=environment | extra, text=True)
        for extra in ({}, {"NPY_DISABLE_CPU_FEATURES": found})
    )
    assert "portable" in portable
    assert wide.partition(" [")[2] == portable.partition(" [")[2] != ""


def test_a_kernel_is_never_run_as_python():
    assert not search.__file__.endswith(".py")
    assert str(Path(ht.kernels.__file__).parent) not in ht.kernels.__path__
