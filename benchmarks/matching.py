"""The dense matcher beside OpenCV's DIS flow: speed, known warps, rank-1 and the 2009 paper's ablations.

python benchmarks/matching.py FACES [speed] [warps] [rank1] [ablations] [--cache DIR]
"""

import argparse
from pathlib import Path

import cv2
import matching_accuracy
import matching_speed
from matching_faces import Faces
from threadpoolctl import threadpool_limits

STUDIES = {
    "speed": matching_speed.speed,
    "warps": matching_accuracy.warps,
    "rank1": matching_accuracy.rank1,
    "ablations": matching_accuracy.ablations,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("faces", type=Path, help="the folder that holds london/ and pointing04/")
    parser.add_argument("studies", nargs="*", help=f"any of {', '.join(STUDIES)}; by default all")
    parser.add_argument("--cache", type=Path, help="keep the faces found here, for the next run")
    arguments = parser.parse_args()
    if unknown := set(arguments.studies) - set(STUDIES):
        parser.error(f"no such study: {', '.join(unknown)}")
    cv2.setNumThreads(1)
    faces = Faces(arguments.faces, arguments.cache)
    with threadpool_limits(1):
        for name in arguments.studies or STUDIES:
            print(f"\n## {name}\n")
            for number, row in enumerate(STUDIES[name](faces)):
                print("|", " | ".join(row), "|", flush=True)
                if number == 0:
                    print("|---" * len(row) + "|")


if __name__ == "__main__":
    main()
