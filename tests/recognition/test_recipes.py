import json

import numpy as np
import pytest

import facegraph
from facegraph.cli import main
from facegraph.errors import TrainingError
from facegraph.evaluation.datasets import by_person, load_london
from facegraph.matching import expert, printed
from facegraph.recognition.training import train_on_faces, validation
from facegraph.recognition.training.recipes import Recipe, fit_experts


@pytest.fixture(scope="module")
def photos(faces_dir):
    """The neutral and the smiling front of twelve people."""
    people = list(by_person(load_london(faces_dir / "london")).values())[:12]
    return [photo for own in people for photo in own if photo.condition == "front"]


@pytest.fixture(scope="module")
def faces(photos, builtin):
    return [builtin.find_faces(photo.path)[0] for photo in photos[:20]]


def test_the_2009_matcher_decides_in_every_command(photos, faces, tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(validation, "_DENSE_PROBES", 6)
    monkeypatch.setattr(printed, "_STRANGER_PAIRS", 8)
    monkeypatch.setitem(expert._STRANGER_PAIRS, "him2009", 8)
    people = [photo.person for photo in photos[:20]]
    train_on_faces(faces, people, recipe="him2009", one_level=True, structure=False).save(
        tmp_path / "him.npz"
    )
    model = facegraph.load_model(tmp_path / "him.npz")
    assert len(model.experts.dense.scorer.preset.levels) == 1
    assert all(structure == 0 for _, structure in model.experts.dense.scorer.weights.values())

    ada, smiling, other = (photo.path for photo in photos[20:23])
    answer = facegraph.verify(ada, smiling, model=model)
    assert answer == facegraph.verify(ada, smiling, model=model, method="dense")
    explanation = facegraph.explain(ada, smiling, model=model)
    assert (explanation.deciders, len(explanation.sections())) == (("dense",), 4)
    with facegraph.Gallery(tmp_path / "people.db", model=model) as gallery:
        gallery.enroll("Ada", ada)
        gallery.enroll("Bo", other)
        best = gallery.identify(smiling)[0].candidates[0]
    assert (best.person, best.score) == ("Ada", pytest.approx(answer.score, abs=0.05))
    with pytest.raises(SystemExit, match="0"):
        main(["group", str(ada), str(smiling), "--model", str(tmp_path / "him.npz"), "--json"])
    assert [json.loads(line)["error"] for line in capsys.readouterr().out.splitlines()] == [None, None]


def test_the_2014_ablations_reach_the_graph(faces):
    asked = Recipe(recipe="rfg2014", experts=["graph"], reach="face", weigh_nodes=False, weigh_regions=False)
    graph = fit_experts(faces[:6], np.arange(6) // 2, asked).graph
    assert (graph.matcher.search.reach, graph.centralities, graph.region_weights.std()) == ("face", None, 0)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"weigh_nodes": False}, "belongs to the recipe rfg2014"),
        ({"recipe": "rfg2014", "hard": True}, "belongs to the recipe him2009"),
        ({"recipe": "rfg2014", "reach": "far"}, "row or face"),
        ({"recipe": "him2009", "experts": ["graph"]}, "decides alone"),
    ],
)
def test_an_option_of_another_recipe_is_refused(options, cause):
    with pytest.raises(TrainingError, match=cause):
        Recipe(**options)
