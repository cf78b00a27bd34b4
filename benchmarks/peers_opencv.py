"""The peer of peers.py: OpenCV's FaceDetectorYN and FaceRecognizerSF, on one thread a core.

python benchmarks/peers_opencv.py YUNET SFACE enroll|identify|verify ARGUMENT...
"""

import json
import os
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

os.environ["OPENBLAS_NUM_THREADS"] = "1"

import cv2
import numpy as np

LONGEST_SIDE = 1280
CONFIDENCE = 0.8
SAME_PERSON = 0.363  # The cosine of OpenCV's own sample.


class Pipeline(threading.local):
    """Each thread loads networks of its own, since OpenCV's cannot be shared."""

    def __init__(self, yunet, sface):
        self.files, self.detector, self.recogniser = (str(yunet), str(sface)), None, None

    def faces(self, pixels):
        """The box and unit embedding of each face in BGR pixels. They are cut from the whole photo."""
        if self.detector is None:
            self.detector = cv2.FaceDetectorYN.create(self.files[0], "", (320, 320), CONFIDENCE)
            self.recogniser = cv2.FaceRecognizerSF.create(self.files[1], "")
        scale = min(1, LONGEST_SIDE / max(pixels.shape))
        small = (
            cv2.resize(pixels, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
            if scale < 1
            else pixels
        )
        self.detector.setInputSize(small.shape[1::-1])
        found = self.detector.detect(small)[1]
        faces = []
        for row in () if found is None else found / scale:
            vector = self.recogniser.feature(self.recogniser.alignCrop(pixels, row))[0]
            faces.append((row[:4].tolist(), vector / np.linalg.norm(vector)))
        return faces

    def subject(self, path):
        return self.central(cv2.imread(str(path)))

    def central(self, pixels):
        """The embedding of the face nearest the middle, or None."""
        middle = complex(*pixels.shape[1::-1]) / 2
        by_distance = {
            abs(complex(x + width / 2, y + height / 2) - middle): vector
            for (x, y, width, height), vector in self.faces(pixels)
        }
        return by_distance[min(by_distance)] if by_distance else None


def each_photo(work, folder):
    cv2.setNumThreads(1)
    paths = sorted(Path(folder).rglob("*.jpg"))
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        yield from zip(paths, pool.map(work, paths), strict=True)


def enroll(pipeline, gallery, folder):
    found = {path: vector for path, vector in each_photo(pipeline.subject, folder) if vector is not None}
    np.savez(gallery, names=[path.parent.name for path in found], vectors=list(found.values()))
    return [{"added": len(found)}]


def identify(pipeline, gallery, folder):
    known = dict(np.load(gallery))
    for path, faces in each_photo(lambda path: pipeline.faces(cv2.imread(str(path))), folder):
        named = [
            {
                "box": box,
                "candidates": [{"person": known["names"][(known["vectors"] @ vector).argmax()]}],
            }
            for box, vector in faces
        ]
        yield {"path": str(path), "faces": named}


def verify(pipeline, *paths):
    a, b = map(pipeline.subject, paths)
    return [{"same": a is not None and b is not None and bool(a @ b >= SAME_PERSON)}]


if __name__ == "__main__":
    commands = {command.__name__: command for command in (enroll, identify, verify)}
    for record in commands[sys.argv[3]](Pipeline(*sys.argv[1:3]), *sys.argv[4:]):
        print(json.dumps(record))
