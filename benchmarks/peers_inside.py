"""The parts of peers.py that need NumPy or the library. Each runs as a process and prints JSON lines."""

import itertools
import json
import os
import statistics
import subprocess
import sys
import time
from pathlib import Path

import cv2
import numpy as np
import psutil

import facegraph
from facegraph.base.parallel import Workers
from facegraph.base.runtime import Network
from facegraph.base.threads import single_threaded_libraries
from facegraph.images import read_photo
from facegraph.networks import weights
from facegraph.networks.dlib_onnx import convert_to_onnx

PHONE_WIDTH, PHONE_HEIGHT = 4032, 3024


def enlarge(source, target, count):
    """Stand-ins for phone photos: a face of about 900 pixels, and sensor noise, which sets a JPEG's cost."""
    noise = np.random.default_rng(0).normal(0, 3, (PHONE_HEIGHT, PHONE_WIDTH, 1)).astype(np.int16)
    for path in sorted(Path(source).glob("*/*.jpg"))[: int(count)]:
        photo = cv2.resize(cv2.imread(str(path)), (2000, 2000), interpolation=cv2.INTER_CUBIC)
        above, beside = (PHONE_HEIGHT - 2000) // 2, (PHONE_WIDTH - 2000) // 2
        padded = cv2.copyMakeBorder(photo, above, above, beside, beside, cv2.BORDER_REPLICATE)
        output = Path(target, path.parent.name, path.name)
        output.parent.mkdir(parents=True)
        cv2.imwrite(
            str(output), (padded + noise).clip(0, 255).astype(np.uint8), [cv2.IMWRITE_JPEG_QUALITY, 92]
        )
        yield {"bytes": output.stat().st_size}


def describe(lfw, count):
    builtin = facegraph.load_model("builtin")
    # As its makers published it, in float32, and with no time for alignment counted against it.
    network = Network(convert_to_onnx((weights.home() / weights.DLIB.name).read_bytes(), exact=True))
    chip = np.random.default_rng(0).uniform(0, 255, (3, 150, 150)).astype(np.float32)
    faces = [builtin.find_faces(path, cropped=True)[0] for path in some_photos(lfw, int(count))]
    flow = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_MEDIUM)
    works = {
        "`builtin`": lambda face: builtin.describe([face]),
        "dlib's network in onnxruntime": lambda face: network(chip),
        "OpenCV DIS flow, medium": lambda face: flow.calc(faces[0].crop, face.crop, None),
    }
    times = {name: [] for name in works}
    with single_threaded_libraries():
        for batch in np.array_split(faces, 5):  # In turns, so that a busy moment falls on all alike.
            for name, face in itertools.product(works, batch):
                start = time.perf_counter()
                works[name](face)
                times[name].append(time.perf_counter() - start)
    return [{"work": name, "milliseconds": 1000 * statistics.median(times[name])} for name in works]


def repeat(lfw, gallery_path, calls):
    """Call `verify` and `Gallery.identify`, never twice on the same pixels, so that a leaky cache shows."""
    crops = [np.ascontiguousarray(read_photo(path)[65:185, 65:185]) for path in some_photos(lfw, 20)]

    def call(gallery, number):
        probe = crops[number % len(crops)].copy()
        probe[60, 56:64] = np.frombuffer(number.to_bytes(8), np.uint8)[:, None]
        if number % 4:
            return gallery.identify(probe, cropped=True, method="graph" if number % 2 else "auto")
        return facegraph.verify(probe, crops[0], model="builtin", cropped=True)

    with facegraph.Gallery(gallery_path, model="builtin") as gallery:
        gallery.enroll("one", crops[0], cropped=True)
        gallery.enroll("two", crops[1], cropped=True)
        for done, outcome in enumerate(Workers().map(call, gallery, range(int(calls))), 1):
            if isinstance(outcome, facegraph.FacegraphError):
                raise outcome
            if done % max(1, int(calls) // 5) == 0:
                yield {"calls": done, "mebibytes": psutil.Process().memory_info().rss / 2**20}


def cluster(few, many):
    """CPU time a photo of each role in `enroll --cluster`, as the difference between two runs."""
    from distributed import LocalCluster

    def enroll(folder, gallery):
        command = [
            sys.executable,
            "-m",
            "facegraph",
            "enroll",
            gallery,
            folder,
            "--model",
            "pretrained",
            "--json",
        ]
        before = seconds_used()
        lines = subprocess.run(
            [*command, "--cluster", local.scheduler_address], capture_output=True
        ).stdout.splitlines()
        return np.array([len(lines), *(seconds_used() - before), Path(gallery).stat().st_size])

    def seconds_used():
        own = os.times()
        workers = sum(sum(psutil.Process(nanny.pid).cpu_times()[:2]) for nanny in local.workers.values())
        return np.array([workers, own.user + own.system, own.children_user + own.children_system])

    with LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0"
    ) as local:
        _, small, large = (
            enroll(folder, f"{folder}-{run}.db") for run, folder in enumerate((few, few, many))
        )
    photos, *costs = large - small
    return [dict(zip(("workers", "scheduler", "client", "bytes"), np.divide(costs, photos), strict=True))]


def some_photos(lfw, count):
    return sorted(Path(lfw).glob("*/*_0001.jpg"))[:count]


if __name__ == "__main__":
    parts = {part.__name__: part for part in (enlarge, describe, repeat, cluster)}
    for record in parts[sys.argv[1]](*sys.argv[2:]):
        print(json.dumps(record), flush=True)
