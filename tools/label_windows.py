"""Collect what `train_search.py` learns from: faces with their frames, and pictures of nobody.

    python tools/label_windows.py FACES PACKAGES material.pickle

The frames are model-labelled, by the framer. A FairFace photo on which it is lost gets the usual frame.
"""

import cmath
import math
import pickle
import sys
from pathlib import Path

import nobody
import numpy as np
import studio

from facegraph.detection.canvas import Canvas, Frame, resize
from facegraph.detection.framing import polish, settle
from facegraph.images import read_photo

FAIRFACE_PHOTOS = 5000  # The rest are for testing, as are London's people at odd positions.


def label(photo, usual_size, usual_lift, tolerance):
    """The frame, as a centre and a side, and the yaw in radians of the face in the middle of a photo."""
    canvas = Canvas(photo)
    usual = Frame(canvas.whole.centre - 1j * usual_lift * canvas.height, canvas.whole.side * usual_size)
    for share in (1.0, 1.25, 0.75):
        framing = polish(canvas, settle(canvas, Frame(usual.centre, usual.side * share)))
        change = cmath.log(framing.frame.side / usual.side)
        is_usual = abs(change.real) < tolerance and abs(change.imag) < 0.5
        if framing.confidence > -1 and framing.frame.overlaps(usual, 0.3) and is_usual:
            return tuple(framing.frame), math.radians(framing.yaw)
    return tuple(usual), 0.0


def main(faces, packages, output):
    material = {"fairface": [], "london": [], "pictures": []}
    for number in range(1, FAIRFACE_PHOTOS + 1):
        photo = resize(read_photo(Path(faces, "fairface", "val", f"{number}.jpg")), 96, 96)
        material["fairface"].append((photo, *label(photo, 1.03, 0.06, 0.17)))
    paths = sorted(Path(faces, "london").rglob("*.jpg"), key=lambda path: path.name)
    for path in np.array(paths).reshape(-1, 10)[::2].flat:
        photo = read_photo(path)
        head = np.uint8(studio.head_mask(photo[..., ::-1]) * 255)
        material["london"].append((np.dstack([photo, head]), *label(photo, 0.45, -0.02, 0.45)))
    for is_animal, named in [
        (True, nobody.pictures(packages, nobody.ANIMALS)),
        (False, nobody.pictures(packages, nobody.OTHERS)),
        (False, nobody.samples()),
        (False, nobody.posters()),
    ]:
        material["pictures"] += [(pixels, is_animal) for _, pixels in named]
    Path(output).write_bytes(pickle.dumps(material))


if __name__ == "__main__":
    main(*sys.argv[1:])
