import io
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

import facegraph
from facegraph.matching import warp


@pytest.fixture(scope="module")
def explanation(portraits, builtin):
    return facegraph.explain(portraits["grace_hopper"], portraits["eileen_collins"], model=builtin)


def test_gives_the_answer_of_verify(explanation, portraits, builtin):
    verified = facegraph.verify(portraits["grace_hopper"], portraits["eileen_collins"], model=builtin)
    assert explanation.verification == verified


def test_flow_lays_b_on_a(explanation, builtin):
    a = explanation.faces[0]
    b = replace(a, portrait=np.roll(a.portrait, (3, -5), axis=(0, 1)))
    flow = replace(explanation, faces=(a, b), matches=builtin.experts.dense.correspond(a, b)).flow
    middle = np.s_[25:85, 25:75]
    assert np.abs(flow[middle] - (3, -5)).mean() < 0.5
    assert np.abs(warp(b.crop, flow) - a.crop.astype(int))[middle].mean() < 8


def test_covering_finds_the_part_that_two_faces_share(explanation, builtin):
    a, b = explanation.faces
    portrait = np.rot90(b.portrait).copy()
    portrait[:80] = a.portrait[:80]
    eyes_of_a = builtin.described([replace(a, portrait=portrait)])[0]
    falls = facegraph.explain(eyes_of_a, a, model=builtin).reliance[0]
    assert falls[:3].mean() > max(2 * falls[4:].mean(), 0)


def test_the_chart_is_the_decisions_own_calibration(explanation, builtin):
    assert builtin.scorer.rate(explanation.threshold) == pytest.approx(0.001)
    rates = builtin.scorer.rate(explanation.stranger_scores)
    np.testing.assert_allclose(rates, np.linspace(0.995, 0.005, 100), atol=1e-3)
    assert (explanation.true_scores >= explanation.stranger_scores).all()


def test_only_what_decided_is_said_to_count(explanation, builtin):
    def captions(method):
        sections = facegraph.explain(*explanation.faces, model=builtin, method=method).sections()
        return {section.title: section.caption for section in sections}

    graph, dense = captions("graph"), captions("dense")
    assert "reference graph" in graph["What the score rests on"]
    assert "did not count" in graph["Matching points"]
    assert "What the score rests on" not in dense
    assert "They count" in dense["Matching points"]


def test_reference_people_are_shown_only_by_name(explanation, builtin):
    assert explanation.nearest == ()
    named = replace(builtin, labels=tuple("n" * length for length in range(1, len(builtin.labels) + 1)))
    assert [len(each) for each in facegraph.explain(*explanation.faces, model=named).nearest] == [5, 5]


def test_a_model_without_a_dense_matcher_still_gives_a_flow(explanation, builtin):
    calibration = replace(builtin.calibration, dense=None, both=None)
    plain = replace(builtin, experts=replace(builtin.experts, dense=None), calibration=calibration)
    a = explanation.faces[0]
    b = replace(a, portrait=np.roll(a.portrait, (3, -5), axis=(0, 1)))
    shown = facegraph.explain(a, b, model=plain)
    assert np.abs(shown.flow[25:85, 25:75] - (3, -5)).mean() < 0.5
    assert len(shown.sections()) == 4


def test_labels_stay_text_in_both_formats(explanation, tmp_path):
    nearest = [("<script>alert(1)</script>", 2.0), (r"$\frac{$", -1.0)]
    labelled = replace(explanation, nearest=(nearest, nearest))
    labelled.save(tmp_path / "why.HTML")
    page = (tmp_path / "why.HTML").read_text()
    assert "<script" not in page
    assert page.count('src="') == page.count('src="data:image/png') == 6
    assert explanation.headline in page
    assert np.asarray(Image.open(io.BytesIO(labelled.png()))).std() > 20


def test_save_refuses_an_input_and_an_unknown_format(portraits, builtin, tmp_path):
    photo = tmp_path / "a.png"
    Image.open(portraits["eileen_collins"]).save(photo)
    before = photo.read_bytes()
    explanation = facegraph.explain(photo, before, model=builtin)
    with pytest.raises(facegraph.FacegraphError, match="one of the two photos"):
        explanation.save(photo)
    with pytest.raises(facegraph.FacegraphError, match=r"\.png or \.html"):
        explanation.save(tmp_path / "why.gif")
    assert list(tmp_path.iterdir()) == [photo]
    assert photo.read_bytes() == before
