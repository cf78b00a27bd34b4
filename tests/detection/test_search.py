import cv2
import numpy as np
import pytest
import skimage.data
from PIL import Image

from facegraph.detection import Scout, YuNet, find_faces
from facegraph.detection.quality import flaw, poorness, shows_a_face
from facegraph.images import read_photo
from facegraph.networks.weights import YUNET


@pytest.fixture(params=["scout", "yunet"])
def detector(request):
    if request.param == "yunet":
        request.getfixturevalue("pretrained")
        return YuNet(YUNET.prepared())
    return Scout()


@pytest.fixture(scope="module")
def hopper(portraits):
    return read_photo(portraits["grace_hopper"])


@pytest.fixture(scope="module")
def head(hopper):
    """Her head with a margin, as a square whose middle half is the face."""
    x, y, width, _ = find_faces(hopper, Scout())[0].box
    return cv2.getRectSubPix(hopper, (2 * width, 2 * width), (x + width / 2, y + width / 2))


def centre(box):
    return np.array([box.x + box.width / 2, box.y + box.height / 2])


def likeness(a, b):
    return np.corrcoef(a.crop.ravel(), b.crop.ravel())[0, 1]


def test_each_portrait_has_one_good_frontal_face(portraits, detector):
    for path in portraits.values():
        (face,) = find_faces(read_photo(path), detector)
        assert abs(face.yaw) < 20
        assert flaw(face) is None
        assert poorness(face) < 0.3
        assert (face.landmarks is not None) == isinstance(detector, YuNet)


@pytest.mark.parametrize(("roll", "scale"), [(-20, 0.5), (12, 1.0), (0, 2.5)])
def test_the_crop_does_not_depend_on_roll_or_size(head, detector, roll, scale):
    side = round(len(head) * scale)
    warp = cv2.getRotationMatrix2D((len(head) / 2,) * 2, roll, scale)
    warp[:, 2] += (side - len(head)) / 2
    moved = cv2.warpAffine(head, warp, (side, side))
    assert likeness(find_faces(head, detector)[0], find_faces(moved, detector)[0]) > 0.9


@pytest.mark.parametrize("turns", [1, 2, 3])
def test_a_photo_on_its_side_gives_the_upright_face(hopper, detector, turns):
    (face,) = find_faces(np.rot90(hopper, turns).copy(), detector)
    assert likeness(face, find_faces(hopper, detector)[0]) > 0.8  # The framer stops within 4% of the size.


@pytest.mark.parametrize("turns", [1, 2, 3])
def test_a_print_scanned_on_its_side_gives_its_small_faces_too(head, detector, turns):
    photo = pasted((900, 1300), (head, 400, 100, 200), (head, 110, 700, 300), (head, 90, 1000, 500))
    marks = np.zeros(photo.shape[:2], bool)
    marks[[400, 355, 545], [300, 755, 1045]] = True
    places = np.argwhere(np.rot90(marks, turns))[:, ::-1]
    centres = np.array([centre(face.box) for face in find_faces(np.rot90(photo, turns).copy(), detector)])
    assert len(centres) == 3
    assert np.linalg.norm(centres[:, None] - places, axis=2).min(axis=0).max() < 30


def test_thirty_small_faces_are_each_found_once(head, detector):
    photo = np.full((1200, 1800, 3), 120, np.uint8)
    corners = [(150 + 260 * column, 100 + 210 * row) for row in range(5) for column in range(6)]
    for x, y in corners:
        photo[y : y + 80, x : x + 80] = cv2.resize(head, (80, 80), interpolation=cv2.INTER_AREA)
    centres = np.array([centre(face.box) for face in find_faces(photo, detector)])
    assert len(centres) == 30
    assert np.linalg.norm(centres[:, None] - np.add(corners, 40), axis=2).min(axis=0).max() < 8


def test_faces_come_largest_first(head, detector):
    photo = np.zeros((400, 700, 3), np.uint8)
    photo[:120, :120], photo[:, 300:] = (cv2.resize(head, (side, side)) for side in (120, 400))
    large, small = find_faces(photo, detector)
    assert large.box.x > 300 > small.box.x


