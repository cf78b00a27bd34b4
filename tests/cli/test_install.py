"""The whole job, with each shipped model. CI also runs this on the lowest versions allowed, and on plain OpenCV."""

from pathlib import Path

import pytest
from PIL import Image


@pytest.fixture(params=["builtin", "pretrained"])
def model(request):
    request.getfixturevalue(request.param)
    return request.param


def test_the_whole_job(cli, model):
    def done(*arguments):
        ended = cli(*arguments)
        assert ended.status == 0, ended.err
        return ended

    assert "identify" in done("--help").out
    done("enroll", "people.db", "people", "--model", model)
    (both,) = done("identify", "people.db", "both.jpg", "--annotate", "named", "--json").records
    assert {face["person"] for face in both["faces"]} == {"Grace Hopper", "Eileen Collins"}
    assert Path("named/both.jpg").exists()

    done("verify", "grace.jpg", "turned.jpg", "--model", model)
    assert cli("verify", "grace.jpg", "eileen.jpg", "--model", model).status == 1
    done("explain", "grace.jpg", "turned.jpg", "-o", "why.png", "--model", model)
    assert Image.open("why.png").width > 500

    done("scan", "people.db", "photos")
    together = done("find", "people.db", "Grace Hopper", "Eileen Collins", "--json").records
    assert [Path(photo["path"]).name for photo in together] == ["together-synthetic.jpg"]
    done("xmp", "people.db")
    assert "Grace Hopper" in Path("photos/together-synthetic.jpg.xmp").read_text()

    done("export", "people.db", "people.zip")
    done("import", "copy.db", "people.zip")
    assert done("people", "copy.db").out == done("people", "people.db").out
