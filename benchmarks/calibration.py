"""Does the stated false-match rate hold, for everyone and in poor photos? Beside OpenCV's SFace at 0.363.

    python benchmarks/calibration.py FACES [--model NAME|opencv] [--check NAME]

FACES holds the sets of docs/evaluation.md. Prints Markdown. Brackets are 95% intervals, which allow for pairs
that share a photo or a person.
"""

import argparse
import io
import tempfile
from pathlib import Path

import cv2
import numpy as np
from peers_inside import peer_weights
from peers_opencv import SAME_PERSON, Pipeline
from PIL import Image
from spoilers import KNOWN, UNSEEN

from facegraph import Templates, Workers, load_model
from facegraph.base.options import DEFAULT_FMR
from facegraph.evaluation import datasets, metrics
from facegraph.recognition.grouping import group_templates

# The dense second look is too slow for all strangers, so it gets those within this much of the threshold.
WITHIN_REACH = 1.5


class Ours:
    def __init__(self, name):
        self.model = load_model(name)

    def subjects(self, photos, cropped=False):
        """Each photo's central face, or None."""

        def central(model, photo):
            found = model.analyse(photo, cropped, choose=lambda faces: min(faces, key=lambda f: f.off_centre))
            return found[0] if found else None

        return list(Workers().map(central, self.model, photos))

    def decisions(self, faces, first, second, *, every=False):
        """What `verify` says of these pairs. Without `every`, those far below the threshold are left blank."""
        scorer, templates = self.model.scorer, Templates.join(face.template for face in faces)
        scores = scorer.scores(templates, templates)[first, second]
        asked = np.flatnonzero(every | (scores > scorer.threshold(DEFAULT_FMR) - WITHIN_REACH))
        answers = Workers().map(lambda _, at: scorer.verify(faces[first[at]], faces[second[at]]), None, asked)
        decisions = np.full(len(first), "", object)
        decisions[asked] = [answer.decision for answer in answers]
        return decisions