@pytest.mark.parametrize("cropped", [False, True])
def test_a_tight_crop_is_framed_like_the_whole_photo(hopper, detector, cropped):
    (whole,) = find_faces(hopper, detector)
    x, y, width, height = whole.box
    (tight,) = find_faces(hopper[y : y + height, x + 10 : x + width - 10].copy(), detector, cropped=cropped)
    shift, agreement = cv2.phaseCorrelate(*(np.float32(face.crop[20:84, 18:82]) for face in (whole, tight)))
    assert np.hypot(*shift) < 4
    assert agreement > 0.3
    assert shows_a_face(tight)


@pytest.mark.parametrize("shape", [(1, 1), (3, 500), (500, 3), (19, 19), (300, 300)])
def test_noise_has_no_face_unless_it_is_said_to_be_one(detector, shape):
    noise = np.random.default_rng(0).integers(256, size=(*shape, 3), dtype=np.uint8)
    assert find_faces(noise, detector) == []
    (face,) = find_faces(noise, detector, cropped=True)
    assert not shows_a_face(face)


def test_pictures_of_things_have_no_face(detector):
    # None of these is among the networks' training pictures.
    for picture in (
        skimage.data.stereo_motorcycle()[0],
        skimage.data.hubble_deep_field(),
        skimage.data.cell(),
    ):
        assert find_faces(read_photo(picture), detector) == []
        assert not shows_a_face(find_faces(read_photo(picture), detector, cropped=True)[0])


