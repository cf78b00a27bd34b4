"""Speed, accuracy and peak memory beside `face_recognition`, as Markdown tables. Linux and macOS.

    python benchmarks/peers.py FACES PEER_PYTHON

FACES holds lfw/ and london/. PEER_PYTHON is the interpreter of an environment with `face_recognition`.
`pretrained` must have been pulled. docs/speed.md gives the method.

A child's peak memory counts its parent's, so this file leaves all that is numeric to peers_inside.py.
"""

import argparse
import json
import math
import os
import platform
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

HERE = Path(__file__).resolve().parent
MODELS = ("pretrained", "builtin")
FACEGRAPH = (sys.executable, "-m", "facegraph")
INSIDE = (sys.executable, HERE / "peers_inside.py")


@dataclass(frozen=True)
class Run:
    seconds: float
    mebibytes: float
    records: list


def run(*command, environment=None):
    """Time a whole process that prints JSON lines. Bad photos may end it with 1 or 2, a bug may not."""
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as messages:
        start = time.perf_counter()
        child = subprocess.Popen(list(map(str, command)), stdout=output, stderr=messages, env=environment)
        _, status, usage = os.wait4(child.pid, 0)
        seconds = time.perf_counter() - start
        child.returncode = os.waitstatus_to_exitcode(status)
        output.seek(0)
        messages.seek(0)
        records, errors = [json.loads(line) for line in output], messages.read()
    if not records or child.returncode < 0 or (child.returncode and "Traceback" in errors):
        sys.exit(f"{' '.join(map(str, command[:8]))} failed:\n{errors[-3000:]}")
    return Run(seconds, usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10), records)


def table(title, header, rows):
    print(f"\n### {title}\n\n| {' | '.join(header)} |\n|{'---|' * len(header)}")
    for row in rows:
        print(f"| {' | '.join(map(str, row))} |", flush=True)


def lfw_people(faces, least_photos):
    people = {folder.name: sorted(folder.glob("*.jpg")) for folder in sorted((faces / "lfw").glob("*/"))}
    return {name: photos for name, photos in people.items() if len(photos) >= least_photos}


def linked(people, folder):
    for name, photos in people.items():
        (folder / name).mkdir(parents=True)
        for photo in photos:
            (folder / name / photo.name).symlink_to(photo.resolve())
    return folder


def first_people(people, count, photos):
    return {name: people[name][photos] for name in list(people)[:count]}


def rank_1(identified):
    """The share of photos whose largest face has the right first candidate. No face counts as wrong."""
    right = [
        bool(record["faces"])
        and record["faces"][0]["candidates"][0]["person"] == Path(record["path"]).parent.name
        for record in identified.records
    ]
    share = statistics.fmean(right)
    return f"{100 * share:.1f} ± {100 * math.sqrt(share * (1 - share) / len(right)):.1f}"


def compared(label, measured, peer, count):
    ratio = peer.seconds / measured.seconds
    return (
        label,
        f"{measured.seconds:.1f}",
        f"{count / measured.seconds:.1f}",
        f"{ratio:.1f}",
        f"{measured.mebibytes:.0f}",
    )


def photos(options, scratch):
    """Enrol 3 photos of each of 300 people; then identify a fourth, as it is and at 12 megapixels."""
    people, count = lfw_people(options.faces, 4), options.sized(300)
    known = linked(first_people(people, count, slice(3)), scratch / "known")
    probes = linked(first_people(people, count, slice(3, 4)), scratch / "probes")
    large_count, large = options.sized(24), scratch / "large"
    run(*INSIDE, "enlarge", probes, large, large_count)
    header = ("", "seconds", "photos a second", "times the peer", "peak MiB")

    peer = run(*options.peer, "enroll", scratch / "peer.npz", known)
    accuracy = rank_1(run(*options.peer, "identify", scratch / "peer.npz", probes))
    added = sum(record["added"] for record in peer.records)
    rows = [(*compared("`face_recognition`", peer, peer, 3 * count), added, accuracy)]
    for model in MODELS:
        gallery = scratch / f"{model}.db"
        ours = run(*FACEGRAPH, "enroll", gallery, known, "--model", model, "--json")
        accuracy = rank_1(run(*FACEGRAPH, "identify", gallery, probes, "--json"))
        added = sum(record["added"] for record in ours.records)
        rows.append((*compared(f"`{model}`", ours, peer, 3 * count), added, accuracy))
    table(f"Enrolling {3 * count} LFW photos", (*header, "enrolled", "rank-1 %"), rows)

    peer = run(*options.peer, "identify", scratch / "peer.npz", large)
    runs = {
        "`face_recognition`": peer,
        "the same, reduced to 1,600 px first": run(
            *options.peer, "identify-reduced", scratch / "peer.npz", large
        ),
        **{
            f"`{model}`": run(*FACEGRAPH, "identify", scratch / f"{model}.db", large, "--json")
            for model in MODELS
        },
    }
    rows = [
        (*compared(label, measured, peer, large_count), rank_1(measured)) for label, measured in runs.items()
    ]
    table(f"Identifying {large_count} photos of 12 megapixels", (*header, "rank-1 %"), rows)


def describing(options, scratch):
    records = run(*INSIDE, "describe", options.faces / "lfw", options.sized(200)).records
    ours = records[0]["milliseconds"]
    rows = [
        (each["work"], f"{each['milliseconds']:.2f}", f"{ours / each['milliseconds']:.2f}")
        for each in records
    ]
    table("Describing one face on one core", ("", "ms", "`builtin`'s time over this"), rows)


