"""Lay out the people on whom the shipped models are calibrated, as links in a folder a person.

They are those of CFP's folds 4 to 7 who are not in LFW, so they are in no test.

    python tools/calibration_people.py FACES/cfp calibration_people
"""

import sys
from pathlib import Path

from facegraph.evaluation.datasets import load_cfp


def main(cfp, output):
    for photo in load_cfp(Path(cfp), range(4, 8), skip_lfw_people=True):
        link = Path(output, photo.person, f"{photo.path.parent.name}-{photo.path.name}")
        link.parent.mkdir(parents=True, exist_ok=True)
        link.symlink_to(photo.path.resolve())


if __name__ == "__main__":
    main(*sys.argv[1:])
