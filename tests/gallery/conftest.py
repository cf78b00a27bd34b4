import sqlite3
from contextlib import closing
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from facegraph.base.threads import single_threaded_libraries
from facegraph.gallery import Gallery


@pytest.fixture(autouse=True)
def _one_thread():
    with single_threaded_libraries():
        yield


@pytest.fixture(scope="session")
def photos(builtin, portraits, tmp_path_factory):
    """Three small files of each portrait, each a little darker than the last."""
    folder = tmp_path_factory.mktemp("photos")
    made = {}
    for name, source in (("Grace", "grace_hopper"), ("Eileen", "eileen_collins")):
        portrait = builtin.find_faces(portraits[source])[0].portrait
        made[name] = [folder / f"{source}-{number}.png" for number in range(3)]
        for number, path in enumerate(made[name]):
            Image.fromarray((portrait * (1 - number / 10)).astype(np.uint8)).save(path)
    return made


@pytest.fixture(scope="session")
def other_model(builtin, tmp_path_factory):
    """The path of a model as good as builtin, whose templates are mostly the opposites of builtin's."""
    path = tmp_path_factory.mktemp("model") / "other.npz"
    descriptor = builtin.experts.graph.descriptor
    negated = replace(descriptor.of_codes, matrix=-descriptor.of_codes.matrix)
    opposite = replace(builtin.experts.graph, descriptor=replace(descriptor, of_codes=negated))
    replace(builtin, experts=replace(builtin.experts, graph=opposite)).save(path)
    return path


@pytest.fixture(scope="session")
def enrolled_bytes(photos, tmp_path_factory):
    path = tmp_path_factory.mktemp("gallery") / "people.db"
    with Gallery(path, model="builtin") as gallery:
        gallery.enroll("Grace", photos["Grace"][:2])
        gallery.enroll("Eileen", photos["Eileen"][0])
    return path.read_bytes()


@pytest.fixture
def gallery(enrolled_bytes, tmp_path):
    """Grace's first two photos and Eileen's first, alone in their folder."""
    path = tmp_path / "gallery" / "people.db"
    path.parent.mkdir()
    path.write_bytes(enrolled_bytes)
    with Gallery(path) as opened:
        yield opened


@pytest.fixture(scope="session")
def sql():
    """Run a statement on a gallery as another program would."""

    def run(path, statement, *values):
        with closing(sqlite3.connect(path)) as connection, connection:
            return connection.execute(statement, values).fetchall()

    return run