def start_up(options, scratch):
    pair = next(iter(lfw_people(options.faces, 2).values()))[:2]
    turned = [next((options.faces / "london").rglob(f"001_{view}.jpg")) for view in ("03", "01")]
    peer = "`face_recognition`"
    commands = {peer: (*options.peer, "verify", *pair)} | {
        f"`{model}`{kind}": (*FACEGRAPH, "verify", *photos, "--json", "--model", model)
        for kind, photos in (("", pair), (", front against profile", turned))
        for model in MODELS
    }
    rounds = [{name: run(*command) for name, command in commands.items()} for _ in range(options.sized(5))]
    medians = {name: statistics.median(runs[name].seconds for runs in rounds) for name in commands}
    rows = [
        (
            name,
            f"{seconds:.2f}",
            f"{seconds / medians[peer]:.2f}",
            f"{rounds[0][name].mebibytes:.0f}",
            "" if name == peer else f"{first_run(commands[name], scratch).seconds - seconds:+.2f}",
        )
        for name, seconds in medians.items()
    ]
    header = ("", "seconds", "share of the peer's time", "peak MiB", "first run after installing, s")
    table("`verify A B`, whole process", header, rows)


def first_run(command, scratch):
    """Run from a fresh copy of the package, with none of its bytecode or compiled kernels."""
    folder = Path(tempfile.mkdtemp(dir=scratch))
    package = Path(find_spec("facegraph").origin).parent
    shutil.copytree(package, folder / "facegraph", ignore=shutil.ignore_patterns("__pycache__"))
    return run(
        *command,
        environment={**os.environ, "PYTHONPATH": str(folder), "NUMBA_CACHE_DIR": str(folder / "kernels")},
    )


def growth(options, scratch):
    """The exponent is the power of the size by which a cost grows, less that of starting the process."""
    everyone = [(name, photo) for name, photos in lfw_people(options.faces, 1).items() for photo in photos]

    def some_photos(count):
        people = {}
        for name, photo in everyone[:count]:
            people.setdefault(name, []).append(photo)
        return people

    def some_people(count):
        return first_people(lfw_people(options.faces, 3), count, slice(3))

    jobs = [
        (
            "enroll",
            "photos",
            options.sized(700),
            some_photos,
            lambda folder: (f"{folder}.db", folder, "--model", "pretrained"),
        ),
        (
            "group",
            "photos",
            options.sized(700),
            some_photos,
            lambda folder: (folder, "--model", "pretrained"),
        ),
        (
            "train",
            "people",
            max(12, options.sized(50)),
            some_people,
            lambda folder: (folder, "-o", f"{folder}.npz"),
        ),
    ]
    idle = run(*FACEGRAPH, "verify", everyone[0][1], everyone[0][1], "--json", "--model", "builtin")
    rows = []
    for command, unit, size, choose, arguments in jobs:
        small, large = (
            run(
                *FACEGRAPH,
                command,
                *arguments(linked(choose(count), scratch / f"{command}-{count}")),
                "--json",
            )
            for count in (size, 10 * size)
        )
        time_growth = (large.seconds - idle.seconds) / max(small.seconds - idle.seconds, 0.01)
        rows.append(
            (
                f"`{command}`",
                f"{size:,} and {10 * size:,} {unit}",
                f"{small.seconds:.1f} and {large.seconds:.1f}",
                f"{math.log10(time_growth):.2f}",
                f"{small.mebibytes:.0f} and {large.mebibytes:.0f}",
                f"{math.log10(large.mebibytes / small.mebibytes):.2f}",
            )
        )
    table("Ten times the work", ("", "sizes", "seconds", "exponent", "peak MiB", "exponent"), rows)


def memory(options, scratch):
    records = run(
        *INSIDE, "repeat", options.faces / "lfw", scratch / "repeat.db", options.sized(20_000)
    ).records
    header = ("calls", *(f"{record['calls']:,}" for record in records))
    table(
        "Memory over many calls",
        header,
        [("resident MiB", *(f"{record['mebibytes']:.0f}" for record in records))],
    )


def cluster(options, scratch):
    people = lfw_people(options.faces, 3)
    few, many = (
        linked(first_people(people, options.sized(count), slice(3)), scratch / f"dask-{count}")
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
    parts = {part.__name__: part for part in (photos, describing, start_up, growth, memory, cluster)}
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("faces", metavar="FACES", type=Path)
    parser.add_argument("peer_python", metavar="PEER_PYTHON")
    parser.add_argument("--only", nargs="+", choices=parts, default=list(parts))
    parser.add_argument("--scale", type=float, default=1, help="multiplies every size")
    options = parser.parse_args()
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # Both sides keep their bytecode, as any install does.
    options.peer = (options.peer_python, HERE / "peers_face_recognition.py")
    options.sized = lambda size: max(2, round(size * options.scale))

    print(f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores.")
    pair = next(iter(lfw_people(options.faces, 2).values()))[:2]
    for model in MODELS:  # Compiles what is compiled once; start_up measures that.
        run(*FACEGRAPH, "verify", *pair, "--model", model, "--json")
    run(*options.peer, "verify", *pair)
    with tempfile.TemporaryDirectory() as scratch:
        for name in options.only:
            parts[name](options, Path(scratch))


if __name__ == "__main__":
    main()
