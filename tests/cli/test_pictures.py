import numpy as np
from PIL import Image

from facegraph.cli.pictures import cut_outs
from facegraph.detection.face import Box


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
