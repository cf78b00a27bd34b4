"""Lay out, as links, the people on whom the shipped models are calibrated. None of them is in a test.

`others` are those of CFP's folds 4 to 7 who are not in LFW, in a folder a person. `strangers` are FairFace's
photos 1 to 5,000, in a folder for each kind by its makers' labels.

    python tools/calibration_people.py FACES calibration
"""

import csv
import sys
from itertools import islice
from pathlib import Path

from facegraph.evaluation.datasets import load_cfp

STRANGERS = 5000
AGES = {
    "20-29": "20-39",
    "30-39": "20-39",
    "40-49": "40-59",
    "50-59": "40-59",
    "60-69": "60+",
    "more than 70": "60+",
}
TOO_FEW_TO_SPLIT = ("0-2", "60+")


def link(photo, path):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.symlink_to(photo.resolve())


def main(faces, output):
    for photo in load_cfp(faces / "cfp", range(4, 8), skip_lfw_people=True):
        link(photo.path, output / "others" / photo.person / f"{photo.path.parent.name}-{photo.path.name}")
    with (faces / "fairface" / "fairface_label_val.csv").open(newline="") as file:
        for row in islice(csv.DictReader(file), STRANGERS):
            age = AGES.get(row["age"], row["age"])
            kind = " ".join([row["gender"], age, *[row["race"]] * (age not in TOO_FEW_TO_SPLIT)])
            photo = faces / "fairface" / row["file"]
            link(photo, output / "strangers" / kind / photo.name)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
