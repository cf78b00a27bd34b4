import os
import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper, numpy_helper
from skimage.transform import SimilarityTransform

import facegraph
from facegraph.detection.face import Box, Face
from facegraph.errors import ModelError
from facegraph.evaluation.datasets import by_person, load_london
from facegraph.networks import embedder as embedders
from facegraph.networks.alignment import arcface_chip, dlib_chip, similarity_transform
from facegraph.networks.embedder import (
    as_embedder,
    fit_embedder,
    named_embedder,
    onnx_embedder,
    supply_embedder,
)
from facegraph.recognition import model_file

LANDMARKS = np.array([[61, 68], [98, 66], [82, 88], [64, 103], [95, 102]], np.float32)


def random_face(seed=0, yaw=0.0):
    blocks = np.random.default_rng(seed).integers(256, size=(10, 10, 3), dtype=np.uint8)
    return Face(Box(0, 0, 100, 100), blocks.repeat(16, axis=0).repeat(16, axis=1), yaw, LANDMARKS)


def write_network(path, side=112, **saving):
    """A network whose outputs are the mean of each colour times 1, 2 and 3."""
    nodes = [
        helper.make_node("GlobalAveragePool", ["x"], ["means"]),
        helper.make_node("Mul", ["means", "w"], ["y"]),
    ]
    graph = helper.make_graph(
        nodes,
        "means",
        [helper.make_tensor_value_info("x", TensorProto.FLOAT, ["n", 3, side, side])],
        [helper.make_tensor_value_info("y", TensorProto.FLOAT, None)],
        [numpy_helper.from_array(np.float32([1, 2, 3]).reshape(3, 1, 1), "w")],
    )
    onnx.save(
        helper.make_model(graph, opset_imports=[helper.make_opsetid("", 13)], ir_version=7), path, **saving
    )
    return path


@pytest.mark.parametrize("seed", range(3))
def test_the_similarity_transform_equals_scikit_images(seed):
    points, targets = np.random.default_rng(seed).normal(50, 20, size=(2, 5, 2))
    expected = SimilarityTransform.from_estimate(points, targets).params[:2]
    np.testing.assert_allclose(similarity_transform(points, targets), expected, atol=1e-9)


@pytest.mark.parametrize("yaw", [30, 60, 90])
@pytest.mark.parametrize("landmarks", [LANDMARKS, None])
def test_left_and_right_profiles_are_cut_alike(yaw, landmarks):
    face = replace(random_face(yaw=yaw), portrait_landmarks=landmarks)
    mirrored_points = None if landmarks is None else landmarks[[1, 0, 2, 4, 3]] * (-1, 1) + (159, 0)
    mirrored = Face(face.box, face.portrait[:, ::-1].copy(), -yaw, mirrored_points)
    assert np.abs(dlib_chip(face).astype(int) - dlib_chip(mirrored)[:, ::-1]).mean() < 0.5


@pytest.mark.parametrize("bgr", [False, True])
def test_a_users_network_gets_its_own_scaling(tmp_path, bgr):
    embedder = onnx_embedder(write_network(tmp_path / "net.onnx"), mean=100, scale=50, bgr=bgr)
    chip = arcface_chip(random_face())
    expected = (chip.mean(axis=(0, 1))[:: -1 if bgr else 1] - 100) / 50 * [1, 2, 3]
    np.testing.assert_allclose(embedder.run([chip])[0], expected, atol=1e-3)
    np.testing.assert_allclose(
        embedder.embed([random_face()])[0], expected / np.linalg.norm(expected), atol=1e-3
    )
    assert embedder.embed([]).shape == (0, 3)


