"""The photo library at 200,000 faces: whole commands, with their time and memory. Needs Linux.

    python benchmarks/library_scale.py lfw.db WORK

lfw.db comes from `library.py --keep`. Synthetic photos of two faces each are added to it. Their templates are
drawn like LFW's, between people and within one; their crops are LFW's again; their files are empty, and
their groups are given. The largest person has 8% of the faces, and the next ones a half, a third and so on.
All but every fourth of the 400 largest are named by 20 faces, and the others are left unnamed.
"""

import argparse
import os
import shutil
import statistics
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from facegraph.detection.face import Box
from facegraph.gallery import Gallery, judging, naming
from facegraph.store import photos, queries, sightings

NAMED, FACES_NAMED, ADDED = 400, 20, 100
# A small process of its own, since a child's peak memory counts what its parent held when it started.
LAUNCHER = """
import resource, subprocess, sys, time
began = time.perf_counter()
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
usage = resource.getrusage(resource.RUSAGE_CHILDREN)
print(time.perf_counter() - began, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)
"""


def synthetic_templates(real, groups, people, random):
    """A template for each entry of `people`, like the `real` ones, whose `groups` stand for real people."""
    templates = real[random.integers(len(real), size=len(people))]
    parts = dict(templates.parts)
    _, group_of, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    for name, vectors in real.vectors.items():
        means = np.zeros((len(sizes), vectors.shape[1]), np.float32)
        np.add.at(means, group_of, vectors / sizes[group_of, None])
        within = np.cov((vectors - means[group_of])[sizes[group_of] >= 5].T)
        values, axes = np.linalg.eigh(np.cov(vectors.T) - within)
        between = (axes * np.maximum(values, 0)) @ axes.T
        made = random.multivariate_normal(vectors.mean(axis=0), between, people.max() + 1).astype(np.float32)[
            people
        ]
        made += random.multivariate_normal(0 * values, within, len(people))
        made *= (np.linalg.norm(templates.vectors[name], axis=1) / np.linalg.norm(made, axis=1))[:, None]
        parts[name] = made
    return replace(templates, parts=parts)


