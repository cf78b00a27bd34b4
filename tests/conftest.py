import os
from pathlib import Path

import pytest

import facegraph
from facegraph.networks import weights

ROOT = Path(__file__).parents[1]

# Tests run a process a core, and BLAS threads on top of that would only spin.
os.environ.setdefault("OMP_NUM_THREADS", "1")


def _folder_or_skip(folder, reason):
    if folder and Path(folder).is_dir():
        return Path(folder)
    if os.environ.get("FACEGRAPH_TEST_STRICT"):
        pytest.fail(reason)
    pytest.skip(reason)


@pytest.fixture(scope="session", autouse=True)
def _empty_home(tmp_path_factory):
    """No test sees the weights that the user has pulled."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("FACEGRAPH_HOME", str(tmp_path_factory.mktemp("home")))
        yield


@pytest.fixture(scope="session")
def faces_dir():
    folder = os.environ.get("FACEGRAPH_TEST_FACES", ROOT.parent / "shared" / "faces")
    return _folder_or_skip(folder, "needs the face sets: set FACEGRAPH_TEST_FACES to their folder")


@pytest.fixture(scope="session")
def photos_dir():
    folder = os.environ.get("FACEGRAPH_TEST_PHOTOS", ROOT.parent / "shared" / "photos")
    return _folder_or_skip(folder, "needs the ordinary photos: set FACEGRAPH_TEST_PHOTOS to their folder")


@pytest.fixture(scope="session")
def weights_dir():
    folder = os.environ.get("FACEGRAPH_TEST_WEIGHTS")
    return _folder_or_skip(folder, "needs the pulled weights: set FACEGRAPH_TEST_WEIGHTS to their folder")


@pytest.fixture(scope="session")
def portraits():
    folder = Path(facegraph.__file__).parent / "data" / "portraits"
    return {path.stem: path for path in sorted(folder.glob("*.jpg"))}


@pytest.fixture(scope="session")
def builtin():
    return facegraph.load_model("builtin")


@pytest.fixture(scope="session")
def pulled_home(weights_dir, tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("FACEGRAPH_HOME", str(tmp_path_factory.mktemp("pulled")))
        weights.pull("dlib", weights_dir)
        return weights.pull("pretrained", weights_dir)


@pytest.fixture
def pretrained(pulled_home, monkeypatch):
    """The pretrained model, which is also the default for as long as the test runs."""
    monkeypatch.setenv("FACEGRAPH_HOME", str(pulled_home))
    return facegraph.load_model("pretrained")
