"""A gallery and its model: moved, changed, replaced."""

import shlex
import shutil
from dataclasses import replace

import pytest

import facegraph
from facegraph.cli.remedies import message
from facegraph.errors import GalleryError
from facegraph.gallery import Gallery, reindexing

TEMPLATES = "SELECT template FROM templates WHERE template NOT NULL"


def test_another_model_is_refused_with_the_command_to_run(gallery, photos, other_model, enrolled_bytes):
    with Gallery(gallery.path, model=other_model) as mismatched:
        for attempt in (mismatched.identify, lambda photo: mismatched.enroll("Grace", photo)):
            with pytest.raises(GalleryError) as raised:
                attempt(photos["Grace"][2])
            command = shlex.split(message(raised.value).split("run: ")[1])
            assert command == ["facegraph", "reindex", str(gallery.path), "--model", str(other_model)]
    assert gallery.path.read_bytes() == enrolled_bytes


def test_a_reindexed_gallery_answers_as_one_enrolled_afresh(gallery, photos, other_model, tmp_path):
    assert gallery.reindex(other_model) == 3
    with Gallery(tmp_path / "fresh.db", model=other_model) as fresh, Gallery(gallery.path) as reopened:
        fresh.enroll("Grace", photos["Grace"][:2])
        fresh.enroll("Eileen", photos["Eileen"][0])
        assert reopened.model.name == str(other_model)
        (moved,), (expected,) = (each.identify(photos["Grace"][2]) for each in (reopened, fresh))
    assert moved.person == "Grace"
    assert moved.candidates[0].score == pytest.approx(expected.candidates[0].score, abs=0.05)


def test_a_gallery_moves_to_the_pretrained_model_and_back(gallery, photos, pretrained, sql):
    before = sql(gallery.path, TEMPLATES)
    gallery.reindex("pretrained")
    assert gallery.identify(photos["Eileen"][2])[0].person == "Eileen"
    assert sql(gallery.path, TEMPLATES) != before
    gallery.reindex("builtin")
    assert gallery.identify(photos["Eileen"][2])[0].person == "Eileen"


def test_an_interrupted_reindex_changes_nothing_and_resumes(gallery, photos, other_model, sql, monkeypatch):
    monkeypatch.setattr(reindexing, "BATCH_FACES", 1)
    before = sql(gallery.path, TEMPLATES)

    def interrupt(stage, done, total):
        if done == 3:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        gallery.reindex(other_model, progress=interrupt)
    assert (gallery.model.name, sql(gallery.path, TEMPLATES)) == ("builtin", before)

    steps = []
    gallery.reindex(other_model, progress=lambda stage, done, total: steps.append((done, total)))
    assert steps == [(3, 3)]
    assert gallery.identify(photos["Eileen"][2])[0].person == "Eileen"


def test_changes_during_a_reindex_are_kept(gallery, photos, other_model, sql, monkeypatch):
    monkeypatch.setattr(reindexing, "BATCH_FACES", 1)
    with Gallery(gallery.path) as other:

        def meddle(stage, done, total):
            if done == 2:  # Grace's first face is staged, and her second is about to be.
                other.forget("Grace")
                other.enroll("Hopper", photos["Grace"][1])

        assert gallery.reindex(other_model, progress=meddle) == 2
        assert len(sql(gallery.path, TEMPLATES)) == 2
        assert other.identify(photos["Grace"][2])[0].person == "Hopper"


def test_an_enrolment_that_a_reindex_overtakes_is_described_again(gallery, photos, other_model):
    def photos_then_reindex():
        yield photos["Eileen"][1]
        with Gallery(gallery.path) as other:
            other.reindex(other_model)

    gallery.forget("Eileen")
    gallery.enroll("Collins", photos_then_reindex())
    assert gallery.identify(photos["Eileen"][2], method="graph")[0].person == "Collins"


def test_a_moved_model_is_asked_for_and_found_again(gallery, photos, other_model, tmp_path):
    first = shutil.copy(other_model, tmp_path / "first.npz")
    gallery.reindex(first)
    moved = first.rename(tmp_path / "moved.npz")
    with Gallery(gallery.path) as orphan:
        assert orphan.forget("Eileen") == 1
        with pytest.raises(GalleryError, match=r"first\.npz.*reindex with its new path"):
            orphan.identify(photos["Grace"][2])
        orphan.reindex(moved, progress=lambda *_: pytest.fail("the templates were still good"))
    with Gallery(gallery.path) as found:
        assert found.identify(photos["Grace"][2])[0].person == "Grace"


def test_a_gallery_of_an_earlier_shipped_model_is_described_again_at_first_use(
    gallery, photos, other_model, sql
):
    gallery.reindex(other_model)
    sql(gallery.path, "UPDATE gallery SET model_name = 'builtin'")
    steps = []
    with Gallery(gallery.path, progress=lambda *step: steps.append(step[1:])) as old:
        assert old.identify(photos["Grace"][2])[0].person == "Grace"
        assert old.model is facegraph.load_model("builtin")
    assert steps == [(1, 3), (2, 3), (3, 3)]


def test_a_model_file_that_was_trained_again_is_not_taken_for_the_old_one(
    gallery, photos, other_model, builtin, tmp_path
):
    gallery.reindex(path := shutil.copy(other_model, tmp_path / "mine.npz"))
    builtin.save(path)
    with Gallery(gallery.path) as old, pytest.raises(GalleryError, match="another version of"):
        old.identify(photos["Grace"][2])


def test_a_gallery_learns_where_its_model_was_saved(builtin, photos, tmp_path):
    model = replace(builtin, name="unsaved")
    with Gallery(tmp_path / "people.db", model=model) as gallery:
        gallery.enroll("Grace", photos["Grace"][0])
        model.save(tmp_path / "mine.npz")
    with Gallery(tmp_path / "people.db") as reopened:
        assert reopened.model.name == str(tmp_path / "mine.npz")