def build(source, work, total):
    random = np.random.default_rng(0)
    with Gallery(shutil.copyfile(source, work / "large.db")) as gallery:
        model, wanted = gallery.model, total - gallery.summary().faces
        with gallery._database.writing() as connection:
            faces, groups = zip(
                *connection.execute("SELECT face, grp FROM sightings WHERE grp ORDER BY 1"), strict=True
            )
            real = model.unpack(queries.template_blobs(connection, faces))
            crops = [queries.crop(connection, face) for face in faces[:1000]]
            shares = 1 / np.arange(1, wanted // 2)
            people = random.choice(len(shares), wanted, p=shares / shares.sum())
            blobs = model.pack(synthetic_templates(real, np.array(groups), people, random))
            (first_group,) = connection.execute("SELECT last_group + 1 FROM library").fetchone()
            for at in range(0, wanted - 1, 2):
                path = work / "photos" / f"{at // 1000:04}" / f"IMG_{at // 2:06}.jpg"
                path.parent.mkdir(parents=True, exist_ok=True)
                path.touch()
                photo = photos.add(connection, photos.Picture(random.bytes(16), random.bytes(64), 4000, 3000))
                photos.set_date(connection, photo, f"{random.integers(1990, 2027)}-01-01T00:00:00")
                stamp = photos.Stamp(0, path.stat().st_mtime_ns, "")
                photos.put_file(connection, photos.File(str(path), photo, stamp, random.bytes(32), 1))
                for row in (at, at + 1):
                    box = Box(1000 + 1000 * (row - at), 1000, 400, 400)
                    face = sightings.add(connection, photo, box, crops[row % len(crops)], blobs[row], None)
                    group = first_group + int(people[row])
                    connection.execute("UPDATE sightings SET grp = ? WHERE face = ?", (group, face))
                photos.refresh(connection, photo)
            connection.execute("UPDATE library SET last_group = ?", (first_group + len(shares),))
            photos.add_folder(connection, str(work / "photos"), cropped=False)
            for person in (person for person in range(NAMED) if person % 4):
                members = sightings.where(connection, "grp = ?", first_group + person)
                naming.name_faces(connection, f"Person {person}", members[:FACES_NAMED], [])
        judging.settle(gallery._database, gallery._binding, new_faces=True)


def run(*arguments):
    """Wall-clock seconds, processor seconds and peak MiB of one command."""
    command = [sys.executable, "-m", "facegraph", *map(str, arguments)]
    output = subprocess.run(
        [sys.executable, "-c", LAUNCHER, *command], capture_output=True, check=True
    ).stdout
    return tuple(map(float, output.split()))


def report(label, runs):
    wall, processor, memory = map(statistics.median, zip(*runs, strict=True))
    print(f"| {label} | {wall:.2f} | {processor:.2f} | {memory:.0f} |", flush=True)
    return wall


def measure(work, repeats):
    path = shutil.copyfile(work / "large.db", work / "measured.db")
    with path.open("rb") as file:
        os.fsync(file.fileno())  # Or the first commit would wait for the whole copy to be written.
    with Gallery(path) as gallery:
        held, model = gallery.summary(), gallery.model.name
        groups = gallery.groups(limit=60, faces_each=1)
        real = [photo.path for photo in gallery.find() if photo.width < 4000]
        most = max(gallery.persons(), key=lambda person: person.photos)
    files = sum(len(names) for _, _, names in os.walk(work / "photos"))
    print(held, f"{path.stat().st_size / held.faces / 1000:.1f} kB a face")
    print("| Command | Seconds | Processor seconds | MiB |\n|---|---|---|---|")

    def timed(label, command, *arguments):
        return report(label, [run(command, path, *arguments) for _ in range(repeats)])

    seconds = timed(f"`scan` of {files:,} unchanged files", "scan", work / "photos")
    listed = timed("the same, with `--json`", "scan", work / "photos", "--json")
    timed("`groups`", "groups")
    timed(f"`groups --json`: all {held.groups:,}", "groups", "--json")
    timed(f"`find --json`: {most.photos:,} photos", "find", most.name, "--json")
    timed("`find`: two people together", "find", "Person 1", "Person 2")
    first = groups[1]
    report(f"`name` one face of a group of {first.size:,}", [run("name", path, "New", first.faces[0].id)])
    for label, some in (
        ("a group of about {:,} faces", groups[-repeats:]),
        ("the largest group, of {:,} faces", groups[:1]),
    ):
        report(
            "`name` " + label.format(some[0].size),
            [run("name", path, f"New {each.id}", each.id) for each in some],
        )
    with Gallery(path) as gallery:
        faces = gallery.faces(most.name, states="recognised", limit=repeats)
    report(
        f"`name` one more face of {most.photos:,}", [run("name", path, most.name, face.id) for face in faces]
    )

    times = {"large": [], "empty": []}
    for turn in range(repeats):
        shutil.rmtree(folder := work / f"new-{turn}", ignore_errors=True)
        folder.mkdir()
        for number, photo in enumerate(real[turn :: len(real) // ADDED][:ADDED]):
            ImageOps.mirror(Image.open(photo)).save(folder / f"{number}.jpg")
        (work / "empty.db").unlink(missing_ok=True)
        times["empty"].append(run("scan", work / "empty.db", folder, "--model", model))
        times["large"].append(run("scan", path, folder))
    empty = report(f"`scan` of {ADDED} new photos into an empty gallery", times["empty"])
    large = report("the same, into the large one", times["large"])
    print(f"{files / seconds:,.0f} and {files / listed:,.0f} files a second")
    print(f"Adding photos takes {large / empty:.2f} times as long")
    path.unlink()


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("source", type=Path)
    parser.add_argument(
        "work", type=Path, help="a folder with room for 3 GB; a gallery built there is used again"
    )
    parser.add_argument("--faces", type=int, default=200_000)
    parser.add_argument("--repeats", type=int, default=3)
    arguments = parser.parse_args()
    work = arguments.work.absolute()
    if not (work / "large.db").exists():
        work.mkdir(parents=True, exist_ok=True)
        build(arguments.source, work, arguments.faces)
    measure(work, arguments.repeats)


if __name__ == "__main__":
    main()
