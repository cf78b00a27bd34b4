import pytest
from matplotlib.figure import Figure

from facegraph.base.marks import maker, mark
from facegraph.base.pages import html_page, to_png


@pytest.mark.parametrize(("name", "key"), [("a.png", "Software"), ("a.svg", "Creator"), ("a.pdf", "Creator")])
def test_a_drawing_names_its_maker_in_each_format(name, key, tmp_path):
    figure = Figure()
    figure.add_subplot().plot(range(9))
    figure.savefig(tmp_path / name)
    assert maker(tmp_path / name) is None
    figure.savefig(tmp_path / name, metadata={key: mark("models show")})
    assert maker(tmp_path / name) == "models show"


def test_pages_and_pictures_name_their_command(tmp_path):
    assert maker(html_page("title", "", "", command="evaluate").encode()) == "evaluate"
    assert maker(to_png(Figure(), command="explain")) == "explain"
    assert maker(to_png(Figure())) is maker(tmp_path / "missing") is None
