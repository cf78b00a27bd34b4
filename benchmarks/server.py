"""Many clients on `facegraph serve`, over loopback, beside the library doing the same work.

    python benchmarks/server.py FACES --clients 32 --seconds 300

Each client repeats one round on LFW photos: identify seven times, verify, enroll, forget.
The library is measured before and after the server, each time for a tenth as long.
"""

import argparse
import http.client
import itertools
import os
import subprocess
import sys
import tempfile
import threading
import time
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from contextlib import closing
from functools import partial
from pathlib import Path
from urllib.parse import urlsplit

import httpx
import psutil

import facegraph
from facegraph.base.parallel import Workers
from facegraph.base.threads import single_threaded_libraries
from facegraph.images.folders import find_people

PEOPLE = 200


def library_round(gallery, name, photos):
    """Yields after each call."""
    for photo in photos[:7]:
        yield gallery.identify(photo)
    yield facegraph.verify(*photos[7:9], model=gallery.model)
    yield gallery.enroll(name, photos[9])
    yield gallery.forget(name)


def http_round(port, token, name, photos):
    # httpx would take a good part of a core from the server; it only encodes the uploads here.
    with closing(http.client.HTTPConnection("127.0.0.1", port, timeout=60)) as connection:

        def call(method, path, **files):
            upload = httpx.Request(method, "/", files=files or None)
            connection.request(
                method, path, upload.read(), {**upload.headers, "Authorization": f"Bearer {token}"}
            )
            response = connection.getresponse()
            body = response.read()
            if response.status != 200:
                raise RuntimeError(f"{method} {path}: {response.status} {body}")

        for photo in photos[:7]:
            yield call("POST", "/api/identify", photo=photo)
        yield call("POST", "/api/verify", a=photos[7], b=photos[8])
        yield call("POST", f"/api/people?name={name}", photos=photos[9])
        yield call("DELETE", f"/api/people?name={name}")


def load(one_round, photos, clients, seconds, process, least_calls=0):
    """Returns calls a second, the CPU seconds of `process` a call, the calls, and its memory as it went.

    Any error ends the benchmark. Rounds that are under way when the time is up are finished and counted.
    """
    stop, rounds, finished = threading.Event(), itertools.count(), []

    def client():
        while not stop.is_set():
            number = next(rounds)
            chosen = [photos[(number * 10 + offset) % len(photos)] for offset in range(10)]
            finished.append(sum(1 for _ in one_round(f"visitor{number}", chosen)))

    start, cpu, memory = time.perf_counter(), sum(process.cpu_times()[:2]), []
    with ThreadPoolExecutor(clients) as pool:
        running = [pool.submit(client) for _ in range(clients)]
        try:
            while len(memory) < 10 or sum(finished) < least_calls:
                for failed in wait(running, seconds / 10, FIRST_EXCEPTION).done:
                    failed.result()
                memory.append(process.memory_info().rss // 2**20)
        finally:
            stop.set()
        for each in running:
            each.result()
    calls = sum(finished)
    return calls / (time.perf_counter() - start), (sum(process.cpu_times()[:2]) - cpu) / calls, calls, memory


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", metavar="FACES", type=Path, help="the folder that holds lfw/")
    parser.add_argument("--model", default="builtin")
    parser.add_argument("--clients", type=int, default=32)
    parser.add_argument("--seconds", type=float, default=300)
    parser.add_argument("--calls", type=int, default=20_000, help="go on until this many are done")
    arguments = parser.parse_args()
    people = [
        (name, photos) for name, photos in find_people(arguments.data / "lfw").items() if len(photos) > 1
    ]

    with (
        tempfile.TemporaryDirectory() as folder,
        facegraph.Gallery(Path(folder, "g.db"), model=arguments.model) as gallery,
    ):
        # The probes are those that can be enrolled, so that every error is the server's.
        probes = [(name, photos[1]) for name, photos in people[:PEOPLE]]
        usable = [outcome for outcome in gallery.enroll_many(probes) if outcome.added]
        for outcome in usable:
            gallery.forget(outcome.name)
        list(gallery.enroll_many((name, photos[0]) for name, photos in people[:PEOPLE]))
        photos = [outcome.photo.read_bytes() for outcome in usable]
        print(f"{gallery.model.name}, {len(gallery.people())} people, load {os.getloadavg()[0]:.1f}")

        def library():
            with single_threaded_libraries():
                work = partial(library_round, gallery)
                return load(work, photos, Workers().jobs, arguments.seconds / 10, psutil.Process())

        command = [sys.executable, "-m", "facegraph", "serve", gallery.path, "--port", "0"]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
            try:
                link = urlsplit(next(line for line in server.stdout if "http://" in line).split()[-1])
                over_http = partial(http_round, link.port, link.fragment.removeprefix("token="))
                for warm_up in (over_http, partial(library_round, gallery)):
                    list(warm_up("visitor", photos))
                before = library()
                rate, cpu, calls, memory = load(
                    over_http,
                    photos,
                    arguments.clients,
                    arguments.seconds,
                    psutil.Process(server.pid),
                    arguments.calls,
                )
                after = library()
            finally:
                server.terminate()

    own_rate, own_cpu = ((before[figure] + after[figure]) / 2 for figure in (0, 1))
    print(f"{calls} requests in {calls / rate:.0f} s, no errors; server memory in MiB: {memory}")
    print(f"calls/s: server {rate:.1f}, library {before[0]:.1f} and {after[0]:.1f}: {rate / own_rate:.0%}")
    print(f"CPU ms a call: server {cpu * 1000:.1f}, library {own_cpu * 1000:.1f}")


if __name__ == "__main__":
    main()
