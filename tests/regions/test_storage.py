import io
import warnings
import zipfile
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from region_twins import noise

import huetree as ht
from huetree.formats.archive import decode_archive, encode_archive


def saved(tree):
    file = io.BytesIO()
    tree.save(file)
    return file.getvalue()


def load(data):
    return ht.Hierarchy.load(io.BytesIO(data))


def original():
    return ht.segment(noise(8, 9, 3), mask=noise(8, 9) > 0.3, space="lab", smoothness=0.5)


def use(tree):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        for count in (1, 7, 99):
            regions = tree.cut(count, refine=count == 7)
            assert len(np.unique(regions.labels[regions.labels > 0])) == regions.count
            assert regions.table()["area"].all()
            regions.overlay(), regions.to_array(), tree.linkage(count)


def test_a_loaded_hierarchy_is_the_same_and_numpy_can_read_the_file():
    data = saved(original())
    assert saved(load(data)) == data
    assert np.array_equal(load(data).cut(20).labels, original().cut(20).labels)
    assert load(data).sigma(20) == original().sigma(20)
    assert np.array_equal(np.load(io.BytesIO(data))["pixels"], noise(8, 9, 3))


def test_an_edit_made_with_numpy_is_refused():
    arrays, file = dict(np.load(io.BytesIO(saved(original())))), io.BytesIO()
    arrays["pixels"][0, 0, 0] /= 2
    np.savez(file, **arrays)
    with pytest.raises(ht.ImageError, match="changed since"):
        load(file.getvalue())


def test_a_newer_version_is_named():
    header, arrays = decode_archive(io.BytesIO(saved(original())))
    with pytest.raises(ht.ImageError, match="version is 2"):
        load(encode_archive(header | {"version": 2}, arrays))


@pytest.mark.parametrize(
    ("descr", "compression", "words"),
    [
        ("|u1", zipfile.ZIP_DEFLATED, "compressed"),
        ("|u1", zipfile.ZIP_STORED, "not as long as it claims"),
        ("|O", zipfile.ZIP_STORED, "does not hold numbers"),
    ],
)
def test_bombs_and_pickles_are_refused_from_their_headers(descr, compression, words):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", compression) as archive:
        for name in ("header.npy", "digest.npy"):
            with archive.open(name, "w") as member:
                header = {"descr": descr, "fortran_order": False, "shape": (10**12,)}
                np.lib.format.write_array_header_1_0(member, header)
    with pytest.raises(ht.ImageError, match=words):
        load(file.getvalue())


def test_damaged_bytes_are_refused_or_change_nothing():
    data, random = saved(original()), np.random.default_rng(0)
    for trial in range(1500):
        damaged, at = bytearray(data), random.integers(len(data))
        if trial % 5:
            damaged[at] = random.integers(256)
        else:
            del damaged[at : at + random.integers(1, len(data))]
        with suppress(ht.ImageError):
            assert saved(load(damaged)) == data


NUMBERS = st.integers(-2, 80) | st.sampled_from([2**31 - 1, -(2**31)])
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=4), st.lists
)


@settings(max_examples=300)
@given(st.data())
def test_a_forged_file_with_a_right_digest_is_refused_or_safe(data):
    header, arrays = decode_archive(io.BytesIO(saved(original())))
    name = data.draw(st.sampled_from(sorted(arrays)))
    match data.draw(st.sampled_from(["header", "value", "shuffle", "shape", "type", "missing"])):
        case "header":
            header[data.draw(st.sampled_from(sorted(header)))] = data.draw(JSON)
        case "value":
            arrays[name].flat[data.draw(st.integers(0, 30))] = data.draw(NUMBERS)
        case "shuffle":
            np.random.default_rng(data.draw(st.integers(0, 99))).shuffle(arrays[name])
        case "shape":
            arrays[name] = arrays[name][data.draw(st.sampled_from([0, None, slice(0), slice(5)]))]
        case "type":
            arrays[name] = arrays[name].astype(data.draw(st.sampled_from(["?", ">i4", "f2", "i8"])))
        case "missing":
            del arrays[name]
    try:
        tree = load(encode_archive(header, arrays))
    except ht.ImageError:
        return
    use(tree)
