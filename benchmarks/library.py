"""The photo library on LFW: scan it, name one group of each person with five or more photos, and find them.

    python benchmarks/library.py FACES --model pretrained --keep lfw.db

FACES holds lfw/. A photo's subject is its most central face. `--keep` leaves the scanned, unnamed gallery
there for library_scale.py, and takes it up again if it exists.
"""

import argparse
import random
import shutil
import tempfile
from collections import Counter, defaultdict
from pathlib import Path

import numpy as np

import facegraph
from facegraph.gallery import Gallery
from facegraph.store import queries
from facegraph.store.crops import describe_crops
from facegraph.store.database import Database

LEAST_PHOTOS = 5


def subjects(gallery):
    """By path, the id of the face that covers the middle of each photo."""
    found = {}
    for photo in gallery.find():
        x, y = photo.width / 2, photo.height / 2

        def distance(face, x=x, y=y):
            return np.hypot(face.box.x + face.box.width / 2 - x, face.box.y + face.box.height / 2 - y)

        if (face := min(photo.faces, key=distance, default=None)) and distance(face) < face.box.width / 2:
            found[photo.path] = face.id
    return found


def pairwise(sizes, photos_of):
    def pairs(counts):
        return sum(count * (count - 1) / 2 for count in counts)

    labelled = [groups for person, groups in sizes.items() if person]
    right = sum(pairs(groups.values()) for groups in labelled)
    precision = right / pairs(Counter(group for groups in labelled for group in groups.elements()).values())
    recall = right / pairs(map(len, photos_of.values()))
    return f"precision {precision:.4f}, recall {recall:.4f}, F {2 / (1 / precision + 1 / recall):.4f}"


def name_and_find(gallery, photos_of, subject_of):
    person_of = {face: Path(path).parent.name for path, face in subject_of.items()}
    sizes = defaultdict(Counter)
    for group in gallery.groups():
        for face in group.faces:
            sizes[person_of.get(face.id)][group.id] += 1
    print(f"Pairs of subjects in one group: {pairwise(sizes, photos_of)}")
    wanted = [person for person, photos in photos_of.items() if len(photos) >= LEAST_PHOTOS]
    for person in wanted:
        gallery.name(person, sizes[person].most_common(1)[0][0])

    named, total = gallery.people(), sum(len(photos_of[person]) for person in wanted)
    print(f"{len(wanted)} people with {total} photos; {len(named)} have a name")
    for suggested in (False, True):
        counts = Counter()
        for person in named:
            for face in (face for photo in gallery.find(person, suggested=suggested) for face in photo.faces):
                kind = "bystander" if face.id not in person_of else person_of[face.id] == person
                counts[kind] += 1
                counts[face.state] += kind is True
        print(
            f"  find{' --suggested' * suggested}: precision {counts[True] / (counts[True] + counts[False]):.4f} "
            f"({counts[False]} wrong), recall {counts[True] / total:.4f} ({counts['confirmed']} confirmed, "
            f"{counts['recognised']} recognised); also {counts['bystander']} bystanders, who have no labels"
        )


def compare_crops(path, model, lfw, subject_of, pairs_wanted):
    """LFW's pairs, by the templates made from the photos and by those that `reindex` makes from the crops."""
    rows = [line.split() for line in (lfw / "pairs.txt").read_text().splitlines()[1:]]
    rows = random.Random(0).sample(rows, min(pairs_wanted, len(rows)))
    same = np.array([len(row) == 3 for row in rows])
    sides = [(row[:2], (row[0], row[2]) if len(row) == 3 else row[2:]) for row in rows]
    pairs = [
        [subject_of.get(str(lfw / name / f"{name}_{int(n):04}.jpg")) for name, n in pair] for pair in sides
    ]
    faces = sorted({face for pair in pairs for face in pair if face})
    database = Database(path)
    with database.reading() as connection:
        originals = queries.template_blobs(connection, faces)
        # As for another model, which places the landmarks afresh.
        crops = [queries.crop(connection, face)._replace(framed_by="") for face in faces]
    database.close()
    right = {}
    for kind, blobs in (
        ("photos", originals),
        ("crops", [describe_crops(model, [crop])[0] for crop in crops]),
    ):
        templates = dict(zip(faces, model.unpack(blobs), strict=True))
        scores = np.array(
            [model.score(templates[a], templates[b]).item() if a and b else np.nan for a, b in pairs]
        )
        cut = max(scores[np.isfinite(scores)], key=lambda at: np.sum((scores >= at) == same))
        right[kind] = np.mean(((scores >= cut) == same) & np.isfinite(scores))
        accepted = np.mean(scores[same] >= model.scorer.threshold(0.001))
        print(
            f"  from {kind}: accuracy {right[kind]:.4f} at its best threshold; {accepted:.4f} of true pairs pass 0.1%"
        )
    error = np.sqrt(right["photos"] * (1 - right["photos"]) / len(rows))
    print(f"  loss {right['photos'] - right['crops']:.4f}, standard error {error:.4f}, on {len(rows)} pairs")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("faces", type=Path)
    parser.add_argument("--model", default="pretrained")
    parser.add_argument("--keep", type=Path)
    parser.add_argument("--jobs", type=int)
    parser.add_argument("--pairs", type=int, default=6000, help="0 leaves out the comparison of crops")
    arguments = parser.parse_args()
    lfw, model = (arguments.faces / "lfw").absolute(), facegraph.load_model(arguments.model)
    photos_of = defaultdict(list)
    for photo in sorted(lfw.glob("*/*.jpg")):
        photos_of[photo.parent.name].append(photo)
    # LFW lies in order of person, which would flatter the grouping of a scan that is under way.
    photos = [photo for theirs in photos_of.values() for photo in theirs]
    random.Random(0).shuffle(photos)

    with tempfile.TemporaryDirectory() as temporary:
        path = arguments.keep or Path(temporary, "scanned.db")
        with Gallery(path, model=model) as gallery:
            outcomes = Counter(
                file.status for file in gallery.scan(photos, workers=facegraph.Workers(arguments.jobs))
            )
            held, subject_of = gallery.summary(), subjects(gallery)
        print(f"{dict(outcomes)}: {held.faces} faces in {held.groups} groups; {len(subject_of)} subjects")
        print(f"{path.stat().st_size / held.faces / 1000:.1f} kB a face on disk")
        with Gallery(shutil.copyfile(path, Path(temporary, "named.db")), model=model) as gallery:
            name_and_find(gallery, photos_of, subject_of)
        if arguments.pairs:
            compare_crops(path, model, lfw, subject_of, arguments.pairs)


if __name__ == "__main__":
    main()
