"""Recall, false faces and time of both models' search, beside plain YuNet. docs/detection.md has the method.

python benchmarks/detection.py FACES PHOTOS WEIGHTS [--only recall false ...] [--tuning]
"""

import argparse
import csv
import io
import time
from collections import defaultdict
from functools import partial
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from facegraph.detection import Scout, YuNet, find_faces
from facegraph.detection.quality import shows_a_face
from facegraph.images import read_photo
from facegraph.networks.weights import YUNET

LFW_FACE = 110  # pixels from the brow to the chin, in an LFW photo
# A row's name; the photo's size; the face's size; how many faces a photo holds; how they are placed.
SCENES = [
    ("24 px, in 1280 x 720", (1280, 720), 24, 24, "upright"),
    ("40 px, in 4000 x 3000", (4000, 3000), 40, 24, "upright"),
    ("80 px, in 4000 x 3000", (4000, 3000), 80, 24, "upright"),
    ("200 px, in 4000 x 3000", (4000, 3000), 200, 24, "upright"),
    ("24 px, in a panorama of 9000 x 1500", (9000, 1500), 24, 48, "upright"),
    ("60 px, a third cut off by the edge", (1280, 720), 60, 12, "cut"),
    ("a fifth of the shorter side, at any roll", (1280, 720), 144, 8, "rolled"),
]


