import os
import shutil
import signal
import socket
import subprocess
import sys
import threading
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

import httpx
import numpy as np
import pytest
import uvicorn
from PIL import Image, ImageEnhance

from facegraph.gallery import Gallery
from facegraph.server.app import create_app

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


@dataclass
class Served:
    link: str
    client: httpx.Client
    gallery: Gallery
    photos: Path

    def get(self, path, **query):
        return self.send("GET", path, **query)

    def send(self, method, path, **query):
        response = self.client.request(method, f"/api/{path}", params=query)
        assert response.is_success, response.text
        return response.json()


@pytest.fixture(scope="session")
def heads(portraits):
    squares = {
        "grace": ("grace_hopper", (52, 10, 472, 430)),
        "eileen": ("eileen_collins", (104, 0, 344, 240)),
    }
    return {
        name: Image.open(portraits[file]).convert("RGB").crop(square).resize((240, 240))
        for name, (file, square) in squares.items()
    }


@pytest.fixture(scope="session")
def scanned(heads, tmp_path_factory):
    """A gallery of a folder: Grace alone four times, Eileen twice, and once both, with Grace on the left."""
    folder = tmp_path_factory.mktemp("library")
    (photos := folder / "photos").mkdir()
    for name, count in (("grace", 4), ("eileen", 2)):
        for number in range(count):
            ImageEnhance.Brightness(heads[name]).enhance(0.9 + 0.04 * number).save(
                photos / f"{name}{number}.jpg"
            )
    Image.fromarray(np.hstack(list(heads.values()))).save(photos / "together.jpg")
    with Gallery(folder / "library.db", model="builtin") as gallery:
        assert sum(file.faces for file in gallery.scan([photos])) == 8
    return folder


@pytest.fixture
def serve_here():
    """Starts servers in this process, which is quicker, and lets a test look inside."""

    @contextmanager
    def serving(path, photos=None, model="builtin"):
        with Gallery(path, model=model) as gallery, socket.create_server(("127.0.0.1", 0)) as listener:
            listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            app = create_app(gallery, tokens=[TOKEN], jobs=2, folders=[photos] if photos else [])
            server = uvicorn.Server(
                uvicorn.Config(app, log_config=None, ws="none", timeout_graceful_shutdown=5)
            )
            (thread := threading.Thread(target=server.run, args=[[listener]])).start()
            address = f"http://127.0.0.1:{listener.getsockname()[1]}/"
            headers = {"Authorization": f"Bearer {TOKEN}"}
            try:
                with httpx.Client(base_url=address, headers=headers, timeout=120, trust_env=False) as client:
                    served = Served(f"{address}#token={TOKEN}", client, gallery, photos)
                    if photos:
                        served.send("POST", "scan", wait=True)
                    yield served
            finally:
                server.should_exit = True
                thread.join()

    with ExitStack() as servers:
        yield lambda *arguments, **options: servers.enter_context(serving(*arguments, **options))


@pytest.fixture
def library(serve_here, scanned, tmp_path):
    """A server over the scanned folder, in which nobody has a name yet."""
    return serve_here(shutil.copy(scanned / "library.db", tmp_path), scanned / "photos")


@pytest.fixture
def empty(serve_here, tmp_path):
    return serve_here(tmp_path / "new.db")