def write_flattener(path, shape, *, kind=TensorProto.FLOAT, steps=()):
    """A network that returns its input after some arithmetic. It lists its weights as inputs, as MXNet's do."""
    nodes, weights = [helper.make_node("Cast", ["x"], ["0"], to=TensorProto.FLOAT)], []
    for number, (operator, value) in enumerate(steps):
        weights.append(numpy_helper.from_array(np.float32([value]), f"w{number}"))
        nodes.append(helper.make_node(operator, [f"{number}", f"w{number}"], [f"{number + 1}"]))
    nodes.append(helper.make_node("Flatten", [f"{len(steps)}"], ["y"]))
    inputs = [
        helper.make_tensor_value_info(name, TensorProto.FLOAT, [1])
        for name in ("gone", *(w.name for w in weights))
    ]
    inputs.append(helper.make_tensor_value_info("x", kind, shape))
    graph = helper.make_graph(
        nodes, "flat", inputs, [helper.make_tensor_value_info("y", TensorProto.FLOAT, None)], weights
    )
    onnx.save(helper.make_model(graph, opset_imports=[helper.make_opsetid("", 9)], ir_version=3), path)
    return path


@pytest.mark.parametrize(
    ("shape", "how", "expected"),
    [
        ([1, 112, 112, 3], {}, lambda chip: chip / 127.5 - 1),
        (["n", 3, "h", "w"], {}, lambda chip: chip.transpose(2, 0, 1) / 127.5 - 1),
        ([1, 112, 96, 3], {}, lambda chip: chip[:, 8:-8] / 127.5 - 1),
        ([1, 56, 56, 3], {}, lambda chip: chip.reshape(56, 2, 56, 2, 3).mean((1, 3)) / 127.5 - 1),
        ([1, 1, 112, 112], {}, lambda chip: chip @ [0.299, 0.587, 0.114] / 127.5 - 1),
        ([1, 112, 112, 3], {"kind": TensorProto.UINT8}, lambda chip: chip),
        ([1, 112, 112, 3], {"kind": TensorProto.FLOAT16}, lambda chip: chip / 127.5 - 1),
        ([1, 112, 112, 3], {"steps": [("Sub", 127.5), ("Mul", 1 / 128)]}, lambda chip: (chip - 127.5) / 128),
        ([1, 112, 112, 3], {"steps": [("Div", 255)]}, lambda chip: chip / 255),
        ([1, 112, 112, 3], {"steps": [("Sub", 0.5), ("Div", 0.25)]}, lambda chip: chip / 255 * 4 - 2),
    ],
)
def test_a_file_says_how_it_wants_its_face(tmp_path, shape, how, expected):
    embedder = as_embedder(write_flattener(tmp_path / "net.onnx", shape, **how))
    chip = arcface_chip(random_face())
    np.testing.assert_allclose(embedder.outputs([random_face()])[0], expected(chip).ravel(), atol=0.01)


@pytest.mark.usefixtures("pretrained")
def test_sfaces_published_file_gives_the_named_networks_vectors(weights_dir, portraits, pretrained):
    faces = pretrained.find_faces(portraits["grace_hopper"])
    by_file, by_name = as_embedder(next(weights_dir.glob("*sface*"))), as_embedder("sface")
    assert by_file.embed(faces)[0] @ by_name.embed(faces)[0] > 0.98


def colour_means(chip):
    return chip.mean(axis=(0, 1))


def test_a_function_is_asked_for_again_after_saving(tmp_path, monkeypatch):
    embedder = as_embedder(colour_means)
    expected = colour_means(arcface_chip(random_face()))
    model_file.save(embedder, tmp_path / "model.npz")
    monkeypatch.setattr(embedders._supplied, "_functions", [])
    np.testing.assert_allclose(
        pickle.loads(pickle.dumps(embedder)).outputs([random_face()])[0], expected, 1e-6
    )
    loaded = model_file.load(tmp_path / "model.npz")
    supply_embedder(lambda chip: chip.std(axis=(0, 1)))
    with pytest.raises(ModelError, match="colour_means"):
        loaded.outputs([random_face()])
    supply_embedder(colour_means)
    np.testing.assert_allclose(loaded.outputs([random_face()])[0], expected, 1e-6)
    with pytest.raises(ModelError, match="finite numbers"):
        as_embedder(lambda _: [np.nan, 1])


