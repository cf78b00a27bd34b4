import cv2
import numpy as np
import onnx
import pytest
from onnx import numpy_helper

from facegraph.base.runtime import Network
from facegraph.networks import sface_graph
from facegraph.networks.alignment import arcface_chip
from facegraph.networks.sface_onnx import prepare


@pytest.fixture(scope="module")
def published(weights_dir):
    return (weights_dir / "face_recognition_sface_2021dec_int8bq.onnx").read_bytes()


@pytest.fixture(scope="module")
def prepared(published):
    return prepare(published)


@pytest.fixture(scope="module")
def faces(builtin, portraits):
    """The demo's faces as they are, dark, faded, blurred and harsh."""
    chips = np.array([arcface_chip(builtin.find_faces(path)[0]) for path in portraits.values()], np.float32)
    blurred = [cv2.GaussianBlur(chip, (0, 0), 2) for chip in chips]
    kinds = np.concatenate([chips, chips * 0.3, 80 + chips * 0.5, blurred, chips * 2 - 128])
    return kinds.clip(0, 255).round().transpose(0, 3, 1, 2).copy()


@pytest.fixture(scope="module")
def expected(published, faces):
    """What OpenCV makes of the makers' own graph."""
    model = onnx.load_from_string(published)
    del model.graph.input[1:]  # Its weights, which are not really inputs.
    network = cv2.dnn.readNetFromONNX(np.frombuffer(model.SerializeToString(), np.uint8))

    def run(face):
        network.setInput(face[None])
        return network.forward()[0].copy()

    return np.array([run(face) for face in faces])


def test_the_exact_network_agrees_with_opencv(published, faces, expected):
    np.testing.assert_allclose(Network(prepare(published, exact=True)).batch(faces), expected, atol=1e-3)


def test_the_integer_network_keeps_direction_and_length(prepared, faces, expected):
    vectors = Network(prepared).batch(faces)

    lengths, expected_lengths = np.linalg.norm([vectors, expected], axis=2)
    cosines = (vectors * expected).sum(axis=1) / lengths / expected_lengths
    assert cosines.min() > 0.99
    assert np.median(cosines) > 0.997
    np.testing.assert_allclose(lengths, expected_lengths, rtol=0.06)


def test_a_face_gets_the_same_vector_alone_and_in_company(prepared, faces):
    network = Network(prepared)

    np.testing.assert_array_equal(network.batch(faces[:5]), [network(face) for face in faces[:5]])


def test_no_sum_of_two_neighbouring_products_can_overflow_16_bits(prepared):
    arrays = map(numpy_helper.to_array, onnx.load_from_string(prepared).graph.initializer)
    weights = [array.astype(int) for array in arrays if array.dtype == np.int8 and array.ndim > 1]
    matrices = [array.T if array.ndim == 2 else array[..., 0, 0] for array in weights if array.shape[1] > 1]

    assert len(matrices) == 14
    for matrix in matrices:
        pairs = matrix.reshape(-1, 2)
        assert 255 * pairs.clip(min=0).sum(axis=1).max() < 2**15
        assert 255 * pairs.clip(max=0).sum(axis=1).min() >= -(2**15)


def test_the_form_for_an_older_onnxruntime_gives_the_same_vectors(published, prepared, faces, monkeypatch):
    monkeypatch.setattr(sface_graph, "compares_bytes", lambda: False)

    np.testing.assert_array_equal(Network(prepare(published)).batch(faces), Network(prepared).batch(faces))
