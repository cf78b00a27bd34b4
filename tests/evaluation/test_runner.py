import json
import os
import shutil

import numpy as np
import pytest
from PIL import Image

import facegraph
from facegraph.errors import FacegraphError
from facegraph.evaluation import evaluate, subjects
from facegraph.evaluation.datasets import by_person, load_london, load_pointing04

ODD_NAME = "<b>Ada & co" if os.name == "posix" else "Ada & co"


def copy_people(photos_of, folder):
    for person, photos in photos_of.items():
        (folder / person).mkdir(parents=True)
        for number, photo in enumerate(photos, 1):
            shutil.copyfile(photo.path, folder / person / f"{person}_{number:04}.jpg")
    return folder


@pytest.fixture(scope="module")
def people(faces_dir, tmp_path_factory):
    """Three people with three photos each. One also has a blank photo and a damaged file."""
    straight = [photo for photo in load_pointing04(faces_dir / "pointing04") if "+0+" in photo.path.name]
    chosen = {
        name: photos[:3]
        for name, photos in zip((ODD_NAME, "Bo", "Cy"), by_person(straight).values(), strict=False)
    }
    folder = copy_people(chosen, tmp_path_factory.mktemp("people"))
    Image.new("RGB", (80, 80)).save(folder / "Bo" / "Bo_0004.jpg")
    (folder / "Bo" / "Bo_0005.jpg").write_bytes(b"no photo")
    return folder


@pytest.fixture(scope="module")
def cache(tmp_path_factory):
    return tmp_path_factory.mktemp("cache")


@pytest.fixture(scope="module")
def evaluation(people, builtin, cache):
    return evaluate("folder", people, model=builtin, dense_alone=True, cache=cache)


def test_failures_count_as_errors(evaluation):
    assert len(evaluation.failures) == 2
    assert "2 of 11 photos gave no face" in evaluation.notes[0]
    assert evaluation.figure("rank-1, no face").estimates["model"].value == 0
    # With three people enrolled, every probe that has a face is within five ranks.
    assert evaluation.figure("rank-5").estimates["model"].value == pytest.approx(6 / 8)


def test_ranks_are_those_that_a_gallery_gives(evaluation, builtin, tmp_path):
    photos, trials = evaluation.photos, evaluation.trials
    with facegraph.Gallery(tmp_path / "people.db", model=builtin) as gallery:
        for position in set(trials.second):
            gallery.enroll(photos[position].person, [photos[position].path])
        for position, rank in zip(trials.probes, trials.ranks["model"], strict=True):
            if np.isfinite(rank):
                candidates = gallery.identify(photos[position].path)[0].candidates
                assert candidates[int(rank) - 1].person == photos[position].person


def test_the_table_and_json_agree(evaluation):
    plain = json.loads(json.dumps(evaluation.to_json(), allow_nan=False))["figures"]
    assert {"graph", "dense"} == plain["rank-1"]["experts"].keys() == plain["rank-1"]["leads"].keys()
    for row in evaluation.rows():
        assert len(row) == len(evaluation.header)
        assert row[2].startswith(f"{plain[row[0]]['value'] * 100:.2f}")


def test_the_report_is_one_private_file_in_which_names_stay_text(evaluation, tmp_path):
    evaluation.save_report(tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert "Ada &amp; co" in page
    assert "<b>" not in page
    assert page.count('src="data:image/png') == page.count("src=") == 3 + 6 + 6
    assert os.name != "posix" or (tmp_path / "report.html").stat().st_mode & 0o077 == 0
    with pytest.raises(FacegraphError, match="must end in"):
        evaluation.save_report(evaluation.photos[0].path)


def test_the_cache_replaces_the_detector_and_heals(evaluation, people, builtin, cache, monkeypatch):
    files = sorted(cache.rglob("*.npz"))
    assert len(files) == 10
    files[0].write_bytes(b"damaged")
    searched, find_faces = [], subjects.find_faces
    monkeypatch.setattr(subjects, "find_faces", lambda *how: searched.append(how) or find_faces(*how))

    again = evaluate("folder", people, model=builtin, dense_alone=True, cache=cache)

    assert len(searched) == 2  # The damaged entry, and the file that is no photo.
    assert again.to_json() == evaluation.to_json()


def test_pairs_get_the_scores_of_verify(people, builtin, cache, tmp_path):
    folder = shutil.copytree(people, tmp_path / "lfw")
    (folder / "pairs.txt").write_text("2 1\nBo 1 2\nBo 1 Cy 1\nCy 1 2\nBo 4 Cy 2\n")
    measured = evaluate("lfw", folder, model=builtin, cache=cache)
    expected = facegraph.verify(folder / "Bo/Bo_0001.jpg", folder / "Cy/Cy_0001.jpg", model=builtin).score
    assert measured.trials.scores["model"][1] == pytest.approx(expected, abs=1e-3)
    assert np.isnan(measured.trials.scores["model"][3])
    assert measured.figure("accuracy").estimates["model"].value <= 3 / 4
    measured.save_report(tmp_path / "pairs.html")


def test_a_model_is_trained_on_the_reference_and_overlap_is_named(faces_dir, tmp_path):
    london = list(by_person(load_london(faces_dir / "london")).items())
    reference = copy_people({name: photos[1:4] for name, photos in london[:10]}, tmp_path / "reference")
    test = copy_people({name: photos[2:4] for name, photos in london[9:11]}, tmp_path / "test")
    measured = evaluate("folder", test, reference=reference, seed=1)
    assert "trained on 10 reference people" in measured.title
    assert "trained on 1 of the 2 test people" in measured.notes[0]


def test_requests_that_cannot_be_met_are_refused(people, builtin, tmp_path):
    with pytest.raises(FacegraphError, match="not both"):
        evaluate("folder", people, model=builtin, recipe="rfg2014")
    with pytest.raises(FacegraphError, match="reference="):
        evaluate("folder", people, recipe="rfg2014")
    with pytest.raises(FacegraphError, match="Choose one of"):
        evaluate("lwf", people)
    with pytest.raises(FacegraphError, match="two or more people"):
        evaluate("folder", tmp_path, model=builtin)