class Plain:
    """OpenCV's FaceDetectorYN at confidence 0.8, on a copy of at most 1,280 pixels."""

    def __init__(self, weights):
        self.network = cv2.FaceDetectorYN.create(str(weights / YUNET.name), "", (320, 320), 0.8)

    def __call__(self, photo):
        content = np.frombuffer(photo, np.uint8) if isinstance(photo, bytes) else np.fromfile(photo, np.uint8)
        pixels = cv2.imdecode(content, cv2.IMREAD_COLOR)
        if (scale := min(1280 / max(pixels.shape), 1)) < 1:
            pixels = cv2.resize(pixels, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
        self.network.setInputSize(pixels.shape[1::-1])
        rows = self.network.detect(pixels)[1]
        return [] if rows is None else list(rows[:, :4] / scale)


def boxes(detector, photo):
    return [face.box for face in find_faces(read_photo(photo), detector)]


def overlap(a, b):
    """Intersection over union."""
    shared = np.prod([max(min(a[i] + a[i + 2], b[i] + b[i + 2]) - max(a[i], b[i]), 0) for i in (0, 1)])
    return shared / (a[2] * a[3] + b[2] * b[3] - shared)


def matched(expected, found):
    return sum(any(overlap(box, other) >= 0.3 for other in found) for box in expected)


def scene(background, heads, size, face, placing, random):
    """A JPEG of LFW heads on a photo of nobody, and their boxes."""
    photo = Image.open(background).convert("RGB").resize(size, Image.Resampling.BILINEAR)
    side = round(170 * face / LFW_FACE)
    radius = np.hypot(*np.meshgrid(*[np.linspace(-1, 1, side)] * 2))
    fade = Image.fromarray(np.uint8(np.clip((1 - radius) * 8, 0, 1) * 255))
    rows = 2 if len(heads) <= 12 else 4
    expected = []
    for number, path in enumerate(heads):
        column, row = divmod(number, rows)
        x, y = np.array([(column + 0.5) * rows / len(heads), (row + 0.5) / rows]) * size + random.uniform(
            -16, 16, 2
        )
        if placing == "cut":
            x, y = [(x, size[1] - face / 6), (x, face / 6)][row]
            if column in (0, 5):
                x, y = (face / 8 if column == 0 else size[0] - face / 8), size[1] * (row + 1) / 3
        head = (
            Image.open(path)
            .convert("RGB")
            .rotate(random.uniform(0, 360) * (placing == "rolled"), Image.Resampling.BILINEAR)
        )
        head = head.resize((side, side), Image.Resampling.LANCZOS, (40, 40, 210, 210))
        photo.paste(head, (round(x - side / 2), round(y - side / 2)), fade)
        first, last = (np.clip([x + reach, y + reach], 0, size) for reach in (-0.47 * face, 0.47 * face))
        expected.append([*first, *(last - first)])
    photo.save(file := io.BytesIO(), "JPEG", quality=90)
    return file.getvalue(), expected


def half(paths, options):
    """Thresholds were set on the photos at even positions, so figures come from those at odd ones."""
    return sorted(paths)[0 if options.tuning else 1 :: 2]


def lfw(options, count):
    paths = half(options.faces.glob("lfw/*/*.jpg"), options)
    return paths[:: len(paths) // count][:count]


def recall(searches, options):
    random, backgrounds = np.random.default_rng(0), sorted(options.photos.glob("nobody/*.jpg"))
    heads = lfw(options, 96)
    for name, size, face, count, placing in SCENES:
        scenes = [
            scene(random.choice(backgrounds), heads[start : start + count], size, face, placing, random)
            for start in range(0, len(heads), count)
        ]
        yield (
            f"{name}, of {len(heads)}",
            [sum(matched(expected, search(photo)) for photo, expected in scenes) for search in searches],
        )


def groups(searches, options):
    expected = defaultdict(list)
    with (options.photos / "groups" / "boxes.csv").open() as file:
        for name, *box in list(csv.reader(file))[1:]:
            expected[options.photos / "groups" / name].append([int(number) for number in box])
    yield (
        f"groups/, of {sum(map(len, expected.values()))}",
        [sum(matched(wanted, search(path)) for path, wanted in expected.items()) for search in searches],
    )


def agreement(searches, options):
    """What each search finds of the faces that plain YuNet, the last search, finds."""
    photos = [*options.photos.glob("groups/*.jpg"), *options.photos.glob("people/*.jpg")]
    counts = defaultdict(lambda: np.zeros(len(searches), int))
    for path in photos + lfw(options, options.lfw):
        found = [search(path) for search in searches]
        for box in found[-1]:
            is_central = np.abs(box[:2] + box[2:] / 2 - 125).max() < 25
            kind = (
                "groups/ and people/"
                if path in photos
                else "LFW's subjects"
                if is_central
                else "LFW's bystanders"
            )
            counts[kind] += [matched([box], each) for each in found]
    for kind, found in counts.items():
        yield f"Plain YuNet's faces: {kind}", found


def false(searches, options):
    for name, paths in [
        ("things/", half(options.photos.glob("things/*.jpg"), options)),
        ("nobody/", sorted(options.photos.glob("nobody/*.jpg"))),
    ]:
        counts = np.array([[len(search(path)) for search in searches] for path in paths])
        yield f"{name}: photos with a face, of {len(paths)}", (counts > 0).sum(axis=0)
        yield f"{name}: false faces a photo", [f"{mean:.3f}" for mean in counts.mean(axis=0)]


def crops(searches, options):
    def sample(folder, pattern, count=200):
        paths = half(folder.glob(pattern), options)
        return paths[:: max(len(paths) // count, 1)][:count]

    for name, paths in [
        ("things/", sample(options.photos, "things/*.jpg", 300)),
        ("FairFace 6,000-7,999", sample(options.faces, "fairface/val/[67]???.jpg")),
        ("CFP's profiles", sample(options.faces, "cfp/Data/Images/*/profile/*.jpg")),
        ("Yale B", sample(options.faces, "yaleb/*/*.jpg")),
    ]:
        shown = [
            sum(shows_a_face(find_faces(read_photo(path), search.args[0], cropped=True)[0]) for path in paths)
            for search in searches[:-1]
        ]
        yield f"Crops that show a face: {name}, of {len(paths)}", [*shown, "-"]


def times(searches, options):
    random, heads = np.random.default_rng(0), lfw(options, 100)
    backgrounds = sorted(options.photos.glob("nobody/*.jpg"))[::2]

    def scenes(size, face):
        return [scene(each, heads[:4], size, face, "upright", random)[0] for each in backgrounds]

    for name, photos in [
        ("an LFW photo", [path.read_bytes() for path in heads]),
        ("1280 x 720, four faces", scenes((1280, 720), 90)),
        ("4000 x 3000, four faces", scenes((4000, 3000), 300)),
    ]:
        seconds = np.zeros(len(searches))
        for number, search in enumerate(searches):
            search(photos[0])
            start = time.process_time()
            for photo in photos:
                search(photo)
            seconds[number] = time.process_time() - start
        yield f"Milliseconds: {name}", [f"{1000 * each / len(photos):.1f}" for each in seconds]


def main():
    parts = {part.__name__: part for part in (recall, groups, agreement, false, crops, times)}
    parser = argparse.ArgumentParser(description=__doc__)
    for folder in ("faces", "photos", "weights"):
        parser.add_argument(folder, type=Path)
    parser.add_argument("--only", nargs="+", choices=parts, default=list(parts))
    parser.add_argument("--lfw", type=int, default=1500, help="LFW photos to compare with plain YuNet on")
    parser.add_argument("--tuning", action="store_true", help="use the half that thresholds are set on")
    options = parser.parse_args()
    cv2.setNumThreads(1)
    searches = [partial(boxes, Scout()), partial(boxes, YuNet(YUNET.prepared())), Plain(options.weights)]
    print("| | `builtin` | `pretrained` | Plain YuNet |\n|---|---|---|---|")
    for part in options.only:
        for name, cells in parts[part](searches, options):
            print("|", " | ".join(map(str, [name, *cells])), "|", flush=True)


if __name__ == "__main__":
    main()
