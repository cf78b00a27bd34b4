"""Speed, accuracy and peak memory beside OpenCV's pipeline, as Markdown tables. Linux and macOS.

    python benchmarks/peers.py FACES BACKGROUNDS PEER_PYTHON

FACES holds the face sets, and BACKGROUNDS large JPEGs of nobody. PEER_PYTHON is the interpreter of an
environment with `face_recognition`. `pretrained` must have been pulled. docs/speed.md gives the method.

A child's peak memory counts its parent's, so this file leaves all that is numeric to peers_inside.py.
"""

import argparse
import os
import platform
import statistics
import sys
import tempfile
from functools import cached_property
from pathlib import Path

from peers_process import first_people, in_turns, lfw_people, linked, run, table

HERE = Path(__file__).resolve().parent
FACEGRAPH = (sys.executable, "-m", "facegraph")
INSIDE = (sys.executable, HERE / "peers_inside.py")
PEER = "OpenCV"
RATES = ("", "seconds", "photos a second", "times the peer", "peak MiB")


class Bench(argparse.Namespace):
    """The options, and what several sections share. Of 300 LFW people, one photo is enrolled and three ask."""

    def sized(self, size):
        return max(2, round(size * self.scale))

    def people(self, name, photos):
        return linked(first_people(lfw_people(self.faces, 4), self.sized(300), photos), self.scratch / name)

    @cached_property
    def probes(self):
        return self.people("probes", slice(1, 4))

    @cached_property
    def peer_files(self):
        return run(*INSIDE, "peer_weights", self.scratch).records[0]["files"]

    @property
    def peer(self):
        return (sys.executable, HERE / "peers_opencv.py", *self.peer_files)

    @cached_property
    def galleries(self):
        known, theirs, ours = (
            self.people("known", slice(1)),
            self.scratch / "known.npz",
            self.scratch / "known.db",
        )
        run(*self.peer, "enroll", theirs, known)
        # As crops, so that both sides take the central face, and no photo is refused for its bystanders.
        run(*FACEGRAPH, "enroll", ours, known, "--cropped", "--model", "pretrained", "--json")
        return theirs, ours


def lfw(bench):
    paths = sorted(bench.probes.glob("*/*.jpg"))
    truth = {str(path): [{"person": path.parent.name, "x": 125, "y": 125}] for path in paths}
    compare(bench, f"{len(paths)} LFW photos", bench.probes, truth)


def large(bench):
    folder = bench.scratch / "large"
    photos = run(*INSIDE, "phone_photos", bench.backgrounds, bench.probes, bench.sized(90), folder).records
    megabytes = statistics.fmean(photo["bytes"] for photo in photos) / 1e6
    truth = {photo["path"]: photo["planted"] for photo in photos}
    compare(bench, f"{len(photos)} photos of 12 megapixels, {megabytes:.1f} MB each", folder, truth)


def compare(bench, title, folder, truth):
    theirs, ours = bench.galleries
    commands = {
        PEER: lambda turn: (*bench.peer, "identify", theirs, folder),
        "`identify`": lambda turn: (*FACEGRAPH, "identify", ours, folder, "--json"),
        "`scan`": lambda turn: (*FACEGRAPH, "scan", f"{folder}-{turn}.db", folder, "--json"),
    }
    runs = in_turns(commands, bench.rounds)
    rows = [
        (*rates(name, measured, runs[PEER], len(truth)), *outcome(measured.records, truth))
        for name, measured in runs.items()
    ]
    known = sum(map(len, truth.values()))
    table(title, (*RATES, "faces", f"of {known} known faces, found", "and ranked first"), rows)


def rates(label, measured, peer, count):
    seconds = measured.seconds
    return (
        label,
        f"{seconds:.1f}",
        f"{count / seconds:.1f}",
        f"{peer.seconds / seconds:.2f}",
        f"{measured.mebibytes:.0f}",
    )


def outcome(records, truth):
    """All faces reported; the known faces whose centre lies in a box; those whose first candidate is right."""
    if "status" in records[0]:  # `scan` prints counts alone.
        return sum(record["faces"] or 0 for record in records), "not printed", "not printed"
    found = right = 0
    for record in records:
        for known in truth[record["path"]]:
            hits = [face for face in record["faces"] if holds(face["box"], known)]
            found += bool(hits)
            right += any(face["candidates"][0]["person"] == known["person"] for face in hits[:1])
    return sum(len(record["faces"]) for record in records), found, right


def holds(box, point):
    x, y, width, height = box
    return 0 <= point["x"] - x <= width and 0 <= point["y"] - y <= height


def frames(bench):
    records = run(
        *INSIDE, "frames", bench.backgrounds, bench.probes, bench.sized(15), *bench.peer_files
    ).records
    rows = [
        (
            each["faces"],
            *side_by_side(each["ms"]),
            f"{each['found']['peer']}; {each['found']['ours']} of {each['faces'] * each['frames']}",
        )
        for each in records
    ]
    header = (
        "faces in the frame",
        "OpenCV, ms",
        "`facegraph.faces`, ms",
        "times the peer",
        "faces found by each",
    )
    table("One 1280 x 720 frame in memory", header, rows)


