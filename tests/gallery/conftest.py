import shutil
import sqlite3
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from facegraph.base.threads import single_threaded_libraries
from facegraph.gallery import Gallery

ALBUM = {
    "both": ("Grace", "Eileen"),
    "eileen-1": ("Eileen",),
    "eileen-2": ("Eileen",),
    "grace-1": ("Grace",),
    "grace-2": ("Grace",),
}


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
def paste(photos):
    """Write a photo of some people side by side. Each `shade` gives another picture of the same faces."""

    def write(path, *names, shade=0, **saving):
        pixels = np.full((200, 180 * len(names) + 60, 3), 90, np.uint8)
        for place, name in enumerate(names):
            pixels[20:180, 180 * place + 20 : 180 * place + 180] = Image.open(photos[name][0])
        path.parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray((pixels * (1 - shade / 25)).astype(np.uint8)).save(path, **{"quality": 95, **saving})
        return path

    return write


@pytest.fixture(scope="session")
def scanned_once(paste, tmp_path_factory):
    folder = tmp_path_factory.mktemp("library")
    for shade, (stem, names) in enumerate(ALBUM.items()):
        paste(folder / "album" / f"{stem}.jpg", *names, shade=shade)
    with Gallery(folder / "library.db", model="builtin") as gallery, single_threaded_libraries():
        assert [file.faces for file in gallery.scan(folder / "album")] == [2, 1, 1, 1, 1]
    return folder


@pytest.fixture
def album(scanned_once, tmp_path):
    """both.jpg, eileen-1.jpg, eileen-2.jpg, grace-1.jpg and grace-2.jpg."""
    return shutil.copytree(scanned_once / "album", tmp_path / "album")


@pytest.fixture
def library(scanned_once, album, tmp_path, sql):
    """A gallery that has scanned `album`, and in which nobody has a name yet."""
    path = shutil.copy(scanned_once / "library.db", tmp_path / "library.db")
    for table in ("files", "photos", "folders"):
        moved = f"UPDATE {table} SET path = CAST(replace(CAST(path AS TEXT), ?, ?) AS BLOB)"
        sql(path, moved, str(scanned_once), str(tmp_path))
    with Gallery(path) as opened:
        yield opened


@pytest.fixture
def face_in(library):
    """The id of a photo's face, counted from the left."""

    def find(stem, place=0, gallery=library):
        (photo,) = (photo for photo in gallery.find() if Path(photo.path).stem == stem)
        return sorted(gallery.photo(photo.id).faces, key=lambda face: face.box.x)[place].id

    return find


@pytest.fixture
def states(library):
    """Each photo of a person, by its stem, with the state of their face in it."""

    def find(name, gallery=library):
        return {Path(photo.path).stem: photo.faces[0].state for photo in gallery.find(name, suggested=True)}

    return find


@pytest.fixture(scope="session")
def sql():
    """Run a statement on a gallery as another program would."""

    def run(path, statement, *values):
        with closing(sqlite3.connect(path)) as connection, connection:
            return connection.execute(statement, values).fetchall()

    return run
