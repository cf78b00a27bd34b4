"""A million faces beside a thousand, and beside an exact FAISS scan. For Linux; takes up to 5 GB of memory.

    python benchmarks/scale.py FACES --model pretrained

Each gallery holds one real LFW photo of some people. The rest are synthetic people with four faces each, drawn
from normal distributions with the real covariances between people and within one. Queries are other photos
of the real people, and photos of strangers.
"""

import argparse
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import faiss
import numpy as np

import facegraph
from facegraph.base.arrays import unit_length
from facegraph.base.options import DEFAULT_FMR, DEFAULT_TOP
from facegraph.base.parallel import Workers
from facegraph.base.threads import single_threaded_libraries
from facegraph.gallery import Gallery
from facegraph.gallery.binding import ModelBinding
from facegraph.gallery.search import Search
from facegraph.images.folders import find_people
from facegraph.recognition.templates import Templates
from facegraph.store.database import Database

CHUNK = 20_000
FACES_A_PERSON = 4
SMALL = 1000
STRANGERS = 300
REPEATS = 3
# Linux's own peak would count the parent's memory before exec, so the command reads its own as it ends.
COMMAND = """import atexit, sys, facegraph.cli
atexit.register(lambda: sys.stderr.write(open("/proc/self/status").read()))
facegraph.cli.main()"""


def subjects(model, photos):
    faces = Workers().map(lambda model, photo: model.analyse_one(photo), model, photos)
    return [None if isinstance(face, Exception) else face for face in faces]


def joined(faces):
    return Templates.join(face.template for face in faces).widened()


