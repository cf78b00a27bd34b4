"""Kill enroll, scan, forget and reindex at random times, and check the gallery after each kill. Needs fork().

    python benchmarks/crashes.py --kills 250

After a kill the gallery must open, hold all that was acknowledged and be of one model. After a second run it
must equal a gallery that was never interrupted. Every other kill waits for a transaction to begin.
"""

import argparse
import multiprocessing
import os
import random
import shutil
import sqlite3
import tempfile
import time
from collections import Counter
from contextlib import closing
from dataclasses import replace
from importlib.resources import files
from pathlib import Path

import numpy as np
from PIL import Image

import facegraph
from facegraph.base.parallel import Workers
from facegraph.base.threads import single_threaded_libraries
from facegraph.gallery import Gallery, batches, reindexing
from facegraph.gallery.areas import Area
from facegraph.gallery.xmp import rdf, writing
from facegraph.gallery.xmp.regions import Region, Shape

PEOPLE = [f"Person number {number}" for number in range(8)]
STAYING, PASSING = PEOPLE[:4], PEOPLE[4:]


class Jobs:
    """The jobs. Each calls `acknowledge` whenever the gallery has said that a step is done."""

    def __init__(self, folder):
        builtin = facegraph.load_model("builtin")
        portrait = builtin.find_faces(files("facegraph") / "data/portraits/grace_hopper.jpg")[0].portrait
        self.photos = {name: np.roll(portrait, shift, axis=1) for shift, name in enumerate(PEOPLE)}
        descriptor = builtin.experts.graph.descriptor
        negated = replace(descriptor.of_codes, matrix=-descriptor.of_codes.matrix)
        opposite = replace(builtin.experts.graph, descriptor=replace(descriptor, of_codes=negated))
        self.album = folder / "album"
        self.album.mkdir()
        for name in PASSING:
            Image.fromarray(self.photos[name]).save(self.album / f"{name}.png")
            write_name(self.album / f"{name}.png.xmp", name)
        self.other_model = folder / "other.npz"
        replace(builtin, experts=replace(builtin.experts, graph=opposite)).save(self.other_model)

    def enroll(self, gallery, acknowledge, names=PASSING):
        items = [(name, self.photos[name]) for name in names]
        for outcome in gallery.enroll_many(items, cropped=True, workers=Workers(1)):
            assert outcome.error is None
            acknowledge(outcome.name)

    def scan(self, gallery, acknowledge):
        for file in gallery.scan(self.album, cropped=True, workers=Workers(1)):
            assert file.error is None
            acknowledge(Path(file.path).stem)

    def forget(self, gallery, acknowledge):
        for name in PASSING:
            if name in gallery.people():
                gallery.forget(name)
                acknowledge(name)

    def reindex(self, gallery, acknowledge):
        gallery.reindex(self.other_model, workers=Workers(1))
        acknowledge("all")


def write_name(path, name):
    packet = rdf.parse(rdf.EMPTY, "")
    writing.set_names(packet, [Region(name, Area(0.5, 0.5, 0.6, 0.6))], Shape(160, 160, 1))
    path.write_bytes(rdf.serialise(packet))


def run(job, path, acknowledge=lambda step: None):
    with Gallery(path) as gallery:
        job(gallery, acknowledge)


def contents(path):
    """The model's identity, and each person's crop and template."""
    query = """SELECT name, portrait, template FROM faces JOIN people ON people.id = person
        JOIN crops ON crops.face = faces.id JOIN templates ON templates.face = faces.id"""
    with closing(sqlite3.connect(path)) as connection:
        assert connection.execute("PRAGMA integrity_check").fetchone() == ("ok",)
        identity, count = connection.execute("SELECT model_identity, faces FROM gallery").fetchone()
        rows = {name: (portrait, template) for name, portrait, template in connection.execute(query)}
    assert count == len(rows)
    return identity, rows


def is_settled(path):
    """Whether each scanned face has its group, and has been judged."""
    query = "SELECT count(*) FROM sightings, library WHERE grp IS NULL OR face > judged_to"
    with closing(sqlite3.connect(path)) as connection:
        return connection.execute(query).fetchone() == (0,)


def run_and_kill(job, path, delay, wait_for_journal):
    """Returns the steps that were acknowledged, or None if the job ended before the kill."""
    context = multiprocessing.get_context("fork")
    receiver, sender = context.Pipe(duplex=False)
    child = context.Process(target=run, args=(job, path, sender.send))
    child.start()
    time.sleep(delay)
    while wait_for_journal and child.is_alive() and not journal(path).exists():
        time.sleep(0.0001)
    child.kill()
    child.join()
    assert child.exitcode <= 0, "the job failed by itself"
    steps = []
    while receiver.poll():
        steps.append(receiver.recv())
    return steps if child.exitcode else None


def journal(path):
    return Path(f"{path}-journal")


def check_survivor(kind, path, acknowledged, before, after):
    with Gallery(path) as gallery:
        people = gallery.people()
    if not people:
        assert (kind, acknowledged) == ("first enroll", [])
        return
    identity, rows = contents(path)
    assert set(people) == set(rows)
    if kind == "reindex":
        assert (identity, rows) in ([after] if acknowledged else [before, after])
        return
    assert all(row == (before[1] | after[1])[name] for name, row in rows.items())
    assert before[1].keys() & after[1].keys() <= rows.keys()
    assert all((name in rows) == (kind != "forget") for name in acknowledged)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--kills", type=int, default=250)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    chance = random.Random(arguments.seed)
    batches.BATCH_ITEMS = reindexing.BATCH_FACES = 2  # Several commits a job, as in a large one.

    with tempfile.TemporaryDirectory() as temporary, single_threaded_libraries():
        folder = Path(temporary)
        os.environ["FACEGRAPH_HOME"] = temporary  # Nothing is pulled there, so a new gallery takes builtin.
        jobs = Jobs(folder)
        for name, people in (("half", STAYING), ("full", PEOPLE)):
            with Gallery(folder / name) as gallery:
                jobs.enroll(gallery, lambda step: None, people)
        path = folder / "work" / "gallery.db"

        def start_from(start):
            shutil.rmtree(path.parent, ignore_errors=True)
            path.parent.mkdir()
            if start:
                shutil.copy(folder / start, path)

        trials = []
        for kind, start in (
            ("first enroll", None),
            ("enroll", "half"),
            ("scan", "half"),
            ("forget", "full"),
            ("reindex", "full"),
        ):
            job = getattr(jobs, kind.split()[-1])
            start_from(start)
            before = contents(path) if start else (None, {})
            began = time.perf_counter()
            run(job, path)
            trials.append((kind, job, start, before, time.perf_counter() - began, contents(path)))

        kills, in_commit = Counter(), Counter()
        while (done := kills.total()) < arguments.kills:
            kind, job, start, before, seconds, after = trials[done % len(trials)]
            start_from(start)
            wait_for_journal = done // len(trials) % 2 == 0
            acknowledged = run_and_kill(job, path, chance.uniform(0, 1.5 * seconds), wait_for_journal)
            if acknowledged is None:
                continue
            kills[kind] += 1
            in_commit[kind] += journal(path).exists()
            check_survivor(kind, path, acknowledged, before, after)
            run(job, path)
            assert contents(path) == after
            assert is_settled(path)
            left = b"".join(file.read_bytes() for file in path.parent.iterdir())
            for name in before[1].keys() - after[1].keys():
                assert name.encode() not in left
                assert before[1][name][1] not in left

    for kind, count in kills.items():
        print(f"{kind}: {count} kills, {in_commit[kind]} inside a transaction, none lost anything")


if __name__ == "__main__":
    main()
