"""A million faces beside a thousand, and beside an exact FAISS scan. For Linux; takes 6 GB of memory.

    python benchmarks/scale.py FACES --model pretrained

Each gallery holds one real LFW photo of some people. The rest of its templates are synthetic: drawn from a
normal distribution with the mean and covariance of the real ones. Queries are other photos of those people.
"""

import argparse
import os
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import cv2
import faiss
import numpy as np
from facegraph.recognition.identification import SHORT_LIST

import facegraph
from facegraph.base.arrays import unit_length
from facegraph.base.options import DEFAULT_FMR
from facegraph.base.parallel import Workers
from facegraph.base.threads import single_threaded_libraries
from facegraph.gallery import Gallery, enrolment, store
from facegraph.gallery.binding import ModelBinding
from facegraph.gallery.search import Search
from facegraph.images.folders import find_people
from facegraph.recognition.experts import conditions_in
from facegraph.store.database import Database

CHUNK = 20_000
SMALL = 1000
REPEATS = 5
# Linux's own peak would count the parent's memory before exec, so the command reads its own as it ends.
COMMAND = """import atexit, sys, facegraph.cli
atexit.register(lambda: sys.stderr.write(open("/proc/self/status").read()))
facegraph.cli.main()"""


def real_entries(model, lfw, count):
    """The first two photos of `count` people: (entries to enrol, entries to ask with)."""
    people = [(name, photos) for name, photos in find_people(lfw).items() if len(photos) > 1][:count]
    jobs = [
        (photo, name, enrolment.read_origin(photo)[1], False, None)
        for name, photos in people
        for photo in photos[:2]
    ]
    entries = list(Workers().map(enrolment.prepare, model, jobs))
    pairs = zip(entries[::2], entries[1::2], strict=True)
    return zip(
        *(pair for pair in pairs if not any(isinstance(entry, Exception) for entry in pair)), strict=True
    )


def templates_of(entries):
    return np.stack([np.frombuffer(entry.template, store.TEMPLATE_TYPE) for entry in entries])


def synthetic_templates(model, real, count):
    """Chunks of templates. Each takes a real face's conditions and length, and the mean for those conditions."""
    chance = np.random.default_rng(0)
    parts = list(model.experts.vectors(real).values())
    borders = np.cumsum([part.shape[1] for part in parts])[:-1]
    vectors, conditions = np.hstack(parts), conditions_in(real)
    means = conditions @ np.linalg.lstsq(conditions, vectors)[0]
    _, spreads, axes = np.linalg.svd(vectors - means, full_matrices=False)
    colouring = spreads[:, None] * axes / np.float32(np.sqrt(len(real) - 1))
    for start in range(0, count, CHUNK):
        like = chance.integers(len(real), size=min(CHUNK, count - start))
        drawn = means[like] + chance.standard_normal((len(like), len(colouring)), np.float32) @ colouring
        scaled = [
            unit_length(new) * np.linalg.norm(part, axis=1)[like, None]
            for new, part in zip(np.split(drawn, borders, axis=1), parts, strict=True)
        ]
        yield np.hstack([*scaled, conditions[like]], dtype=real.dtype)


def build(path, model, entries, synthetic):
    """Synthetic faces come four to a person and share one coarse portrait, to spare the disk."""
    portrait = cv2.imdecode(np.frombuffer(entries[0].crop.portrait, np.uint8), cv2.IMREAD_GRAYSCALE)
    coarse = cv2.imencode(
        ".png", np.kron(portrait[8::16, 8::16], np.ones((16, 16), np.uint8)), [cv2.IMWRITE_PNG_COMPRESSION, 9]
    )[1].tobytes()
    crop = entries[0].crop._replace(portrait=coarse, source=None)
    database = Database(path)
    enrolment.commit(database, ModelBinding(database, model), entries)
    for number, chunk in enumerate(synthetic):
        with database.writing() as connection:
            for face, template in enumerate(chunk, number * CHUNK):
                name = f"Synthetic {face // 4}"
                store.add_face(
                    connection, name, crop._replace(digest=str(face)), store.template_bytes(template)
                )
    return database


def clocks():
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return np.array([time.perf_counter(), time.process_time() + children.ru_utime + children.ru_stime])


def seconds(work, *arguments):
    """Elapsed and CPU time."""
    start = clocks()
    work(*arguments)
    return clocks() - start