def synthetic_templates(first, second, count):
    """Chunks of templates like the real pairs. Each takes all but its vectors from a real face."""
    chance = np.random.default_rng(0)

    def like(sample, rows):
        _, spreads, axes = np.linalg.svd(sample, full_matrices=False)
        return chance.standard_normal((rows, len(axes)), np.float32) @ (
            spreads[:, None] * axes / len(sample) ** 0.5
        )

    for start in range(0, count, CHUNK):
        size = min(CHUNK, count - start)
        chunk = first[chance.integers(len(first), size=size)]
        for name, a in first.vectors.items():
            b = second.vectors[name]
            # The mean of a pair holds half of the variation within a person, and this adds the other half.
            people = a.mean(axis=0) + like((a + b) / 2 - a.mean(axis=0), -(-size // FACES_A_PERSON))
            drawn = people.repeat(FACES_A_PERSON, axis=0)[:size] + like((a - b) / 2, size)
            chunk.parts[name][:] = unit_length(drawn) * np.linalg.norm(
                chunk.parts[name], axis=1, keepdims=True
            )
        yield chunk


def build(path, model, real, synthetic):
    """Synthetic faces go straight into the tables that a search reads. They have no crops."""
    with Gallery(path, model=model) as gallery:
        for _ in gallery.enroll_many((f"Real {number}", face) for number, face in enumerate(real)):
            pass
    database, first = Database(path), len(real) + 1
    with database.writing() as connection:
        blobs = [blob for chunk in synthetic for blob in model.pack(chunk)]
        people = [first + number // FACES_A_PERSON for number in range(len(blobs))]
        names = ((person, f"Synthetic {person}") for person in people[::FACES_A_PERSON])
        connection.executemany("INSERT INTO people (id, name) VALUES (?, ?)", names)
        connection.executemany("INSERT INTO faces (id, person) VALUES (?, ?)", enumerate(people, first))
        connection.executemany("INSERT INTO templates VALUES (?, ?)", enumerate(blobs, first))
        # The next face's id follows that of the last crop.
        connection.execute("INSERT INTO crops (face) VALUES (?)", (first + len(blobs) - 1,))
        connection.execute("UPDATE gallery SET faces = faces + ?", (len(blobs),))
    return database


def milliseconds(work, *arguments, **options):
    start = time.perf_counter()
    work(*arguments, **options)
    return 1000 * (time.perf_counter() - start)


def measure_search(database, model, chunks, queries):
    search = Search(database, ModelBinding(database, model))
    owners = np.concatenate(
        [np.arange(len(chunks[0])), len(chunks[0]) + np.arange(sum(map(len, chunks[1:]))) // FACES_A_PERSON]
    )

    def best_match(face):
        pool = search.shortlist(model, face.template, 1)[0].pool
        return pool.people, model.score(face.template, pool.templates).max()

    def name(face):
        return search.name_faces([face], top=DEFAULT_TOP, method="graph", fmr=DEFAULT_FMR)

    print(f"building the index, once: {milliseconds(best_match, queries['enrolled people'][0]) / 1000:.1f} s")
    exact = faiss.IndexFlatIP(vectors(chunks[0]).shape[1])
    for chunk in chunks:
        exact.add(vectors(chunk))
    for kind, faces in queries.items():
        times = {"FAISS": [], "best match": [], f"{DEFAULT_TOP} candidates": []}
        for start in range(0, len(faces), 50):  # In turns, so that all meet the same load.
            times["FAISS"].append(milliseconds(exact.search, vectors(faces[start].template), 1))
            for work, row in zip((best_match, name), list(times.values())[1:], strict=True):
                row += [milliseconds(work, face) for face in faces[start : start + 50]]
        peer = np.median(times.pop("FAISS"))
        print(f"\n{len(faces)} photos of {kind}; FAISS's exact scan takes {peer:.1f} ms")
        for work, row in times.items():
            median = np.median(row)
            print(f"  {work}: median {median:.2f} ms, {peer / median:.1f} times; mean {np.mean(row):.2f} ms")
        truth, scores = exact_best(model, joined(faces), chunks)
        found = np.array(
            [owners[row] + 1 in best_match(face)[0] for row, face in zip(truth, faces, strict=True)]
        )
        named = model.scorer.search_rate(scores, owners[-1] + 1) <= DEFAULT_FMR
        print(f"  exact best match found: {found.sum()} ({found.mean():.1%})")
        print(f"  where it is good enough to be named: {found[named].sum()} of {named.sum()}", flush=True)


def vectors(templates):
    return np.hstack(list(templates.vectors.values()))


def exact_best(model, queries, chunks):
    """The row and the score of each query's best face, by scoring every one."""
    rows, best, start = np.zeros(len(queries), int), np.full(len(queries), -np.inf), 0
    for chunk in chunks:
        scores = model.score(queries, chunk)
        tops = scores.max(axis=1)
        rows, best = np.where(tops > best, start + scores.argmax(axis=1), rows), np.maximum(tops, best)
        start += len(chunk)
    return rows, best


def measure_commands(paths, model, photo):
    for size, path in paths.items():
        command = [sys.executable, "-c", COMMAND, "identify", path, photo, "--json", "--method", "graph"]
        report = subprocess.run(command, capture_output=True, check=True).stderr
        runs = [milliseconds(subprocess.run, command, capture_output=True) for _ in range(REPEATS)]
        times = {"identify, whole process": runs}
        with Gallery(path, model=model) as gallery:
            for _ in range(REPEATS):
                for work, arguments in ((gallery.enroll, ("Visitor", photo)), (gallery.forget, ("Visitor",))):
                    times.setdefault(work.__name__, []).append(milliseconds(work, *arguments))
                    next_search = milliseconds(gallery.identify, photo, method="graph")
                    times.setdefault("the next search", []).append(next_search)
        print(
            f"\n{size:,} faces; identify peaks at {int(report.split(b'VmHWM:')[1].split()[0]) / 1024:.0f} MiB"
        )
        for work, row in times.items():
            print(f"  {work}: {np.median(row):.0f} ms")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", metavar="FACES", type=Path, help="the folder that holds lfw/")
    parser.add_argument("--model", default="pretrained")
    parser.add_argument("--faces", type=int, default=1_000_000)
    parser.add_argument("--people", type=int, default=800, help="real people, at most 1000")
    options = parser.parse_args()
    model = facegraph.load_model(options.model)
    faiss.omp_set_num_threads(1)
    people = list(find_people(options.data / "lfw").values())
    known = [photos for photos in people if len(photos) > 1][: options.people]
    pairs = zip(*(subjects(model, [photos[turn] for photos in known]) for turn in (0, 1)), strict=True)
    enrolled, asking = zip(*(pair for pair in pairs if all(pair)), strict=True)
    strangers = subjects(model, [photos[0] for photos in people if len(photos) == 1][:STRANGERS])
    queries = {"enrolled people": asking, "strangers": list(filter(None, strangers))}
    real = joined(enrolled), joined(asking)
    with tempfile.TemporaryDirectory() as folder, single_threaded_libraries():
        paths = {size: Path(folder, f"{size}.db") for size in (SMALL, options.faces)}
        build(paths[SMALL], model, enrolled, synthetic_templates(*real, SMALL - len(enrolled))).close()
        synthetic = list(synthetic_templates(*real, options.faces - len(enrolled)))
        database = build(paths[options.faces], model, enrolled, synthetic)
        measure_search(database, model, [real[0], *synthetic], queries)
        database.close()
        measure_commands(paths, model, known[0][1])


if __name__ == "__main__":
    main()
