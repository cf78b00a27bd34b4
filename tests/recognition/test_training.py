import shutil

import numpy as np
import pytest

import facegraph
from facegraph.errors import TrainingError
from facegraph.recognition.training import train_on_faces


@pytest.fixture(scope="module")
def london(faces_dir):
    """Twenty of the people whom the shipped networks have never seen, each with ten views."""
    photos = sorted((faces_dir / "london").rglob("*.jpg"), key=lambda path: path.name)
    return np.array(photos).reshape(-1, 10)[1:40:2]


@pytest.fixture(scope="module")
def smallest_set(london, builtin):
    photos = london[:10, [1, 2, 7]].ravel()
    return [builtin.find_faces(photo)[0] for photo in photos], [photo.name[:3] for photo in photos]


def test_ten_people_with_uneven_photos_give_a_working_model(london, tmp_path):
    for number, views in enumerate(london[:10]):
        (tmp_path / "people" / str(number)).mkdir(parents=True)
        for photo in views[[2, 1, 7, 4, 8][: 3 + number % 3]]:
            shutil.copy(photo, tmp_path / "people" / str(number))
    (tmp_path / "people/0/empty.jpg").touch()
    skipped = []
    facegraph.train(tmp_path / "people", skipped=skipped, credit="London").save(tmp_path / "model")

    model = facegraph.load_model(tmp_path / "model")
    assert ["empty.jpg" in str(error) for error in skipped] == [True]
    assert (model.validation["people"], model.credit) == (10, "London")
    assert model.validation["rank1"] > 0.7
    neutral, smiling = (
        model.describe([model.find_faces(p)[0] for p in london[10:, view]]) for view in (2, 7)
    )
    scores = model.score(neutral, smiling)
    assert (scores.argmax(axis=1) == np.arange(10)).mean() >= 0.9
    assert (model.false_match_rate(scores[~np.eye(10, dtype=bool)]) <= 0.001).sum() <= 1


def test_other_people_count_in_the_calibration_and_nowhere_else(smallest_set, london):
    others = {str(number): list(views[[2, 7, 1]]) for number, views in enumerate(london[10:])}
    alone, helped = (
        train_on_faces(*smallest_set, experts=["graph"], calibrate_on=each) for each in (None, others)
    )
    assert (helped.labels, helped.experts.names) == (alone.labels, ("graph",))
    assert np.array_equal(helped.experts.graph.nodes, alone.experts.graph.nodes)
    assert not np.allclose(
        helped.calibration.templates.weights, alone.calibration.templates.weights, rtol=0.01
    )
    with pytest.raises(TrainingError, match="Only 3 of 3"):
        train_on_faces(*smallest_set, experts=["graph"], calibrate_on=dict(list(others.items())[:3]))


def test_a_seed_gives_one_model(smallest_set):
    first, second = (train_on_faces(*smallest_set, seed=3) for _ in range(2))
    assert first.identity == second.identity
    assert np.array_equal(first.calibration.both.weights, second.calibration.both.weights)


def test_the_2014_recipe_goes_through_the_same_pipeline(smallest_set, london, tmp_path):
    train_on_faces(*smallest_set, recipe="rfg2014").save(tmp_path / "model")
    own, other = (
        facegraph.verify(london[12, 2], b, model=tmp_path / "model") for b in london[[12, 13], [2, 2]]
    )
    assert (own.decision, other.decision != "same") == ("same", True)


def test_too_few_people_get_told_what_is_needed(portraits):
    with pytest.raises(TrainingError, match=r"at least 10 people.*Only 2 of 2"):
        facegraph.train({name: [path] * 3 for name, path in portraits.items()})


@pytest.mark.parametrize(
    "options", [{"recipe": "best"}, {"features": "lgbp"}, {"detector": "hog"}, {"select": 2}]
)
def test_senseless_options_are_refused_before_any_work(options):
    with pytest.raises(TrainingError):
        facegraph.train("no such folder", **options)