def network(bench):
    (record,) = run(*INSIDE, "network", bench.faces, bench.sized(150), *bench.peer_files).records
    table(
        "SFace on one core", ("OpenCV, ms", "facegraph, ms", "times the peer"), [side_by_side(record["ms"])]
    )
    rows = [
        (kind, len(cosines), f"{statistics.median(cosines):.4f}", f"{min(cosines):.4f}")
        for kind, cosines in record["cosines"].items()
    ]
    table("Cosine to the float network", ("", "faces", "median", "lowest"), rows)


def side_by_side(ms):
    return f"{ms['peer']:.1f}", f"{ms['ours']:.1f}", f"{ms['peer'] / ms['ours']:.2f}"


def verify(bench):
    pairs = {
        "frontal": next(iter(lfw_people(bench.faces, 2).values()))[:2],
        "front against profile": [
            next((bench.faces / "london").rglob(f"001_{view}.jpg")) for view in ("03", "01")
        ],
    }
    rows = []
    for kind, pair in pairs.items():
        commands = {PEER: lambda turn, pair=pair: (*bench.peer, "verify", *pair)} | {
            model: lambda turn, pair=pair, model=model: (
                *FACEGRAPH,
                "verify",
                *pair,
                "--json",
                "--model",
                model,
            )
            for model in ("pretrained", "builtin")
        }
        runs = in_turns(commands, 3 * bench.rounds)
        rows.append((kind, *(f"{each.seconds:.2f} s, {each.mebibytes:.0f} MiB" for each in runs.values())))
    table("`verify A B`, whole process", ("", PEER, "`pretrained`", "`builtin`"), rows)


def enrolling(bench):
    known = bench.people("enrolled", slice(3))
    runs = {"`face_recognition`": run(bench.peer_python, HERE / "peers_face_recognition.py", known)} | {
        f"`{model}`": run(
            *FACEGRAPH, "enroll", bench.scratch / f"{model}.db", known, "--model", model, "--json"
        )
        for model in ("builtin", "pretrained")
    }
    peer = runs["`face_recognition`"]
    rows = [
        (*rates(name, measured, peer, len(peer.records)), sum(record["added"] for record in measured.records))
        for name, measured in runs.items()
    ]
    table(f"Enrolling {len(peer.records)} LFW photos", (*RATES, "enrolled"), rows)


def memory(bench):
    records = run(
        *INSIDE, "repeat", bench.faces / "lfw", bench.scratch / "repeat.db", bench.sized(5000)
    ).records
    header = ("calls", *(f"{record['calls']:,}" for record in records))
    table(
        "Memory over many calls",
        header,
        [("resident MiB", *(f"{record['mebibytes']:.0f}" for record in records))],
    )


def cluster(bench):
    people = lfw_people(bench.faces, 3)
    few, many = (
        linked(first_people(people, bench.sized(count), slice(3)), bench.scratch / f"dask-{count}")
        for count in (20, 170)
    )
    (cost,) = run(*INSIDE, "cluster", few, many).records
    rows = [
        (role, f"{1000 * cost[role]:.1f} ms", f"{cost[role] * 1e8 / 3600:,.0f} core-hours")
        for role in ("workers", "scheduler", "client")
    ]
    rows.append(("gallery file", f"{cost['bytes'] / 1000:.0f} kB", f"{cost['bytes'] * 1e8 / 1e12:.1f} TB"))
    table("Enrolling on Dask with `pretrained`", ("", "an LFW photo", "times 100 million"), rows)


def main():
    sections = (lfw, large, frames, network, verify, enrolling, memory, cluster)
    by_name = {section.__name__: section for section in sections}
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("faces", metavar="FACES", type=Path)
    parser.add_argument("backgrounds", metavar="BACKGROUNDS", type=Path)
    parser.add_argument("peer_python", metavar="PEER_PYTHON")
    parser.add_argument("--only", nargs="+", choices=by_name, default=list(by_name))
    parser.add_argument("--scale", type=float, default=1, help="multiplies every size")
    parser.add_argument("--rounds", type=int, default=3, help="runs of which the median is taken")
    bench = parser.parse_args(namespace=Bench())
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # Both sides keep their bytecode, as any install does.

    print(f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores, load {os.getloadavg()[0]:.1f}.")
    pair = next(iter(lfw_people(bench.faces, 2).values()))[:2]
    for model in ("pretrained", "builtin"):  # Compiles what is compiled only once.
        run(*FACEGRAPH, "verify", *pair, "--model", model, "--json")
    with tempfile.TemporaryDirectory() as scratch:
        bench.scratch = Path(scratch)
        for name in bench.only:
            by_name[name](bench)


if __name__ == "__main__":
    main()
