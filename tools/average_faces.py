"""Make the average faces by which a trained model notices kinds of people that its reference set lacks.

Each is the mean of twenty to several hundred of FairFace's photos 1 to 5,000, and so shows nobody.

    python tools/average_faces.py FACES/fairface src/facegraph/data/average_faces.jpg
"""

import csv
import sys
from collections import defaultdict
from itertools import islice
from pathlib import Path

import cv2
import numpy as np

from facegraph.networks.alignment import MEAN_LANDMARKS, similarity_transform
from facegraph.recognition.model import find_faces

AGES = {"0-2": "baby", "3-9": "child", "60-69": "old", "more than 70": "old"}


def main(fairface, output):
    portraits = defaultdict(list)
    with (fairface / "fairface_label_val.csv").open(newline="") as file:
        for row in islice(csv.DictReader(file), 5000):
            (face,) = find_faces("yunet", fairface / row["file"], cropped=True)
            if abs(face.yaw) < 30 and face.in_view > 0.75 and face.portrait_landmarks is not None:
                warp = similarity_transform(face.portrait_landmarks, MEAN_LANDMARKS[0])
                kind = row["gender"], AGES.get(row["age"], row["race"])
                portraits[kind].append(cv2.warpAffine(face.portrait, warp, face.portrait.shape[:2]))
    print(sorted(map(len, portraits.values())))
    means = [np.mean(alike, axis=0) for _, alike in sorted(portraits.items()) if len(alike) >= 10]
    strip = np.hstack([(mean + mean[:, ::-1]) / 2 for mean in means])
    cv2.imwrite(str(output), strip[..., ::-1].round().astype(np.uint8))


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
