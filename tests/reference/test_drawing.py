import numpy as np
import pytest
from PIL import Image

from facegraph.errors import FacegraphError
from facegraph.reference.drawing import draw_graph

HUB = np.array([[0, 0.9, 0.9], [0.9, 0, 0.1], [0.9, 0.1, 0]])


@pytest.mark.filterwarnings("error")
def test_names_in_any_script_or_markup_are_drawn_as_text(tmp_path):
    draw_graph(HUB, [r"$\frac$", "<b>&", "李雷"], tmp_path / "graph.svg")
    drawing = (tmp_path / "graph.svg").read_text(encoding="utf-8")
    assert r"$\frac$" in drawing
    assert "<b>" not in drawing
    assert all(f"Highest {measure}" in drawing for measure in ("weakness", "betweenness", "closeness"))


def test_the_smallest_graph_makes_a_picture(tmp_path):
    draw_graph(HUB[:2, :2], ["a", "b"], tmp_path / "graph.PNG")
    with Image.open(tmp_path / "graph.PNG") as picture:
        assert picture.format == "PNG"
        assert np.asarray(picture).std() > 10


def test_an_unknown_format_is_refused_and_nothing_is_written(tmp_path):
    with pytest.raises(FacegraphError, match=r"\.png, \.svg or \.pdf"):
        draw_graph(HUB, "abc", tmp_path / "model.npz")
    assert not list(tmp_path.iterdir())
