import cv2
import numpy as np
import pytest

from facegraph.detection import YuNet
from facegraph.errors import ModelError
from facegraph.images import read_photo
from facegraph.networks.weights import YUNET


@pytest.mark.usefixtures("pretrained")
@pytest.mark.parametrize("size", [(97, 50), (128, 64), (333, 170), (700, 340)])
def test_detections_equal_opencvs(weights_dir, portraits, size):
    both = np.hstack([read_photo(path)[:500] for path in portraits.values()])
    photo = cv2.resize(both, size, interpolation=cv2.INTER_AREA)
    expected = cv2.FaceDetectorYN.create(weights_dir / YUNET.name, "", size, 0.3).detect(photo[..., ::-1])[1]

    assert len(expected) >= 1
    np.testing.assert_allclose(YuNet(YUNET.prepared()).detect(photo), expected, atol=0.01)


def test_damaged_weights_name_the_remedy(tmp_path):
    (tmp_path / "yunet.onnx").write_bytes(b"damaged")
    with pytest.raises(ModelError, match="models pull pretrained"):
        YuNet(tmp_path / "yunet.onnx").detect(np.zeros((32, 32, 3), np.uint8))