class OpenCV:
    def __init__(self, folder):
        cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_ERROR)
        self.pipeline = Pipeline(*peer_weights(folder)[0]["files"])

    def subjects(self, photos, cropped=False):
        def central(pipeline, photo):
            pixels = cv2.imdecode(np.frombuffer(photo, np.uint8), cv2.IMREAD_COLOR)
            if cropped:  # Its detector needs room around a face.
                pixels = cv2.copyMakeBorder(pixels, *[max(pixels.shape) // 4] * 4, cv2.BORDER_CONSTANT)
            return pipeline.central(pixels)

        return list(Workers().map(central, self.pipeline, photos))

    def decisions(self, faces, first, second, *, every=False):
        cosines = (np.array(faces) @ np.array(faces).T)[first, second]
        return np.where(cosines >= SAME_PERSON, "same", "different")


def share(judge, faces, pairs, units, decision="same", *, true=False):
    """Of the (n, n) `pairs`. A photo without a face is no stranger, but a true pair that was missed."""
    found = np.array([face is not None for face in faces])
    first, second = np.nonzero(np.triu(pairs, 1) & (true | (found & found[:, None])))
    both, rows = found[first] & found[second], np.cumsum(found) - 1
    if not both.any():
        return "no faces"
    said = np.zeros(len(first), bool)
    present = [face for face in faces if face is not None]
    said[both] = judge.decisions(present, rows[first[both]], rows[second[both]], every=true) == decision
    units = np.unique(units, return_inverse=True)[1]
    if true:
        rate = metrics.mean_with_error(said, units[first])
    else:
        rate = metrics.mean_of_pairs(said, units[first], units[second])
    low, high = (100 * end for end in rate.interval(len(said)))
    digits = 1 if rate.value > 0.02 else 2
    return f"{100 * rate.value:.{digits}f} [{low:.{digits}f}, {high:.{digits}f}]"


def read(judge, photos, cropped):
    people = np.array([photo.person for photo in photos])
    return judge.subjects([photo.path.read_bytes() for photo in photos], cropped), people


def fairness(judge, folder):
    """Strangers of one gender called same, %"""
    photos = datasets.load_fairface(folder / "fairface", range(5001, 8001))
    for group in sorted({photo.condition for photo in photos}):
        own = [photo for photo in photos if photo.condition == group]
        faces, people = read(judge, own, cropped=True)
        genders = np.array([photo.peers for photo in own])
        yield group, share(judge, faces, genders[:, None] == genders, people)


def spoilt(judge, folder):
    """Strangers in photos that are spoilt alike called same, %"""
    strangers = sorted(folder.glob("lfw/*/*_0001.jpg"))[7::25][:150]
    for kind, spoil in (KNOWN | UNSEEN).items():
        files = [io.BytesIO() for _ in strangers]
        for path, file in zip(strangers, files, strict=True):
            spoil(Image.open(path).convert("RGB")).save(file, "JPEG", quality=90)
        faces = judge.subjects([file.getvalue() for file in files])
        yield kind, share(judge, faces, np.ones((len(faces),) * 2, bool), np.arange(len(faces)))


def one_camera(judge, folder):
    """Strangers under one camera called same, %"""
    for name, load in (("pointing04", datasets.load_pointing04), ("yaleb", datasets.load_yaleb)):
        faces, people = read(judge, load(folder / name)[::2], cropped=name == "yaleb")
        yield name, share(judge, faces, people[:, None] != people, people)


def cfp(judge, folder):
    """CFP folds 1-3, %"""
    photos = datasets.load_cfp(folder / "cfp", range(1, 4))
    faces, people = read(judge, photos, cropped=True)
    frontal, same = np.array([photo.condition == "frontal" for photo in photos]), people[:, None] == people
    for poses, pairs in (
        ("frontal", frontal & frontal[:, None]),
        ("front and profile", frontal != frontal[:, None]),
    ):
        yield f"{poses}: true pairs called same", share(judge, faces, pairs & same, people, true=True)
        yield (
            f"{poses}: true pairs called different",
            share(judge, faces, pairs & same, people, "different", true=True),
        )
        yield f"{poses}: strangers called same", share(judge, faces, pairs & ~same, people)


def grouping(judge, folder):
    """`group` on the central faces of LFW's people with five or more photos"""
    if isinstance(judge, Ours):
        by_person = datasets.by_person(datasets.load_lfw(folder / "lfw")).values()
        faces, people = read(
            judge, [photo for own in by_person if len(own) >= 5 for photo in own], cropped=False
        )
        places = np.flatnonzero([face is not None and not face.reason for face in faces])
        groups = np.arange(len(faces))  # A poor or missing face stands alone.
        for rows in group_templates(judge.model, Templates.join(faces[at].template for at in places), places):
            groups[places[rows]] = places[rows[0]]
        figures = metrics.pairwise_f_score(groups, people)
        yield from zip(
            ("pairwise F-score", "precision", "recall"), (f"{each:.3f}" for each in figures), strict=True
        )


CHECKS = {check.__name__: check for check in (fairness, spoilt, one_camera, cfp, grouping)}


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("faces", metavar="FACES", type=Path)
    parser.add_argument("--model", action="append", help="default: pretrained, builtin and opencv")
    parser.add_argument("--check", action="append", choices=CHECKS, help="default: all")
    asked = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        names = asked.model or ("pretrained", "builtin", "opencv")
        judges = [OpenCV(scratch) if name == "opencv" else Ours(name) for name in names]
        for check in map(CHECKS.get, asked.check or CHECKS):
            columns = [dict(check(judge, asked.faces)) for judge in judges]
            rows = [[row, *(column.get(row, "") for column in columns)] for row in max(columns, key=len)]
            for row in ([check.__doc__, *names], ["---"] * (len(names) + 1), *rows):
                print(f"| {' | '.join(row)} |")
            print(flush=True)


if __name__ == "__main__":
    main()
