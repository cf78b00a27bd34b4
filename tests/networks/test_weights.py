import bz2
import dataclasses
import socket
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest

from facegraph.errors import ModelError
from facegraph.networks import weights
from facegraph.networks.embedder import named_embedder
from facegraph.networks.weights import DLIB, YUNET


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("FACEGRAPH_HOME", str(tmp_path / "home"))
    return tmp_path / "home"


def publish_at(monkeypatch, port):
    moved = [
        dataclasses.replace(weight, url=f"http://127.0.0.1:{port}/{weight.url.rsplit('/', 1)[1]}")
        for weight in weights.PULLS["dlib"]
    ]
    monkeypatch.setitem(weights.PULLS, "dlib", tuple(moved))


@pytest.fixture
def served(tmp_path, monkeypatch):
    """A folder that a loopback server publishes in place of the makers."""
    folder = tmp_path / "served"
    folder.mkdir()
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=folder)) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        publish_at(monkeypatch, server.server_port)
        yield folder
        server.shutdown()


def test_pull_downloads_unpacks_and_reports_progress(served, weights_dir, home):
    (served / YUNET.name).write_bytes((weights_dir / YUNET.name).read_bytes())
    packed = bz2.compress((weights_dir / DLIB.name).read_bytes(), 1)
    (served / f"{DLIB.name}.bz2").write_bytes(packed)
    steps = []
    assert not weights.is_pulled("dlib")

    assert weights.pull("dlib", progress=lambda *step: steps.append(step)) == home

    assert weights.is_pulled("dlib")
    assert (home / DLIB.name).read_bytes() == (weights_dir / DLIB.name).read_bytes()
    assert steps[0] == (YUNET.name, YUNET.size, YUNET.size)
    assert steps[-1] == (DLIB.name, len(packed), len(packed))


def test_pulling_again_repairs_only_what_is_damaged(served, weights_dir):
    weights.pull("dlib", weights_dir)
    files = (weights.DLIB.prepared(), weights.YUNET.prepared(), weights.home() / YUNET.name)
    intact = [file.read_bytes() for file in files]
    for file in files:
        file.write_bytes(b"damaged")
    (served / YUNET.name).write_bytes((weights_dir / YUNET.name).read_bytes())

    weights.pull("dlib")

    assert [file.read_bytes() for file in files] == intact


def test_weights_that_an_earlier_version_pulled_go_on_working(weights_dir, home):
    home.mkdir()
    for weight in (YUNET, DLIB):
        (home / weight.name).write_bytes((weights_dir / weight.name).read_bytes())
    assert named_embedder("dlib").run([np.zeros((150, 150, 3), np.uint8)]).shape == (1, 128)


@pytest.mark.parametrize("size", [0, 100, YUNET.size, 3 * YUNET.size])
def test_a_wrong_download_is_not_kept(served, home, size):
    (served / YUNET.name).write_bytes(bytes(size))
    with pytest.raises(ModelError, match="SHA-256"):
        weights.pull("dlib")
    assert not list(home.glob("*"))


def test_a_missing_download_names_the_status(served):
    with pytest.raises(ModelError, match="404"):
        weights.pull("dlib")


def test_being_offline_names_the_remedy(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with socket.socket() as not_listening:
        not_listening.bind(("127.0.0.1", 0))
        publish_at(monkeypatch, not_listening.getsockname()[1])
        with pytest.raises(ModelError, match="another machine"):
            weights.pull("dlib")


@pytest.mark.parametrize(
    "content", [b"not bz2", bz2.compress(bytes(1000))[:-9], bz2.compress(b"another file")]
)
def test_a_corrupt_archive_in_a_folder_leaves_the_model_unpulled(tmp_path, weights_dir, content):
    (tmp_path / YUNET.name).write_bytes((weights_dir / YUNET.name).read_bytes())
    (tmp_path / f"{DLIB.name}.bz2").write_bytes(content)
    with pytest.raises(ModelError, match="corrupt"):
        weights.pull("dlib", tmp_path)
    assert not weights.is_pulled("dlib")


def test_errors_say_what_to_do(tmp_path, home, weights_dir):
    with pytest.raises(ModelError, match=f"does not hold {YUNET.name}"):
        weights.pull("dlib", tmp_path)
    with pytest.raises(ModelError, match="Models to pull: pretrained"):
        weights.pull("builtin", tmp_path)
    with pytest.raises(ModelError, match="models pull dlib"):
        weights.DLIB.prepared()
    home.rmdir()
    home.write_text("a file where the folder should be")
    with pytest.raises(ModelError, match="Cannot pull"):
        weights.pull("dlib", weights_dir)
