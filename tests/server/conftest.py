import os
import signal
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import httpx
import pytest

from facegraph.gallery import Gallery

TOKEN = "a-token-for-tests"


@dataclass
class Running:
    link: str
    client: httpx.Client
    gallery_path: Path
    log: Path


@pytest.fixture(scope="session")
def running(portraits, tmp_path_factory):
    """`facegraph serve` in its own process, on a free loopback port."""
    folder = tmp_path_factory.mktemp("server")
    path, log = folder / "people.db", folder / "log"
    with Gallery(path, model="builtin") as gallery:
        gallery.enroll("Grace", portraits["grace_hopper"])
    command = [sys.executable, "-m", "facegraph", "serve", path, "--port", "0"]
    environment = os.environ | {"FACEGRAPH_TOKEN": TOKEN}
    with (
        log.open("w") as errors,
        subprocess.Popen(
            command, env=environment, stdout=subprocess.PIPE, stderr=errors, text=True
        ) as process,
    ):
        try:
            printed = [process.stdout.readline() for _ in range(3)]
            assert "http://127.0.0.1:" in printed[1], log.read_text()
            link = printed[1].split()[-1]
            headers = {"Authorization": f"Bearer {TOKEN}"}
            with httpx.Client(
                base_url=link.split("#")[0], headers=headers, timeout=120, trust_env=False
            ) as client:
                yield Running(link, client, path, log)
        finally:
            process.send_signal(signal.SIGINT if os.name == "posix" else signal.SIGTERM)
        assert TOKEN not in "".join(printed)
        logged = process.stdout.read() + log.read_text()
        assert not any(word in logged for word in ("Traceback", "/api", "Grace", ".jpg")), logged


@pytest.fixture
def server(running, portraits):
    """The running server, with Grace alone enrolled."""
    with Gallery(running.gallery_path) as gallery:
        for name in gallery.people().keys() - {"Grace"}:
            gallery.forget(name)
        gallery.enroll("Grace", portraits["grace_hopper"])
    return running