def test_flaws_are_named(head):
    def flaw_of(photo):
        return flaw(find_faces(photo, Scout(), cropped=True)[0])

    assert "small" in flaw_of(cv2.resize(head, (20, 20), interpolation=cv2.INTER_AREA))
    assert "blurred" in flaw_of(cv2.GaussianBlur(head, (0, 0), len(head) / 40))
    assert "dark" in flaw_of(head // 25)


def test_profiles_are_found_and_their_turn_is_known(faces_dir, detector):
    views = {"left_profile": -90, "left_3quarter": -45, "front": 0, "right_3quarter": 45, "right_profile": 90}
    for view, yaw in views.items():
        for path in sorted((faces_dir / "london" / f"neutral_{view}").glob("*.jpg"))[1:12:2]:
            (face,) = find_faces(read_photo(path), detector)
            assert face.yaw == pytest.approx(yaw, abs=25)


@pytest.mark.parametrize("scale", [0.6, 0.8, 1.0, 1.2])
def test_two_portraits_side_by_side_are_two_faces(portraits, detector, scale):
    both = np.hstack([read_photo(path)[:500] for path in portraits.values()])
    assert len(find_faces(cv2.resize(both, None, fx=scale, fy=scale), detector)) == 2


def beside_a_subject(head, side):
    """A 500-pixel head in the middle of a photo, and one of `side` pixels to its left."""
    photo = np.full((700, 1500, 3), 120, np.uint8)
    photo[100:600, 500:1000] = cv2.resize(head, (500, 500))
    photo[100 : 100 + side, :side] = cv2.resize(head, (side, side), interpolation=cv2.INTER_AREA)
    return photo


@pytest.mark.parametrize("side", [360, 420, 490])
def test_a_search_for_the_subject_still_finds_its_rival(head, detector, side):
    assert len(find_faces(beside_a_subject(head, side), detector, subject_only=True)) == 2


def test_a_search_for_the_subject_skips_a_bystander_and_cuts_the_same_face(head):
    photo = np.full((700, 900, 3), 120, np.uint8)
    photo[:, 200:] = cv2.resize(head, (700, 700))
    photo[:150, :150] = cv2.resize(head, (150, 150), interpolation=cv2.INTER_AREA)
    subject, _ = find_faces(photo, Scout())
    (alone,) = find_faces(photo, Scout(), subject_only=True)
    assert np.array_equal(alone.portrait, subject.portrait)


def test_a_bystander_is_found(head, detector):
    assert len(find_faces(beside_a_subject(head, 160), detector)) == 2


def pasted(shape, *heads):
    """A grey photo with each (picture, side, x, y) on it."""
    photo = np.full((*shape, 3), 120, np.uint8)
    for picture, side, x, y in heads:
        photo[y : y + side, x : x + side] = cv2.resize(picture, (side, side), interpolation=cv2.INTER_AREA)
    return photo


def assert_faces_at(faces, *places):
    assert len(faces) == len(places)
    for place in places:
        assert any(np.hypot(*(centre(face.box) - place)) < face.box.height / 3 for face in faces)


@pytest.mark.parametrize("seed", range(3))
def test_a_face_of_a_hundredth_is_found_beside_a_large_one(head, detector, seed):
    x, y = np.random.default_rng(seed).integers([1400, 0], [2300, 1300])
    photo = pasted((1400, 2400), (head, 1300, 0, 0), (head, 48, x, y))
    assert_faces_at(find_faces(photo, detector), (650, 650), (x + 24, y + 24))


def test_a_panorama_is_searched_by_its_shorter_side_and_across_the_tiles(head, detector):
    lefts = range(1000, 1500, 61)
    photo = pasted((300, 7000), *((head, 56, left, 100) for left in lefts))
    assert_faces_at(find_faces(photo, detector), *((left + 28, 128) for left in lefts))


@pytest.mark.parametrize("roll", range(30, 360, 50))
def test_a_face_is_found_at_any_roll_beside_an_upright_one(head, detector, roll):
    rolled = np.asarray(Image.fromarray(head).rotate(roll, Image.Resampling.BILINEAR, fillcolor=(120,) * 3))
    faces = find_faces(pasted((500, 700), (head, 300, 20, 100), (rolled, 200, 420, 150)), detector)
    assert_faces_at(faces, (170, 250), (520, 250))
    assert likeness(*faces) > 0.8


@pytest.mark.parametrize("turns", range(4))
def test_a_face_that_the_edge_cuts_is_found(head, detector, turns):
    whole = np.rot90(pasted((600, 600), (head, 200, 200, 200)), turns)
    (face,) = find_faces(np.rot90(whole[:, 280:], -turns).copy(), detector)
    assert 0.55 < face.in_view < 0.85


@pytest.mark.parametrize("side", [150, 260, 420, 800])
def test_a_face_on_the_seams_of_the_tiles_is_found_once(head, detector, side):
    photo = pasted((1500, 2000), (head, side, 1070 - side // 2, 770 - side // 2))
    assert_faces_at(find_faces(photo, detector), (1070, 770))


def test_only_yunets_portraits_are_black_beyond_the_photo(head, detector):
    (face,) = find_faces(head[len(head) // 4 :], detector)
    assert (face.portrait[:8, 40:-40].max() == 0) == isinstance(detector, YuNet)


def test_the_people_of_ordinary_photos_are_found_and_nothing_else(photos_dir, detector):
    expected = {"people/craft-beer.jpg": 1}
    if isinstance(detector, YuNet):  # The judge alone is in two minds about the bearded profile.
        expected |= {"people/portrait.jpg": 2, "people/portrait-orientation-6.jpg": 2}
    expected |= {path.relative_to(photos_dir).as_posix(): 0 for path in photos_dir.glob("nobody/*.jpg")}
    assert {name: len(find_faces(read_photo(photos_dir / name), detector)) for name in expected} == expected


def test_dogs_are_not_people(photos_dir, detector):
    names = ("*_terrier-*", "*_spaniel-*", "*_retriever-*", "*hound-*")
    dogs = [path for name in names for path in photos_dir.glob(f"things/{name}")]
    assert len(dogs) > 30
    assert [path.name for path in dogs if find_faces(read_photo(path), detector)] == []


def test_a_profiles_box_holds_its_eye_and_nose(faces_dir, pretrained):
    for path in sorted(faces_dir.glob("london/*_profile/*.jpg"))[1::40]:
        (face,) = pretrained.analyse(path)
        assert (np.abs(face.landmarks - centre(face.box)) < face.box.width / 2).all()
