"""What is saved from a private file is no more readable than that file."""

import os
import sys

import pytest
from samples import saved, scene

import huetree as ht

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs modes")
JOBS = {
    "quantize": lambda source, target: ht.quantize(source, 4).save(target),
    "remap": lambda source, target: ht.remap(ht.load(source), ["#000", "#fff"]).save(target),
    "poster": lambda source, target: ht.poster(source, 4).save(target),
    "hierarchy": lambda source, target: ht.segment(source).save(target),
    "regions": lambda source, target: ht.cluster(source).cut(4).save(target),
    "labels": lambda source, target: ht.segment(source).cut(4).save_labels(target),
    "animation": lambda source, target: ht.quantize_animation(source, 4).save(target),
}


@pytest.mark.parametrize("job", JOBS)
@pytest.mark.parametrize("mode", [0o600, 0o640, 0o644])
def test_a_result_is_as_private_as_its_source(tmp_path, job, mode):
    source, target = tmp_path / "in.png", tmp_path / "out.png"
    source.write_bytes(saved(scene(), "png"))
    source.chmod(mode)
    before = os.umask(0o022)
    try:
        JOBS[job](source, target)
    finally:
        os.umask(before)
    assert target.stat().st_mode & 0o777 == mode