def test_a_stored_embedder_outlives_its_files(tmp_path):
    path = write_network(
        tmp_path / "net.onnx", save_as_external_data=True, location="weights", size_threshold=0
    )
    embedder = onnx_embedder(path)
    expected = embedder.embed([random_face()])
    model_file.save(embedder, tmp_path / "model.npz")
    path.unlink()
    (tmp_path / "weights").unlink()
    for copy in (model_file.load(tmp_path / "model.npz"), pickle.loads(pickle.dumps(embedder))):
        np.testing.assert_array_equal(copy.embed([random_face()]), expected)


def test_unfit_networks_are_refused_at_once(tmp_path):
    (tmp_path / "text.onnx").write_text("no network")
    for path in (
        tmp_path / "absent.onnx",
        tmp_path / "text.onnx",
        write_network(tmp_path / "tiny.onnx", side=2),
    ):
        with pytest.raises(ModelError, match=f"{path.name} is not an ONNX network"):
            onnx_embedder(path)
    with pytest.raises(ModelError, match="scale above 0"):
        onnx_embedder(write_network(tmp_path / "net.onnx"), scale=0)


def test_missing_or_damaged_weights_name_the_remedy(tmp_path, monkeypatch):
    monkeypatch.setenv("FACEGRAPH_HOME", str(tmp_path))
    with pytest.raises(ModelError, match="models pull"):
        named_embedder("dlib")
    (tmp_path / "dlib_face_recognition_resnet_model_v1.onnx").write_text("damaged")
    with pytest.raises(ModelError, match="models pull"):
        named_embedder("dlib").embed([random_face()])


def test_telemetry_is_off_before_onnxruntime_is_imported(tmp_path):
    script = """
import os, sys
from facegraph.networks.embedder import onnx_embedder
def spy(event, arguments):
    if event == "import" and arguments[0] == "onnxruntime":
        print(os.environ.get("ORT_DISABLE_TELEMETRY"))
sys.addaudithook(spy)
onnx_embedder(sys.argv[1])
"""
    command = [sys.executable, "-c", script, write_network(tmp_path / "net.onnx")]
    environment = {name: value for name, value in os.environ.items() if name != "ORT_DISABLE_TELEMETRY"}
    assert subprocess.check_output(command, env=environment, text=True).split() == ["1"]


@pytest.mark.usefixtures("pretrained")
def test_an_embedding_does_not_depend_on_its_batch_or_thread():
    embedder, faces = named_embedder("dlib"), [random_face(seed, yaw=20.0 * seed) for seed in range(4)]
    together = embedder.embed(faces)
    with ThreadPoolExecutor(4) as pool:
        apart = np.vstack(list(pool.map(lambda face: embedder.embed([face]), faces)))
    np.testing.assert_array_equal(together, apart)
    assert (together.dtype, together.shape) == (np.float32, (4, embedder.dimension))
    np.testing.assert_allclose(np.linalg.norm(together, axis=1), 1, atol=1e-6)


def test_fitting_brings_other_peoples_profiles_nearer_to_their_fronts(pretrained, faces_dir):
    photos = [photo for photo in load_london(faces_dir / "london") if photo.path.stem[-2:] in ("01", "03")][
        :60
    ]
    faces = [pretrained.find_faces(photo.path)[0] for photo in photos]
    fitted = fit_embedder(named_embedder("dlib"), faces[:40], np.arange(40) // 2)

    def likeness(embedder):
        return np.sum(embedder.embed(faces[40::2]) * embedder.embed(faces[41::2]), axis=1).mean()

    assert likeness(fitted) > likeness(replace(fitted, profile_shift=np.zeros(128))) + 0.005


@pytest.mark.usefixtures("pretrained")
def test_a_model_trained_with_a_users_network_verifies_once_that_file_is_gone(tmp_path, faces_dir):
    london = list(by_person(load_london(faces_dir / "london")).items())[:10]
    people = {person: [photo.path for photo in photos[2:4]] for person, photos in london}
    model = facegraph.train(people, embedder=onnx_embedder(write_network(tmp_path / "net.onnx")))
    model.save(tmp_path / "model.npz")
    (tmp_path / "net.onnx").unlink()

    loaded = facegraph.load_model(tmp_path / "model.npz")

    assert loaded.experts.network.name == "net.onnx"
    assert facegraph.verify(*people["001"], model=loaded) == facegraph.verify(*people["001"], model=model)
