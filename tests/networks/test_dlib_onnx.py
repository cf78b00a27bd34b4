import numpy as np
import pytest
from PIL import Image

from facegraph.base.runtime import Network
from facegraph.networks.dlib_onnx import prepare
from facegraph.networks.weights import DLIB


# dlib takes two faces for one person below a distance of 0.6.
@pytest.mark.parametrize(("exact", "largest_distance"), [(True, 1e-5), (False, 0.08)])
def test_the_converted_network_agrees_with_dlib(weights_dir, portraits, exact, largest_distance):
    dlib = pytest.importorskip("dlib")
    original = dlib.face_recognition_model_v1(str(weights_dir / DLIB.name))
    converted = Network(prepare((weights_dir / DLIB.name).read_bytes(), exact=exact))
    for path in portraits.values():
        pixels = np.array(Image.open(path).convert("RGB"))
        box = dlib.get_frontal_face_detector()(pixels)[0]
        chip = np.array(
            Image.fromarray(pixels)
            .crop((box.left(), box.top(), box.right(), box.bottom()))
            .resize((150, 150))
        )

        output = converted(chip.transpose(2, 0, 1).astype(np.float32, order="C"))

        assert np.linalg.norm(output - original.compute_face_descriptor(chip)) < largest_distance
