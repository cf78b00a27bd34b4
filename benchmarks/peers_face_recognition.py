"""`face_recognition` enrolling a folder for peers.py: its default settings, one process a core."""

import json
import multiprocessing
import os
import sys
from pathlib import Path

os.environ["OPENBLAS_NUM_THREADS"] = "1"  # One process a core already uses every core.

import face_recognition


def encode_largest(path):
    pixels = face_recognition.load_image_file(path)
    boxes = sorted(face_recognition.face_locations(pixels), key=lambda box: box[0] - box[2])
    return face_recognition.face_encodings(pixels, boxes[:1])[0] if boxes else None


if __name__ == "__main__":
    with multiprocessing.Pool() as pool:
        for encoding in pool.map(encode_largest, sorted(Path(sys.argv[1]).glob("*/*.jpg")), 1):
            print(json.dumps({"added": encoding is not None}))
