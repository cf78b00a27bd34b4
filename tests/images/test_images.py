import io
import pickle
import struct
import sys
import zlib

import cv2
import numpy as np
import pytest
from PIL import ExifTags, Image, ImageOps

from facegraph.errors import PhotoError
from facegraph.images import NamedBytes, read_photo


@pytest.fixture(scope="module")
def rgb():
    """Smooth, so that lossy formats keep it; taller than a strip; unlike itself when turned or mirrored."""
    coarse = np.random.default_rng(0).integers(0, 256, (6, 4, 3), dtype=np.uint8)
    return cv2.normalize(
        cv2.resize(coarse, (200, 300), interpolation=cv2.INTER_CUBIC), None, 0, 255, cv2.NORM_MINMAX
    )


def encoded(image, format, **options):
    file = io.BytesIO()
    if format == "HEIF":
        pytest.importorskip("pillow_heif").from_pillow(image).save(file, **options)
    else:
        image.save(file, format, **options)
    return file.getvalue()


def assert_same_picture(actual, expected, tolerance=3):
    assert actual.dtype == np.uint8
    assert actual.flags.c_contiguous
    assert actual.flags.writeable
    assert actual.shape == (*expected.shape[:2], 3)
    assert np.abs(actual.astype(int) - np.atleast_3d(expected)).mean() <= tolerance


@pytest.mark.parametrize(
    "format", ["JPEG", "PNG", "WEBP", "TIFF", "BMP", "PPM", "AVIF", "HEIF", "JPEG2000", "TGA", "PCX", "GIF"]
)
def test_format_is_known_by_content(rgb, format, tmp_path):
    path = tmp_path / "фото 写真.JPG"
    path.write_bytes(encoded(Image.fromarray(rgb), format))
    assert_same_picture(read_photo(path), rgb, tolerance=8 if format == "GIF" else 3)


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize("format", ["JPEG", "PNG", "WEBP", "TIFF", "AVIF"])
def test_orientation_agrees_with_pillow(rgb, format, orientation):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation
    content = encoded(Image.fromarray(rgb), format, exif=exif)
    expected = np.asarray(ImageOps.exif_transpose(Image.open(io.BytesIO(content))))
    assert expected.shape[0] == (200 if orientation > 4 else 300)
    assert_same_picture(read_photo(content), expected, tolerance=0.5)
    assert_same_picture(read_photo(Image.open(io.BytesIO(content))), expected, tolerance=0.5)


def test_heic_is_turned_once(rgb):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    assert_same_picture(read_photo(encoded(Image.fromarray(np.rot90(rgb)), "HEIF", exif=exif.tobytes())), rgb)


@pytest.mark.parametrize("orientation", [3, 5, 6])
def test_deep_colour_tiff_is_turned_once(rgb, orientation):
    tifffile = pytest.importorskip("tifffile")
    stored = {3: rgb[::-1, ::-1], 5: rgb.transpose(1, 0, 2), 6: np.rot90(rgb)}[orientation]
    file = io.BytesIO()
    tifffile.imwrite(file, stored.astype(np.uint16) * 16, extratags=[(274, "H", 1, orientation, True)])
    assert_same_picture(read_photo(file.getvalue()), rgb, tolerance=0)


@pytest.mark.parametrize("format", ["JPEG", "PNG"])
def test_broken_exif_is_ignored(rgb, format):
    assert_same_picture(read_photo(encoded(Image.fromarray(rgb), format, exif=b"Exif\0\0nonsense")), rgb)


@pytest.mark.parametrize(
    ("mode", "format"),
    [
        *[(mode, "PNG") for mode in ("1", "L", "LA", "P", "RGBA")],
        *[(mode, "TIFF") for mode in ("CMYK", "YCbCr", "LAB")],
        *[(mode, "JPEG") for mode in ("L", "CMYK")],
        ("L", "PPM"),
    ],
)
def test_colour_modes(rgb, mode, format):
    image = Image.fromarray(rgb).convert(mode)
    assert_same_picture(read_photo(encoded(image, format)), np.asarray(image.convert("RGB")))


def test_transparency_is_laid_over_white(rgb):
    alpha = np.random.default_rng(1).integers(0, 256, rgb.shape[:2], dtype=np.uint8)
    image = Image.fromarray(np.dstack([rgb, alpha]))
    expected = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image).convert("RGB")
    assert_same_picture(read_photo(encoded(image, "PNG")), np.asarray(expected), tolerance=0.5)


@pytest.mark.parametrize(("step", "offset"), [(257, 0), (16, 0), (4, 0), (2, 30000)])
@pytest.mark.parametrize("suffix", [".png", ".tiff", ".pnm"])
@pytest.mark.parametrize("colour", [True, False])
def test_16_bits_are_rescaled_by_the_range_in_use(rgb, step, offset, suffix, colour):
    picture = rgb if colour else cv2.normalize(rgb[..., 0], None, 0, 255, cv2.NORM_MINMAX)
    deep = picture.astype(np.uint16) * step + offset
    content = cv2.imencode(suffix, deep[..., ::-1] if colour else deep)[1].tobytes()
    assert_same_picture(read_photo(content), picture, tolerance=0)


