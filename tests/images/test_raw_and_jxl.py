import io
import sys

import cv2
import numpy as np
import pytest
import tifffile
from PIL import ExifTags, Image

from facegraph.errors import PhotoError
from facegraph.images import formats, is_photo, read_photo


@pytest.fixture(scope="module")
def picture(portraits):
    return read_photo(portraits["grace_hopper"])[:400, :500]


def raw_file(picture, *, orientation=1, dng=True):
    """As cameras write it: a thumbnail first, and the sensor's mosaic in a sub-directory."""
    light = ((picture / 255) ** 2.2 * 65535).astype(np.uint16)
    mosaic = light[..., 1].copy()
    mosaic[::2, ::2], mosaic[1::2, 1::2] = light[::2, ::2, 0], light[1::2, 1::2, 2]
    tags = [(274, "H", 1, orientation), (50706, "B", 4, (1, 4, 0, 0)) if dng else (271, "s", 0, "NIKON")]
    with tifffile.TiffWriter(file := io.BytesIO()) as tiff:
        tiff.write(picture[::10, ::10], subfiletype=1, subifds=1, extratags=tags)
        tiff.write(
            mosaic, photometric=32803, extratags=[(33421, "H", 2, (2, 2)), (33422, "B", 4, (0, 1, 1, 2))]
        )
    return file.getvalue()


def jxl_file(picture, **options):
    pytest.importorskip("pillow_jxl")
    Image.fromarray(picture).save(file := io.BytesIO(), "JXL", effort=1, **options)
    return file.getvalue()


def likeness(a, b):
    assert a.shape == b.shape
    return np.corrcoef(a.ravel(), b.ravel())[0, 1]


@pytest.mark.parametrize(("orientation", "turns"), [(1, 0), (6, -1), (3, 2)])
def test_raw_is_read_upright_at_full_size(picture, orientation, turns):
    pytest.importorskip("rawpy")
    assert likeness(read_photo(raw_file(picture, orientation=orientation)), np.rot90(picture, turns)) > 0.95


def test_a_cut_raw_file_is_an_error_and_not_its_thumbnail(picture, capfd):
    pytest.importorskip("rawpy")
    with pytest.raises(PhotoError, match="truncated"):
        read_photo(raw_file(picture)[:100_000])


def test_without_their_extras_the_files_are_photos_that_name_them(picture, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "rawpy", None)
    monkeypatch.setitem(sys.modules, "pillow_jxl.JpegXLImagePlugin", None)
    for extra, content in [
        ("raw", raw_file(picture)),
        ("raw", raw_file(picture, dng=False)),
        ("raw", b"II*\0\x10\0\0\0CR\x02\0" + bytes(99)),
        ("raw", b"\0\0\0\x18ftypcrx " + bytes(99)),
        ("raw", b"FUJIFILMCCD-RAW " + bytes(99)),
        ("jxl", b"\xff\x0a" + bytes(99)),
    ]:
        (tmp_path / "photo").write_bytes(content)
        assert is_photo(tmp_path / "photo")
        with pytest.raises(PhotoError, match=rf"facegraph\[{extra}\]"):
            read_photo(content)


def test_a_tiff_that_a_raw_converter_wrote_is_not_raw(picture):
    tifffile.imwrite(file := io.BytesIO(), picture, extratags=[(271, "s", 0, "NIKON")])
    assert np.array_equal(read_photo(file.getvalue()), picture)


@pytest.mark.parametrize("use_container", [False, True])
@pytest.mark.parametrize("size", [(64, 64), (64, 40), (160, 90), (333, 77), (9000, 3), (5, 600)])
def test_jxl_is_read_and_its_size_is_known_before(picture, size, use_container, monkeypatch):
    picture = cv2.resize(picture, size)
    content = jxl_file(picture, lossless=True, use_container=use_container)
    assert np.array_equal(read_photo(content), picture)
    monkeypatch.setattr(formats, "MAX_PIXELS", 10)
    with pytest.raises(PhotoError, match=f"too large: {size[0]} x {size[1]} "):
        read_photo(content)


def test_a_jpeg_repacked_as_jxl_is_turned_once(picture, tmp_path):
    pytest.importorskip("pillow_jxl")
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    Image.fromarray(np.rot90(picture)).save(tmp_path / "turned.jpg", exif=exif)
    with Image.open(tmp_path / "turned.jpg") as jpeg:
        jpeg.save(tmp_path / "turned.jxl", lossless_jpeg=True)
    assert likeness(read_photo(tmp_path / "turned.jxl"), picture) > 0.99


def test_a_cut_jxl_is_an_error(picture):
    with pytest.raises(PhotoError, match="truncated"):
        read_photo(jxl_file(picture, use_container=True)[:900])
