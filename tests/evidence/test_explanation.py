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


def test_labels_stay_text_in_both_formats(explanation, tmp_path):
    nearest = [("<script>alert(1)</script>", 2.0), (r"$\frac{$", -1.0)]
    labelled = replace(explanation, nearest=(nearest, nearest))
    labelled.save(tmp_path / "why.HTML")
    page = (tmp_path / "why.HTML").read_text()
    assert "<script" not in page
    assert "&lt;script&gt;" in page
    assert page.count('src="') == page.count('src="data:image/png') == 4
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
