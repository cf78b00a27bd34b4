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
from peers_opencv import Pipeline
from peers_scenes import KINDS, scene, write_phone_photos

import facegraph
from facegraph.base.arrays import unit_length
from facegraph.base.parallel import Workers
from facegraph.base.runtime import Network
from facegraph.base.threads import single_threaded_libraries
from facegraph.images import read_photo
from facegraph.networks import sface_onnx, weights
from facegraph.networks.alignment import arcface_chip

YUNET = weights.home() / "face_detection_yunet_2023mar.onnx"
SFACE = weights.home() / "face_recognition_sface_2021dec_int8bq.onnx"


def peer_weights(folder):
    """The same weights for OpenCV, which refuses SFace's file while it lists its weights as inputs."""
    import onnx

    model = onnx.load(SFACE)
    del model.graph.input[1:]
    onnx.save(model, path := Path(folder, "sface.onnx"))
    return [{"files": [str(YUNET), str(path)]}]


def phone_photos(backgrounds, probes, count, folder):
    return write_phone_photos(*materials(backgrounds, probes), int(count), Path(folder))


def frames(backgrounds, probes, count, *peer_files):
    """`faces` on frames in memory. Each side has every core, and spreads its work as it does by default."""
    places, portraits = materials(backgrounds, probes)
    chance, peer, model = np.random.default_rng(0), Pipeline(*peer_files), facegraph.load_model("pretrained")
    for widths in KINDS[:3]:
        scenes = [
            scene(place, portraits, widths, (1280, 720), chance)[0].copy() for place in places[: int(count)]
        ]
        both = [(bgr, bgr[..., ::-1].copy()) for bgr in scenes]
        works = {
            "peer": lambda frame: peer.faces(frame[0]),
            "ours": lambda frame: facegraph.faces(frame[1], model=model),
        }
        found = {name: sum(len(work(frame)) for frame in both) for name, work in works.items()}
        yield {"faces": len(widths), "frames": len(both), "found": found, "ms": medians(works, both * 3)}


def network(faces, count, *peer_files):
    """SFace alone on one core, and how near its integers come to the float network on each kind of face."""
    model, published = facegraph.load_model("pretrained"), SFACE.read_bytes()
    fast, exact = (Network(sface_onnx.prepare(published, exact=exact)) for exact in (False, True))
    kinds = {
        "LFW": ("lfw/*/*.jpg", False),
        "CFP profiles": ("cfp/Data/Images/*/profile/*.jpg", True),
        "FairFace 7,000-7,999": ("fairface/val/7???.jpg", True),
        "Yale B, all lights": ("yaleb/*/*.jpg", True),
    }
    cosines = {}
    for kind, (pattern, cropped) in kinds.items():
        paths = sorted(Path(faces).glob(pattern))
        chosen = paths[:: len(paths) // int(count)][: int(count)]
        chips = [arcface_chip(face) for path in chosen for face in model.analyse(path, cropped)[:1]]
        planes = np.array(chips, np.float32).transpose(0, 3, 1, 2).copy()
        cosines[kind] = (
            (unit_length(fast.batch(planes)) * unit_length(exact.batch(planes))).sum(axis=1).tolist()
        )
    with single_threaded_libraries():
        peer = cv2.FaceRecognizerSF.create(peer_files[1], "")
        works = {
            "peer": peer.feature,
            "ours": lambda chip: fast(chip.transpose(2, 0, 1).astype(np.float32, order="C")),
        }
        return [{"ms": medians(works, chips), "cosines": cosines}]


def medians(works, inputs):
    times = {name: [] for name in works}
    for start in range(0, len(inputs), 10):  # In turns, so that a busy moment falls on all alike.
        for name, each in itertools.product(works, inputs[start : start + 10]):
            began = time.perf_counter()
            works[name](each)
            times[name].append(time.perf_counter() - began)
    return {name: 1000 * statistics.median(seconds) for name, seconds in times.items()}


def materials(backgrounds, probes):
    return sorted(Path(backgrounds).rglob("*.jpg")), itertools.cycle(
        sorted(Path(probes).glob("*/*.jpg"))[::3]
    )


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
    parts = {part.__name__: part for part in (peer_weights, phone_photos, frames, network, repeat, cluster)}
    for record in parts[sys.argv[1]](*sys.argv[2:]):
        print(json.dumps(record), flush=True)
