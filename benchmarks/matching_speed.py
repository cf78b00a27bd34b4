"""The matcher's speed: CPU time on one core, taken in turns with DIS, then two cores against one."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from functools import cache, partial

import cv2
import numpy as np
from matching_faces import Faces, dis_flow

from facegraph.matching import PRESETS, match, prepare, register
from facegraph.matching.expert import fit_dense_expert

ROUNDS = 5
FIRST_CALL = """
import time, numpy
from facegraph.matching import register
start = time.process_time()
register(numpy.eye(100), numpy.eye(100))
print(time.process_time() - start)
"""


def speed(faces: Faces) -> Iterator[list[str]]:
    found = faces.test("london", lambda photo: photo.person < "030")
    gallery = [face for photo, face in found if face and photo.in_gallery]
    probes = [face for photo, face in found if face and not photo.in_gallery]
    pairs = [(gallery[number % len(gallery)], probe) for number, probe in enumerate(probes[:24])]
    reference = faces.reference("london")
    start = time.process_time()
    expert = fit_dense_expert(*reference)
    fit_seconds = time.process_time() - start
    paper = fit_dense_expert(*(part[:60] for part in reference), preset="him2009")
    dis, prepared = dis_flow(), cache(lambda face, preset: prepare(face.crop, PRESETS[preset]))
    random = np.random.default_rng(0)

    def unseen(face):
        face.crop.flat[:8] = random.integers(0, 256, 8)  # Enough to miss the expert's cache.
        return face

    timed = {
        "DIS, medium": lambda a, b: dis(a.crop, b.crop),
        "default expert: match and score": lambda a, b: expert.score(b, [a]),
        "default: match": lambda a, b: match(prepared(a, "default"), prepared(b, "default")),
        "default: register, features included": lambda a, b: register(a.crop, b.crop),
        "him2009 expert: match and score": lambda a, b: paper.score(b, [a]),
        "him2009: match": lambda a, b: match(prepared(a, "him2009"), prepared(b, "him2009")),
        "default expert, two new faces": lambda a, b: expert.score(unseen(b), [unseen(a)]),
    }
    rounds = [[_milliseconds(work, pairs) for work in timed.values()] for _ in range(ROUNDS)]
    medians = np.median(rounds, axis=0)
    yield ["work", "ms a pair", "times DIS"]
    for name, median in zip(timed, medians, strict=True):
        yield [name, f"{median:.2f}", f"{median / medians[0]:.2f}"]
    yield [f"fit on {len(reference[0])} faces", f"{fit_seconds:.1f} s"]

    with tempfile.TemporaryDirectory() as empty:
        for name in ("first call, compiling", "first call, from Numba's cache"):
            seconds = subprocess.check_output(
                [sys.executable, "-c", FIRST_CALL], env=os.environ | {"NUMBA_CACHE_DIR": empty}
            )
            yield [name, f"{float(seconds):.1f} s"]

    for preset, count in (("default", 300), ("him2009", 8)):
        job = partial(_match_often, pairs[0][0].crop, pairs[0][1].crop, preset)
        for kind, executor in (("threads", ThreadPoolExecutor), ("processes", ProcessPoolExecutor)):
            with executor(2) as pool:
                one, two = np.min(
                    [[_wall_seconds(pool, job, [count] * jobs) for jobs in (1, 2)] for _ in range(ROUNDS)],
                    axis=0,
                )
            yield [f"{preset}: two {kind} against one", f"{2 * one / two:.2f} times"]


def _milliseconds(work: Callable, pairs: list) -> float:
    for _ in range(2):  # The first pass prepares the faces.
        start = time.process_time()
        for pair in pairs:
            work(*pair)
    return 1000 * (time.process_time() - start) / len(pairs)


def _match_often(source: np.ndarray, target: np.ndarray, preset: str, count: int) -> None:
    cv2.setNumThreads(1)
    pair = prepare(source, PRESETS[preset]), prepare(target, PRESETS[preset])
    for _ in range(count):
        match(*pair)


def _wall_seconds(pool, job: Callable, counts: list[int]) -> float:
    start = time.perf_counter()
    list(pool.map(job, counts))
    return time.perf_counter() - start
