import io
import json
import warnings
import zipfile
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from region_twins import noise

import huetree as ht
from huetree.formats.codecs.numpy_files import encode_archive
from huetree.formats.picture import Picture, Spacing, Tags


def saved(tree):
    file = io.BytesIO()
    tree.save(file)
    return file.getvalue()


def load(data):
    return ht.Hierarchy.load(io.BytesIO(data))


def decode_archive(file):
    arrays = dict(np.load(file))
    return json.loads(arrays.pop("header").tobytes()) | {"checksums": {}}, arrays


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


@pytest.mark.parametrize("write", [np.savez, np.savez_compressed])
def test_a_file_is_judged_by_its_content(write):
    data = saved(original())
    arrays, sound, edited = dict(np.load(io.BytesIO(data))), io.BytesIO(), io.BytesIO()
    write(sound, **arrays)
    assert saved(load(sound.getvalue())) == data
    write(edited, **arrays | {"pixels": arrays["pixels"].round()})
    with pytest.raises(ht.ImageError, match="not built from its image"):
        load(edited.getvalue())


@pytest.mark.parametrize("name", ["pixels", "positions", "starts", "gains"])
def test_a_small_edit_is_refused(name):
    arrays, edited = dict(np.load(io.BytesIO(saved(ht.segment(noise(30, 30)))))), io.BytesIO()
    arrays[name].flat[[50, 90]] = arrays[name].flat[[90, 50]]
    np.savez(edited, **arrays)
    with pytest.raises(ht.ImageError, match=f"{name} array has changed"):
        load(edited.getvalue())


@pytest.mark.parametrize("job", [ht.segment, ht.cluster])
@pytest.mark.parametrize(("scale", "offset"), [(1e-200, 0), (1e100, 0), (1, 1e9)])
def test_values_of_any_size_pass_the_check_of_content(job, scale, offset):
    tree = job(noise(20, 20) * scale + offset, mask=noise(20, 20, seed=1) > 0.5)
    assert load(saved(tree)).sigma(99) == tree.sigma(99)


def test_a_newer_version_is_named():
    header, arrays = decode_archive(io.BytesIO(saved(original())))
    with pytest.raises(ht.ImageError, match="version is 3"):
        load(encode_archive(header | {"version": 3}, arrays))


def test_all_metadata_is_kept():
    chunks = ((b"cLLI", bytes(8)), (b"mDCV", bytes(24)))
    geo = ((33550, (10.0, 10.0, 0.0)), (34737, tuple(b"WGS 84|\0")))
    tags = Tags(None, chunks, (300, 200), "© Å", "B", geo, -1, "<a/>", Spacing((2, 1), "µm"))
    picture = Picture(noise(4, 5, 3), tags, mask=noise(4, 5) > 0.2, is_rgb=True, channel_axis=0)
    back = load(saved(ht.segment(picture))).cut(9).as_picture()
    assert (back.tags, back.is_rgb, back.channel_axis) == (tags, True, 0)
    assert np.array_equal(back.mask, picture.mask)


def test_version_1_opens_with_the_alpha_rule_of_its_time():
    # Saved by 0.1.0, which took any fourth channel for alpha.
    regions = ht.Hierarchy.load(Path(__file__).with_name("version-1.npz")).cut(3)
    assert regions.labels.tolist() == [[1, 1, 3, 0], [2, 2, 3, 0]]
    assert regions.overlay().shape == (2, 4, 4)
    assert regions.tags.dpi == (300, 300)


def test_what_users_stored_opens_whole(data):
    paths = sorted((data / "stored").glob("*.npz"))
    assert paths
    for path in paths:
        labels = ht.read(path.with_suffix(".labels.png"))
        tree = ht.Hierarchy.load(path)
        assert np.array_equal(tree.cut(int(labels.max())).labels, labels)
        use(tree)


@pytest.mark.parametrize(
    ("descr", "compression", "words"),
    [
        ("|u1", zipfile.ZIP_BZIP2, "another method"),
        ("|u1", zipfile.ZIP_DEFLATED, "not as long as it claims"),
        ("|u1", zipfile.ZIP_STORED, "not as long as it claims"),
        ("|O", zipfile.ZIP_STORED, "does not hold numbers"),
    ],
)
def test_false_sizes_and_pickles_are_refused_from_their_headers(descr, compression, words):
    file = io.BytesIO()
    with (
        zipfile.ZipFile(file, "w", compression) as zipped,
        zipped.open("header.npy", "w") as member,
    ):
        header = {"descr": descr, "fortran_order": False, "shape": (10**12,)}
        np.lib.format.write_array_header_1_0(member, header)
    with pytest.raises(ht.ImageError, match=words):
        load(file.getvalue())


@pytest.mark.parametrize(("name", "words"), [("pixels", "over the limit"), ("gains", "too large")])
def test_an_array_is_not_inflated_beyond_the_limit(name, words):
    arrays, file = dict(np.load(io.BytesIO(saved(original())))), io.BytesIO()
    np.savez_compressed(file, **arrays | {name: np.zeros((1000, 1000), np.float32)})
    with pytest.raises(ht.ImageError, match=words):
        ht.Hierarchy.load(io.BytesIO(file.getvalue()), max_pixels=1000)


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
def test_a_forged_file_is_refused_or_safe(data):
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
