"""Timing whole processes for peers.py, and laying out their photos."""

import json
import os
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass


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
    if child.returncode < 0 or (child.returncode and (not records or "Traceback" in errors)):
        sys.exit(f"{' '.join(map(str, command[:8]))} failed:\n{errors[-3000:]}")
    return Run(seconds, usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10), records)


def in_turns(commands, rounds):
    """The median run of each command, so that a busy moment falls on all alike. A command is given its round."""
    runs = [{name: run(*command(turn)) for name, command in commands.items()} for turn in range(rounds)]
    return {
        name: sorted((each[name] for each in runs), key=lambda one: one.seconds)[rounds // 2]
        for name in commands
    }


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
