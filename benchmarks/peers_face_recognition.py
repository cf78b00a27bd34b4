"""The peer's side of peers.py, run in the peer's environment: its default settings, one process a core."""

import json
import multiprocessing
import os
import sys
from functools import partial
from pathlib import Path

os.environ["OPENBLAS_NUM_THREADS"] = "1"  # One process a core already uses every core.

import face_recognition
import numpy as np
from PIL import Image


def encode_largest(path, longest_side=None):
    pixels = face_recognition.load_image_file(path)
    if longest_side:  # As the peer's own command does.
        image = Image.fromarray(pixels)
        image.thumbnail((longest_side, longest_side), Image.LANCZOS)
        pixels = np.array(image)
    boxes = sorted(face_recognition.face_locations(pixels), key=lambda box: box[0] - box[2])
    return face_recognition.face_encodings(pixels, boxes[:1])[0] if boxes else None


def encode_folder(folder, longest_side=None):
    paths = sorted(Path(folder).glob("*/*.jpg"))
    with multiprocessing.Pool() as pool:
        return dict(
            zip(paths, pool.map(partial(encode_largest, longest_side=longest_side), paths, 1), strict=True)
        )


def enroll(gallery, folder):
    encodings = encode_folder(folder)
    found = {path: encoding for path, encoding in encodings.items() if encoding is not None}
    np.savez(gallery, names=[path.parent.name for path in found], encodings=list(found.values()))
    return [{"added": path in found} for path in encodings]


def identify(gallery, folder, longest_side=None):
    known = dict(np.load(gallery))
    for path, encoding in encode_folder(folder, longest_side).items():
        faces = []
        if encoding is not None:
            nearest = face_recognition.face_distance(known["encodings"], encoding).argmin()
            faces = [{"candidates": [{"person": known["names"][nearest]}]}]
        yield {"path": str(path), "faces": faces}


def verify(a, b):
    return [{"same": bool(face_recognition.compare_faces([encode_largest(a)], encode_largest(b))[0])}]


if __name__ == "__main__":
    reduced = partial(identify, longest_side=1600)
    commands = {"enroll": enroll, "identify": identify, "identify-reduced": reduced, "verify": verify}
    for record in commands[sys.argv[1]](*sys.argv[2:]):
        print(json.dumps(record))
