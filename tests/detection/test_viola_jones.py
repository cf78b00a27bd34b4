import shutil
from pathlib import Path

import cv2
import pytest

from facegraph.detection import Scout, ViolaJones, find_faces, viola_jones
from facegraph.detection.canvas import Canvas, to_grey
from facegraph.errors import ModelError
from facegraph.images import read_photo

CASCADES = Path(cv2.__file__).with_name("data")
FRONTAL = "haarcascade_frontalface_alt2.xml"
needs_cascades = pytest.mark.skipif(not (CASCADES / FRONTAL).is_file(), reason="this OpenCV has no cascades")


@pytest.fixture
def hopper(portraits, monkeypatch):
    monkeypatch.setattr(viola_jones, "_per_thread", type(viola_jones._per_thread)())
    return read_photo(portraits["grace_hopper"])


@needs_cascades
def test_the_cascades_box_the_face_that_opencv_does_wherever_they_lie(hopper, tmp_path, monkeypatch):
    boxes = cv2.CascadeClassifier(str(CASCADES / FRONTAL)).detectMultiScale(
        to_grey(hopper), minSize=(100, 100)
    )
    ((x, y, side, _),) = boxes
    shutil.copytree(CASCADES, tmp_path / "Zoë 写真" / "data")
    monkeypatch.setattr(cv2, "__file__", str(tmp_path / "Zoë 写真" / "__init__.py"))
    frame, _ = viola_jones.cascade_frames(Canvas(hopper), 100)[0]
    assert abs(frame.centre - complex(x + side / 2, y + side / 2)) < side / 8


@needs_cascades
def test_a_small_face_is_framed_as_the_scout_frames_it(hopper):
    photo = cv2.copyMakeBorder(
        cv2.resize(hopper, None, fx=0.2, fy=0.2), 150, 150, 150, 150, cv2.BORDER_CONSTANT
    )
    (face,), (expected,) = (find_faces(photo, detector) for detector in (ViolaJones(), Scout()))
    assert face.box == pytest.approx(expected.box, abs=3)


def test_without_cascades_the_scout_works_and_viola_jones_names_the_remedy(hopper, monkeypatch):
    monkeypatch.delattr(cv2, "CascadeClassifier", raising=False)
    assert len(find_faces(hopper, Scout())) == 1
    with pytest.raises(ModelError, match="pip uninstall opencv-python"):
        find_faces(hopper, ViolaJones())
