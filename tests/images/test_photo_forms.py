"""From the file to the name: the same person, in the same place, whatever form the photo has."""

import json
import subprocess
import sys

import cv2
import numpy as np
import pytest
from PIL import ExifTags, Image, ImageOps

import facegraph
from facegraph.images import read_photo

GRACE, EILEEN = "Grace", "Eileen"
GRACE_NOSE = np.array([268, 222])

# Every model reads files alike, but each has a detector of its own.
each_detector = pytest.mark.parametrize("gallery", ["builtin", "pretrained"], indirect=True)


@pytest.fixture
def gallery(request, portraits, tmp_path):
    model = request.getfixturevalue(getattr(request, "param", "builtin"))
    with facegraph.Gallery(tmp_path / "people.db", model=model) as gallery:
        gallery.enroll(GRACE, portraits["grace_hopper"])
        gallery.enroll(EILEEN, portraits["eileen_collins"])
        yield gallery


@pytest.fixture(scope="module")
def grace(portraits):
    return read_photo(portraits["grace_hopper"])


def assert_grace_at(matches, nose=GRACE_NOSE):
    assert [match.person for match in matches] == [GRACE]
    x, y, width, height = matches[0].box
    assert np.hypot(x + width / 2 - nose[0], y + height / 2 - nose[1]) < width / 4


@pytest.mark.parametrize(
    ("mode", "format"),
    [
        *[("RGB", format) for format in ("PNG", "WEBP", "TIFF", "BMP", "AVIF")],
        *[("L", "PPM"), ("P", "GIF"), ("RGBA", "PNG"), ("LA", "PNG"), ("CMYK", "JPEG")],
    ],
)
def test_modes_and_formats(gallery, grace, mode, format, tmp_path):
    path = tmp_path / "Грейс ホッパー.JPG"
    Image.fromarray(grace).convert(mode).save(path, format)
    assert_grace_at(gallery.identify(path))


def test_heic(gallery, grace, tmp_path):
    pytest.importorskip("pillow_heif").from_pillow(Image.fromarray(grace)).save(tmp_path / "IMG_0001.HEIC")
    assert_grace_at(gallery.identify(tmp_path / "IMG_0001.HEIC"))


def test_12_bits_in_a_16_bit_file(gallery, grace):
    assert_grace_at(
        gallery.identify(cv2.imencode(".png", grace[..., ::-1].astype(np.uint16) * 16)[1].tobytes())
    )


def test_arrays(gallery, grace):
    for array in (
        grace[..., 1],
        np.dstack([grace / 255, np.ones(grace.shape[:2])]),
        np.broadcast_to(grace, grace.shape),
    ):
        assert_grace_at(gallery.identify(array))


@pytest.mark.parametrize("orientation", range(2, 9))
def test_exif_orientation(gallery, grace, orientation, tmp_path):
    inverse = Image.fromarray(grace)
    inverse.getexif()[ExifTags.Base.Orientation] = {6: 8, 8: 6}.get(orientation, orientation)
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation
    ImageOps.exif_transpose(inverse).save(tmp_path / "turned.jpg", exif=exif)
    assert_grace_at(gallery.identify(tmp_path / "turned.jpg"))


@pytest.mark.parametrize("quarter_turns", [1, 2, 3])
@each_detector
def test_sideways_without_exif(gallery, grace, quarter_turns):
    mark = np.zeros(grace.shape[:2], bool)
    mark[*GRACE_NOSE[::-1]] = True
    nose = np.argwhere(np.rot90(mark, quarter_turns))[0][::-1]
    assert_grace_at(gallery.identify(np.rot90(grace, quarter_turns)), nose)


@pytest.mark.parametrize("cropped", [False, True])
@each_detector
def test_tight_crop(gallery, grace, cropped):
    assert_grace_at(gallery.identify(grace[110:340, 165:365], cropped=cropped), GRACE_NOSE - (165, 110))


@each_detector
def test_group_photo_with_30_small_faces(gallery, grace, portraits):
    """Faces of about 50 pixels, in a photo of 1,800 x 1,200."""
    heads = {GRACE: grace[10:430, 52:472], EILEEN: read_photo(portraits["eileen_collins"])[0:240, 104:344]}
    photo = np.full((1200, 1800, 3), 160, np.uint8)
    expected = {(row, column): (GRACE, EILEEN)[(row + column) % 2] for row in range(5) for column in range(6)}
    for (row, column), name in expected.items():
        top, left = row * 240 + 60, column * 300 + 90
        photo[top : top + 120, left : left + 120] = cv2.resize(
            heads[name], (120, 120), interpolation=cv2.INTER_AREA
        )
    matches = gallery.identify(photo)
    assert len(matches) == 30
    assert {(match.box.y // 240, match.box.x // 300): match.person for match in matches} == expected


@pytest.mark.skipif(sys.platform != "linux", reason="reads the peak from /proc")
def test_50_megapixels_in_under_1_gib(gallery, grace, tmp_path):
    photo = np.full((8660, 5774, 3), 128, np.uint8)
    photo[3000:4800, 2000:3536] = cv2.resize(grace, None, fx=3, fy=3)
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    Image.fromarray(cv2.rotate(photo, cv2.ROTATE_90_COUNTERCLOCKWISE)).save(tmp_path / "huge.jpg", exif=exif)
    script = (
        "import atexit, pathlib, facegraph.cli\n"
        "status = pathlib.Path('/proc/self/status')\n"
        "atexit.register(lambda: print(status.read_text().split('VmHWM:')[1].split()[0]))\n"
        "facegraph.cli.main()"
    )
    command = [sys.executable, "-c", script, "identify", gallery.path, tmp_path / "huge.jpg", "--json"]
    ended = subprocess.run(command, capture_output=True, text=True)
    assert ended.returncode == 0, ended.stderr
    record, peak_kib = map(json.loads, ended.stdout.splitlines())
    (face,) = record["faces"]
    x, y, width, height = face["box"]
    assert face["person"] == GRACE
    assert np.hypot(*(GRACE_NOSE * 3 + (2000, 3000) - (x + width / 2, y + height / 2))) < width / 4
    assert peak_kib < 2**20