def measure_search(database, model, chunks, queries):
    search = Search(database, ModelBinding(database, model))

    def best_score(query):
        return model.score(query[None], search.shortlist(model, query, SHORT_LIST["auto"]).templates).max()

    first = seconds(best_score, queries[0])
    exact = faiss.IndexFlatIP(queries.shape[1])
    for chunk in chunks:
        exact.add(chunk.astype(np.float32))
    ours, theirs = [], []
    for batch in np.array_split(queries[:200], 20):  # In turns, so that both meet the same load.
        theirs.append(seconds(exact.search, batch[:1].astype(np.float32), 1))
        ours += [seconds(best_score, query) for query in batch]
    truth = np.max([model.score(queries, chunk).max(axis=1) for chunk in chunks], axis=0)
    found = np.array([best_score(query) for query in queries]) >= truth - 1e-3
    named = model.false_match_rate(truth) * sum(map(len, chunks)) <= DEFAULT_FMR
    print(f"building the index, once: {first[0]:.1f} s elapsed, {first[1]:.1f} s CPU")
    report("search, FAISS exact / ours", theirs, ours)
    print(f"exact best match found: {found.sum()} of {len(found)} queries")
    print(f"  of those whose best match is good enough to be named: {found[named].sum()} of {named.sum()}")


def measure_commands(paths, model, photo, faces):
    times, peaks = {}, {}
    for _ in range(REPEATS):
        for size, path in paths.items():
            start = clocks()
            command = [sys.executable, "-c", COMMAND, "identify", path, photo, "--json"]
            run = subprocess.run(command, capture_output=True)
            times.setdefault(("identify, whole process", size), []).append(clocks() - start)
            assert run.returncode == 0, run.stdout + run.stderr
            peaks[size] = int(run.stderr.split(b"VmHWM:")[1].split()[0]) * 1024
    for size, path in paths.items():
        with Gallery(path, model=model) as gallery:
            for _ in range(REPEATS):
                for work, arguments in ((gallery.enroll, ("Visitor", photo)), (gallery.forget, ("Visitor",))):
                    times.setdefault((f"{work.__name__} one person", size), []).append(
                        seconds(work, *arguments)
                    )
                    # So that each change has a block of the index to erase.
                    gallery.identify(photo, method="graph")
    for work in dict.fromkeys(work for work, _ in times):
        report(f"{work}, {faces:,} / {SMALL:,} faces", times[work, "large"], times[work, "small"])
    large, small = peaks["large"], peaks["small"]
    print(
        f"peak MiB of identify: {large / 2**20:.0f} / {small / 2**20:.0f}; in all, {large / faces:.0f} bytes a face"
    )


def report(label, first, second):
    medians = zip(
        ("elapsed", "CPU"), np.median(first, axis=0) * 1000, np.median(second, axis=0) * 1000, strict=True
    )
    print(
        f"{label}:",
        "; ".join(f"{clock} {a:.1f} / {b:.1f} ms = {a / b:.1f}" for clock, a, b in medians),
        flush=True,
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", metavar="FACES", type=Path, help="the folder that holds lfw/")
    parser.add_argument("--model", default="builtin")
    parser.add_argument("--faces", type=int, default=1_000_000)
    parser.add_argument("--people", type=int, default=800, help="real people, at most 1000")
    arguments = parser.parse_args()
    model = facegraph.load_model(arguments.model)
    faiss.omp_set_num_threads(1)
    with tempfile.TemporaryDirectory() as folder, single_threaded_libraries():
        enrolled, asking = real_entries(model, arguments.data / "lfw", arguments.people)
        real, queries = templates_of(enrolled), templates_of(asking)
        print(f"{model.name}: real templates {real.shape}, load {os.getloadavg()[0]:.1f}")
        paths = {size: Path(folder, f"{size}.db") for size in ("small", "large")}
        both = np.vstack([real, queries])
        build(paths["small"], model, enrolled, synthetic_templates(model, both, SMALL - len(real))).close()
        synthetic = list(synthetic_templates(model, both, arguments.faces - len(real)))
        database = build(paths["large"], model, enrolled, synthetic)
        measure_search(database, model, [real, *synthetic], queries)
        database.close()
        measure_commands(paths, model, asking[0].crop.source, arguments.faces)


if __name__ == "__main__":
    main()
