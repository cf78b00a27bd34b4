from pathlib import Path

import matplotlib
import numpy as np
from PIL import Image

from facegraph.cli.pictures import cut_outs, with_named_boxes
from facegraph.detection.face import Box
from facegraph.recognition.results import Match


def test_a_cut_out_holds_its_whole_face_and_none_of_its_neighbour(tmp_path):
    pixels = np.zeros((60, 120, 3), np.uint8)
    pixels[5:55, 5:55], pixels[5:55, 58:108] = 200, 250
    Image.fromarray(pixels).save(tmp_path / "two.png")
    left, right = (
        np.asarray(cut)[..., 0]
        for cut in cut_outs(tmp_path / "two.png", [Box(5, 5, 50, 50), Box(58, 5, 50, 50)])
    )
    assert [(left == level).sum() for level in (200, 250)] == [2500, 0]
    assert [(right == level).sum() for level in (200, 250)] == [0, 2500]


def test_names_in_a_script_that_the_usual_font_lacks_take_a_font_of_the_system(tmp_path, monkeypatch):
    Image.new("RGB", (300, 300)).save(tmp_path / "a.png")
    (tmp_path / "broken.ttf").touch()
    stix = Path(
        matplotlib.get_data_path(), "fonts/ttf/STIXGeneral.ttf"
    )  # Has circled letters, as DejaVu has not.

    def differ(*names):
        drawn = (
            with_named_boxes(tmp_path / "a.png", [Match(Box(9, 9, 200, 200), name, ())]) for name in names
        )
        return len({picture.tobytes() for picture in drawn}) > 1

    monkeypatch.setattr("matplotlib.font_manager.findSystemFonts", lambda: [str(tmp_path / "broken.ttf")])
    assert not differ("Ⓐ", "Ⓑ")
    monkeypatch.setattr("matplotlib.font_manager.findSystemFonts", lambda: [str(stix)])
    assert differ("Ⓒ", "Ⓓ")
