import csv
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
    photos, trials = evaluation.photos, evaluation.searches
    with facegraph.Gallery(tmp_path / "people.db", model=builtin) as gallery:
        for position in np.concatenate(trials.enrolled):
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


def read_table(path):
    return list(csv.DictReader(path.read_text(encoding="utf-8-sig").splitlines()))


def test_a_table_of_pairs_is_scored_and_written_back(people, builtin, cache, tmp_path):
    folder = shutil.copytree(people, tmp_path / "own")
    rows = [
        ("Bo", 1, "Bo", 2, "yes"),
        ("Cy", 1, "Cy", 3, "1"),
        ("Bo", 1, "Cy", 1, "0"),
        ("Bo", 4, "Cy", 2, "FALSE"),
    ]
    lines = [f"{a}/{a}_000{i}.jpg;{b}/{b}_000{j}.jpg;{same}" for a, i, b, j, same in rows]
    (folder / "pairs.csv").write_text("\n".join(["A;B;Same", *lines]))
    evaluate("pairs", folder / "pairs.csv", model=builtin, cache=cache).save_scores(tmp_path / "scores.csv")

    written = read_table(tmp_path / "scores.csv")
    assert [row["same"] for row in written] == ["1", "1", "0", "0"]
    assert written[3]["score"] == written[3]["fmr"] == ""
    for row in written[:3]:
        answer = facegraph.verify(row["a"], row["b"], model=builtin)
        assert (float(row["score"]), float(row["fmr"])) == pytest.approx((answer.score, answer.fmr), rel=1e-3)
    assert (
        evaluate("pairs", tmp_path / "scores.csv", model=builtin, cache=cache).figure("accuracy").trials == 4
    )


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        ("a,b\nx,y", "line 2: the column same needs 1 or 0"),
        ("a,b,same\nx,y,1\nz,w,1", "two of different people"),
        ("a,b,same\nx,y,1\ny,z,1\nx,w,0\nx,./z,0", "line 5: called different"),
        ("a,b,same,fold\nx,y,1,1\ny,z,1,1\nx,w,0,\ny,w,0,2", "fold in every row"),
    ],
)
def test_a_faulty_table_names_its_fault(tmp_path, table, cause):
    (tmp_path / "pairs.csv").write_text(table)
    with pytest.raises(FacegraphError, match=cause):
        evaluate("pairs", tmp_path / "pairs.csv")


def test_own_probes_get_the_answers_of_a_gallery(people, builtin, cache, tmp_path):
    probes = shutil.copytree(people, tmp_path / "probes")
    for person in ("Bo", "Cy"):
        (tmp_path / "known" / person).mkdir(parents=True)
        for number in (1, 2):
            shutil.move(probes / person / f"{person}_000{number}.jpg", tmp_path / "known" / person)
    measured = evaluate("folder", tmp_path / "known", probes=probes, model=builtin, cache=cache)
    measured.save_scores(tmp_path / "scores.csv")
    measured.save_report(tmp_path / "report.html")

    written = [row for row in read_table(tmp_path / "scores.csv") if row["score"]]
    assert len(written) == 5 * 2
    with facegraph.Gallery(tmp_path / "people.db", model=builtin) as gallery:
        for person in ("Bo", "Cy"):
            gallery.enroll(person, sorted((tmp_path / "known" / person).iterdir()))
        matches = {row["a"]: gallery.identify(row["a"])[0] for row in written}
    for row in written:
        scores = {candidate.person: candidate.score for candidate in matches[row["a"]].candidates}
        assert float(row["score"]) == pytest.approx(scores[row["person_b"]], abs=0.02)
    right = sum(matches[row["a"]].person == row["person_a"] for row in written if row["same"] == "1")
    assert measured.figure("named rightly").estimates["model"].value == right / 4
    assert measured.figure("strangers named").trials == 3
    with pytest.raises(FacegraphError, match="both enrolled and a probe"):
        evaluate("folder", people, probes=people, model=builtin)


def test_fairness_counts_what_verify_calls_same(faces_dir, builtin, tmp_path):
    source = faces_dir / "fairface/val"
    labels = {
        5001: "20-29,Male,White",
        5002: "50-59,Male,White",
        5003: "30-39,Male,White",
        5004: "30-39,Female,White",
    }
    labels |= {
        5005: "10-19,Male,White",
        5006: "3-9,Male,Black",
        5007: "3-9,Male,White",
        1: "20-29,Male,White",
    }
    for number in labels:
        shutil.copyfile(source / f"{5001 if number == 5002 else number}.jpg", tmp_path / f"{number}.jpg")
    for number in (5006, 5007):  # As alike as can be, but not to be judged.
        Image.open(source / "5001.jpg").resize((16, 16)).save(tmp_path / f"{number}.jpg")
    rows = [f"val/{number}.jpg,{label}" for number, label in labels.items()]
    (tmp_path / "fairface_label_val.csv").write_text("\n".join(["file,age,gender,race", *rows]))

    measured = evaluate("fairness", tmp_path, model=builtin)

    adults, children = (
        measured.figure(f"strangers called same, {group}") for group in ("White adults", "ages 3-9")
    )
    assert (adults.trials, adults.estimates["model"].value) == (3, pytest.approx(1 / 3))
    assert (children.trials, children.estimates["model"].value) == (1, 0)
    assert measured.figure("photos not judged, ages 3-9").estimates["model"].value == 1
    for a, b, score in zip(
        measured.trials.first, measured.trials.second, measured.trials.scores["model"], strict=True
    ):
        paths = measured.photos[a].path, measured.photos[b].path
        assert score == pytest.approx(facegraph.verify(*paths, model=builtin, cropped=True).score, abs=1e-3)
    measured.save_report(tmp_path / "report.html")


@pytest.mark.usefixtures("pretrained")
def test_a_function_is_measured_alone_and_states_no_rate(people):
    measured = evaluate("folder", people, embedder=lambda chip: chip[::8, ::8] - chip.mean())
    assert "alone" in measured.title
    assert measured.figure("rank-5").estimates["model"].value == pytest.approx(6 / 8)
    assert not any("default threshold" in figure.name for figure in measured.figures)


def test_requests_that_cannot_be_met_are_refused(people, builtin, tmp_path):
    with pytest.raises(FacegraphError, match="not both"):
        evaluate("folder", people, model=builtin, recipe="rfg2014")
    with pytest.raises(FacegraphError, match="reference="):
        evaluate("folder", people, recipe="rfg2014")
    with pytest.raises(FacegraphError, match="Choose one of"):
        evaluate("lwf", people)
    with pytest.raises(FacegraphError, match="two or more people"):
        evaluate("folder", tmp_path, model=builtin)
