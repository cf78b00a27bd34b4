"""The approximate index, on a gallery that is large only because the limit is lowered."""

import sqlite3
from dataclasses import replace

import numpy as np
import pytest

from facegraph.base.arrays import unit_length
from facegraph.gallery import Gallery, search
from facegraph.store import codebook, index, queries
from facegraph.store.crops import StoredFace
from facegraph.store.database import Database

CROWD = 3000
INDEX_ROWS = "SELECT block, id FROM search_index WHERE block NOT NULL ORDER BY block"


@pytest.fixture(scope="module", autouse=True)
def _low_limit():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(search, "EXACT_LIMIT", 1000)
        yield


@pytest.fixture(scope="module")
def crowd(builtin, photos):
    """Random templates under the conditions of a real one."""
    real = builtin.describe(builtin.find_faces(photos["Eileen"][0]))
    templates = real[[0] * CROWD]
    templates.parts["graph"][:] = unit_length(
        np.random.default_rng(0).standard_normal(templates.parts["graph"].shape)
    )
    return templates


@pytest.fixture(scope="module")
def large_bytes(enrolled_bytes, builtin, crowd, photos, tmp_path_factory):
    database = Database(tmp_path_factory.mktemp("large") / "people.db")
    database.path.write_bytes(enrolled_bytes)
    with database.writing() as connection:
        for number, template in enumerate(builtin.pack(crowd)):
            crop = StoredFace("", 1, None, builtin.identity, "{}", b"")
            queries.add_face(connection, f"Extra {number}", crop, template)
        index.complete(connection, builtin)
    database.close()
    return database.path.read_bytes()


@pytest.fixture
def large(large_bytes, tmp_path):
    (tmp_path / "large.db").write_bytes(large_bytes)
    with Gallery(tmp_path / "large.db") as gallery:
        yield gallery


def best(gallery, photo):
    return gallery.identify(photo, method="graph")[0].candidates[0]


def test_the_index_finds_what_an_exact_scan_finds(large, builtin, crowd):
    probes = crowd[::30].widened()
    noise = unit_length(np.random.default_rng(1).standard_normal(probes.parts["graph"].shape))
    probes.parts["graph"][:] = unit_length(probes.parts["graph"] + 2 * noise)
    approximate = index.ApproximateIndex(builtin)
    connection = sqlite3.connect(large.path)
    approximate.catch_up(connection)
    connection.close()
    exact_ids = builtin.score(probes, crowd).argmax(axis=1) + 4  # After the three real faces, from 1.
    assert all(
        face in approximate.nearest(query, 4)[0] for face, query in zip(exact_ids, probes, strict=True)
    )


def test_a_search_opens_the_index_and_scores_exactly(large, gallery, photos, large_bytes):
    found, expected = (best(each, photos["Grace"][2]) for each in (large, gallery))
    assert (found.person, found.score) == (expected.person, pytest.approx(expected.score))
    assert large.path.read_bytes() == large_bytes


def test_a_change_encodes_one_block_again_and_is_seen_elsewhere(large, photos, sql):
    assert best(large, photos["Grace"][2]).person == "Grace"
    before = sql(large.path, INDEX_ROWS)
    with Gallery(large.path) as other:
        other.enroll("Hopper", photos["Grace"][2])
    (match,) = large.identify(photos["Grace"][2], top=2, method="graph")
    assert {candidate.person for candidate in match.candidates} == {"Grace", "Hopper"}
    assert [block for block, row in sql(large.path, INDEX_ROWS) if (block, row) not in before] == [2]


def test_forgetting_erases_the_codes_too(large, photos, sql):
    assert best(large, photos["Grace"][2]).person == "Grace"
    ((codes,),) = sql(large.path, "SELECT data FROM search_index WHERE block = 0")
    assert codes[:64] in large.path.read_bytes()
    with Gallery(large.path) as other:
        other.forget("Grace")
    assert codes[:64] not in large.path.read_bytes()
    assert best(large, photos["Grace"][2]).person != "Grace"
    assert codes[:64] not in large.path.read_bytes()


@pytest.mark.parametrize(
    "loss",
    [
        "DELETE FROM search_index",
        "UPDATE search_index SET data = x'00' WHERE block = 0",
        "UPDATE search_index SET data = substr(data, 1, 5000) WHERE block = -1",
    ],
)
def test_a_lost_or_damaged_index_is_rebuilt(large, photos, sql, loss):
    sql(large.path, loss)
    assert best(large, photos["Grace"][2]).person == "Grace"
    assert dict(
        sql(large.path, "SELECT block, length(data) > 9999 FROM search_index WHERE block NOT NULL")
    ) == dict.fromkeys((-1, 0, 1, 2), True)


def test_an_index_from_another_faiss_is_rebuilt(large, photos, sql, monkeypatch):
    before = sql(large.path, INDEX_ROWS)
    monkeypatch.setattr(codebook, "_LAYOUT", "faiss 99.0")
    assert best(large, photos["Grace"][2]).person == "Grace"
    assert not set(before) & set(sql(large.path, INDEX_ROWS))


def test_an_index_follows_the_calibration(large, builtin, photos, sql):
    before = sql(large.path, INDEX_ROWS)
    with Gallery(
        large.path, model=replace(builtin, calibration=replace(builtin.calibration, margin=0.5))
    ) as other:
        assert best(other, photos["Grace"][2]).person == "Grace"
    assert not set(before) & set(sql(large.path, INDEX_ROWS))


def test_a_gallery_that_cannot_be_written_is_searched_without_its_index(large, photos, sql):
    sql(large.path, "DELETE FROM search_index")
    sql(
        large.path, "CREATE TRIGGER refuse BEFORE INSERT ON search_index BEGIN SELECT RAISE(ABORT, 'no'); END"
    )
    assert best(large, photos["Grace"][2]).person == "Grace"
    assert not sql(large.path, INDEX_ROWS)


@pytest.mark.parametrize("top", [150, 10 * CROWD])
def test_a_long_list_of_candidates_is_not_cut_short(large, photos, top):
    (match,) = large.identify(photos["Grace"][2], top=top, method="graph")
    assert len(match.candidates) == min(top, CROWD + 2)


@pytest.mark.parametrize("width", [128, 129, 512])
def test_a_fine_code_scores_within_its_stated_error(builtin, crowd, width):
    chance = np.random.default_rng(width)
    faces = crowd[:1024].widened()
    spreads = np.linspace(0.5, 1.5, width)
    faces.parts["graph"] = unit_length(chance.standard_normal((1024, width)) * spreads).astype(np.float32)
    faces.parts["offset"][:] = chance.random((1024, 1))
    book = codebook.Codebook.fit(builtin, faces, np.arange(1024))
    block = np.frombuffer(book.encode(builtin, faces, np.arange(1024), 1024), np.uint8)
    linear = book.linear_score(builtin)
    vector = linear.queries(faces[0])[0]

    query = book.query(vector)
    scores = book.fine_scores(query, block[1024 * book.coarse_bytes :].reshape(1024, book.fine_bytes))

    errors = (scores - (linear.faces(faces) - book.mean) @ vector)[1:]
    assert np.sqrt(np.mean(errors**2)) == pytest.approx(query.fine_error, rel=0.2)
