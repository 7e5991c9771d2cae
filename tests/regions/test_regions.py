import io

import numpy as np
import pytest
from PIL import Image, ImageCms
from region_twins import coffee, noise
from skimage.measure import regionprops

import huetree as ht
from huetree.formats.picture import Picture


def test_the_table_and_the_picture_agree_with_scikit_image():
    image = coffee()
    regions = ht.segment(image, mask=image[..., 0] > 20).cut(400)
    table, picture = regions.table(), regions.to_array()
    for row, theirs in enumerate(regionprops(regions.labels, image)):
        ours = {name: column[row] for name, column in table.items()}
        assert (ours["label"], ours["area"]) == (theirs.label, theirs.area)
        assert (ours["top"], ours["left"], ours["bottom"], ours["right"]) == theirs.bbox
        assert (ours["centroid_row"], ours["centroid_column"]) == pytest.approx(theirs.centroid)
        assert [ours[f"mean_{band}"] for band in range(3)] == pytest.approx(theirs.intensity_mean)
        assert ours["spread"] == pytest.approx(np.sqrt((theirs.intensity_std**2).mean()))
        assert np.array_equal(picture[tuple(theirs.coords[0])], np.rint(theirs.intensity_mean))
    assert np.array_equal(picture[regions.labels == 0], image[regions.labels == 0])


def test_ranks_order_the_regions_by_brightness():
    regions = ht.segment(coffee()).cut(50)
    means = [coffee()[regions.ranks == rank].mean() for rank in range(1, 51)]
    assert means == sorted(means)


def test_transparent_stays_transparent_and_opaque_stays_opaque():
    image = (noise(20, 20, 4) * 256).astype(np.uint8)
    image[:5, :, 3], image[10:, :, 3] = 0, 255
    alpha = ht.segment(image).cut(3).to_array()[..., 3]
    assert np.array_equal(alpha == 0, image[..., 3] == 0)
    assert (alpha[10:] == 255).all()


def test_the_overlay_marks_boundaries_and_leaves_the_rest():
    regions = ht.segment(np.uint8([[0, 0, 9, 9]])).cut(2)
    assert regions.overlay().tolist() == [[[0, 0, 0], [255, 255, 0], [9, 9, 9], [9, 9, 9]]]
    stretched = ht.segment([[-5.0, -5, 70, 70]]).cut(2).overlay()
    assert stretched[0, [0, 3], 0].tolist() == [0, 255]


@pytest.mark.parametrize(
    "image",
    [noise(9, 9, 6), (noise(9, 9) * 65536).astype(np.uint16), (noise(9, 9) * -99).astype(np.int16)],
)
def test_the_picture_is_saved_in_its_own_depth(image):
    regions, file = ht.segment(image).cut(4), io.BytesIO()
    regions.save(file, regions.format)
    saved = ht.read(io.BytesIO(file.getvalue()))
    assert saved.dtype == image.dtype
    assert np.array_equal(saved, regions)
    assert Image.open(io.BytesIO(regions._repr_png_())).size == (9, 9)


def test_the_picture_keeps_the_profile_and_labels_get_none(tmp_path):
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    Image.fromarray(coffee()[:20, :20]).save(tmp_path / "in.png", icc_profile=profile)
    ht.segment(tmp_path / "in.png").save(tmp_path / "tree.npz")
    regions = ht.Hierarchy.load(tmp_path / "tree.npz").cut(3)
    regions.save(tmp_path / "out.png")
    regions.save_labels(tmp_path / "labels.png")
    with Image.open(tmp_path / "out.png") as picture, Image.open(tmp_path / "labels.png") as labels:
        assert picture.info["icc_profile"] == profile
        assert "icc_profile" not in labels.info


def test_twelve_bit_white_is_still_white_when_saved(tmp_path):
    regions = ht.segment(Picture(np.uint16([[0, 4095]]), white=4095)).cut(2)
    regions.save(tmp_path / "out.png")
    assert regions.to_array().tolist() == [[0, 4095]]
    assert ht.read(tmp_path / "out.png").tolist() == [[0, 65535]]
