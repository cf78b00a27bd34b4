"""A real `dask scheduler` and two `dask worker` processes on loopback."""

import os
import socket
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest

import facegraph
from facegraph.base.parallel import Workers
from facegraph.errors import FacegraphError
from facegraph.images import read_photo

distributed = pytest.importorskip("distributed")


@pytest.fixture(scope="module")
def address(tmp_path_factory):
    """The workers run in another folder than the tests, as they would on another machine."""
    folder = tmp_path_factory.mktemp("dask")
    loopback = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    common = [*loopback, "--scheduler-file", str(folder / "scheduler.json")]
    worker = ["worker", "--nthreads", "1", "--no-nanny", "--local-directory", str(folder)]
    processes = [
        subprocess.Popen([sys.executable, "-m", "dask", *role, *common], cwd=folder)
        for role in (["scheduler", "--port", "0"], worker, worker)
    ]
    try:
        with distributed.Client(scheduler_file=folder / "scheduler.json", set_as_default=False) as client:
            client.wait_for_workers(2, timeout=120)
            found = client.scheduler.address
        yield found
    finally:
        for process in processes:
            process.kill()
            process.wait()


def test_paths_travel_as_content_and_errors_keep_their_place(address, portraits, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("grace.jpg").write_bytes(portraits["grace_hopper"].read_bytes())
    Path("empty.jpg").touch()
    items = [("name", Path(name)) for name in ("grace.jpg", "missing.jpg", "empty.jpg", "grace.jpg")]

    def measure(factor, item):
        return item[0], factor * int(read_photo(item[1]).sum())

    with Workers(cluster=address) as workers:
        remote = list(workers.map(measure, 2, items))
    assert repr(remote) == repr(list(Workers().map(measure, 2, items)))
    assert [isinstance(outcome, FacegraphError) for outcome in remote] == [False, True, True, False]


def test_shared_value_goes_to_each_worker_once_and_is_removed(address):
    def where(shared, _):
        time.sleep(0.01)
        shared.append(None)
        return os.getpid(), len(shared)

    with Workers(cluster=address) as workers:
        seen = list(workers.map(where, [], range(40)))
    assert len({process for process, _ in seen}) == 2
    assert len(set(seen)) == 40  # A second copy on a worker would count from 1 again.
    with distributed.Client(address, set_as_default=False) as client:
        assert "facegraph" not in str(client.run(lambda dask_worker: list(dask_worker.plugins)))


def test_wrong_address_is_a_clear_error(monkeypatch):
    monkeypatch.setattr("facegraph.base.cluster._CONNECT_SECONDS", 0.3)
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        with pytest.raises(FacegraphError, match="cannot reach a Dask scheduler"):
            Workers(cluster=f"tcp://127.0.0.1:{reserved.getsockname()[1]}")


@pytest.mark.parametrize(
    "command",
    ["enroll {}.db people", "identify people.db photos wall.png", "group photos", "verify --pairs pairs.csv"],
)
def test_commands_answer_as_they_do_locally(address, cli, gallery, command):
    Path("pairs.csv").write_text("a,b\ngrace.jpg,turned.jpg\ngrace.jpg,gone.jpg\nboth.jpg,eileen.jpg\n")
    local = cli(*command.format("local").split(), "--json")
    remote = cli(*command.format("remote").split(), "--json", "--cluster", address)
    assert len(local.records) >= 2
    assert (remote.status, remote.records) == (local.status, local.records)


def test_a_worker_killed_midway_changes_nothing(address, builtin, samples):
    """Last in this file, because it leaves one worker."""
    photos = sorted((samples / "photos").iterdir()) * 12
    with distributed.Client(address, set_as_default=False) as client:
        victim = next(iter(client.run(os.getpid).values()))

    def kill_a_worker(stage, done, total):
        if done == 4:
            psutil.Process(victim).kill()

    with Workers(cluster=address) as workers:
        remote = facegraph.group(photos, model=builtin, workers=workers, progress=kill_a_worker)
    assert psutil.Process(victim).status() == psutil.STATUS_ZOMBIE
    assert remote == facegraph.group(photos, model=builtin)


def test_a_scan_on_the_cluster_equals_a_local_one(address, cli):
    Path("photos/broken.jpg").write_bytes(b"\xff\xd8")
    Path("photos/together-synthetic.xmp").write_text("not XMP")
    local, remote = (
        [cli("scan", name, "photos", "--json", *more).records, cli("groups", name, "--json").records]
        for name, more in (("local.db", []), ("remote.db", ["--cluster", address]))
    )
    assert remote == local
    assert [group["size"] for group in remote[1]] == [3, 3]