ARRAY_FORMS = {
    "float to 1": lambda rgb: rgb / 255,
    "float to 255": lambda rgb: rgb.astype(np.float32),
    "float about 0": lambda rgb: rgb / 127.5 - 1,
    "int64": lambda rgb: rgb.astype(np.int64),
    "big-endian": lambda rgb: (rgb.astype(np.uint16) * 257).astype(">u2"),
    "opaque RGBA": lambda rgb: np.dstack([rgb, np.full(rgb.shape[:2], 255, np.uint8)]),
    "padded with zeros": lambda rgb: np.dstack([rgb, np.zeros(rgb.shape[:2], np.uint8)]),
    "float RGBA": lambda rgb: np.dstack([rgb / 255, np.ones(rgb.shape[:2])]),
    "read-only": lambda rgb: np.broadcast_to(rgb, rgb.shape),
    "column-major": np.asfortranarray,
    "reversed view": lambda rgb: rgb[..., ::-1].copy()[..., ::-1],
}


@pytest.mark.parametrize("form", ARRAY_FORMS)
def test_arrays(rgb, form):
    assert_same_picture(read_photo(ARRAY_FORMS[form](rgb)), rgb, tolerance=0)


@pytest.mark.parametrize(
    ("photo", "cause"),
    [
        (np.zeros((3, 50, 50), np.uint8), r"shape \(3, 50, 50\)"),
        (np.zeros((0, 5, 3), np.uint8), r"shape \(0, 5, 3\)"),
        (np.full((5, 5), np.nan), "NaN"),
        (None, "not a photo"),
    ],
)
def test_bad_values_name_the_cause(photo, cause):
    with pytest.raises(PhotoError, match=cause):
        read_photo(photo)


@pytest.mark.parametrize("kept", [0.1, 0.5, 0.9])
@pytest.mark.parametrize("kind", ["JPEG", "progressive JPEG", "PNG", "WEBP", "TIFF", "BMP", "HEIF", "AVIF"])
def test_truncated_file_is_an_error(rgb, kind, kept, tmp_path):
    options = {"progressive": True} if "progressive" in kind else {}
    content = encoded(Image.fromarray(rgb), kind.split()[-1], **options)
    (tmp_path / "cut.jpg").write_bytes(content[: int(len(content) * kept)])
    with pytest.raises(PhotoError, match=r"cut\.jpg: .*truncated"):
        read_photo(tmp_path / "cut.jpg")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty"),
        (b"Dear diary\n" * 9, "not an image"),
        (b"%!PS-Adobe-3.0 EPSF-3.0\n", "not an image"),
        (None, "no such file"),
    ],
)
def test_unreadable_file_names_itself_and_the_cause(content, cause, tmp_path):
    if content is not None:
        (tmp_path / "bad.png").write_bytes(content)
    with pytest.raises(PhotoError, match=rf"bad\.png: .*{cause}"):
        read_photo(tmp_path / "bad.png")


def test_heic_without_the_extra_names_it(rgb, monkeypatch):
    content = encoded(Image.fromarray(rgb), "HEIF")
    monkeypatch.setitem(sys.modules, "pillow_heif", None)
    with pytest.raises(PhotoError, match=r"facegraph\[heic\]"):
        read_photo(content)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(("height", "cause"), [(10_001, "200 megapixels"), (10_000, "truncated")])
def test_limit_is_ours_and_is_checked_before_decoding(rgb, height, cause):
    """Only the header claims the size, so a file that passes the limit fails as truncated."""
    png = bytearray(encoded(Image.fromarray(rgb).convert("L"), "PNG"))
    png[16:24] = struct.pack(">II", 20_000, height)
    png[29:33] = struct.pack(">I", zlib.crc32(png[12:29]))
    pillow_limit = Image.MAX_IMAGE_PIXELS
    with pytest.raises(PhotoError, match=cause):
        read_photo(bytes(png[:200]))
    assert pillow_limit == Image.MAX_IMAGE_PIXELS


def test_named_bytes_keep_their_name_between_processes():
    with pytest.raises(PhotoError, match=r"^upload\.jpg: the file is empty"):
        read_photo(pickle.loads(pickle.dumps(NamedBytes.of(b"", "upload.jpg"))))


@pytest.mark.parametrize("progressive", [False, True])
def test_a_jpeg_needs_all_its_pixels_but_no_end_marker(rgb, progressive, capfd):
    content = encoded(Image.fromarray(rgb), "JPEG", progressive=progressive)
    assert np.array_equal(read_photo(content[:-2]), read_photo(content))
    with pytest.raises(PhotoError, match="truncated"):
        read_photo(content[:-40])
    assert capfd.readouterr().err == ""


def test_a_jpeg_with_stray_bytes_is_read_in_silence(rgb, capfd):
    content = encoded(Image.fromarray(rgb), "JPEG")
    strayed = content.replace(b"\xff\xda", b"\0\0\0\xff\xda", 1) + b"a video follows"
    assert_same_picture(read_photo(strayed), read_photo(content), tolerance=0.5)
    assert capfd.readouterr().err == ""
