import asyncio
import http.client
import tempfile
import time
from contextlib import ExitStack, closing

import httpx
import pytest

from facegraph.gallery import Gallery
from facegraph.server.app import create_app
from facegraph.server.guard import MAX_REQUEST_BYTES, MAX_REQUESTS

MULTIPART = {"Content-Type": "multipart/form-data; boundary=b"}


def announce_upload(server, length, **headers):
    """Send the headers of an upload and none of its body."""
    connection = http.client.HTTPConnection("127.0.0.1", server.client.base_url.port, timeout=10)
    headers = {"Authorization": server.client.headers["Authorization"], "Content-Length": length} | headers
    connection.request("POST", "/api/identify", headers=MULTIPART | headers)
    return closing(connection)


@pytest.mark.parametrize(
    "header", [b"", b"Bearer", b"Bearer wrong", b"Bearer \xe9", b"Basic a-token-for-tests"]
)
def test_every_api_route_needs_the_token(server, header):
    routes = server.client.get("/openapi.json").json()["paths"]
    assert len(routes) > 5
    for path, methods in routes.items():
        for method in methods:
            response = server.client.request(method, path.format(id=1), headers={"Authorization": header})
            assert response.status_code == (200 if path == "/healthz" else 401)


def test_refusals_do_not_wait_for_the_body(server):
    with announce_upload(server, 1000, Authorization="") as connection:
        assert connection.getresponse().status == 401
    with announce_upload(server, MAX_REQUEST_BYTES + 1) as connection:
        response = connection.getresponse()
        assert (response.status, b"32 MiB" in response.read()) == (413, True)


def test_a_body_of_unstated_length_is_cut_off_at_the_limit(server):
    def chunks():
        yield b'--b\r\nContent-Disposition: form-data; name="photo"; filename="a.jpg"\r\n\r\n'
        yield from [bytes(2**20)] * (MAX_REQUEST_BYTES // 2**20 + 1)

    assert server.client.post("/api/identify", content=chunks(), headers=MULTIPART).status_code == 413


def test_a_full_queue_answers_503_and_recovers(server):
    def becomes(status):
        for _ in range(200):
            if server.client.get("/api/people").status_code == status:
                return True
            time.sleep(0.05)

    with ExitStack() as waiting:
        for _ in range(MAX_REQUESTS):
            waiting.enter_context(announce_upload(server, 1000))
        time.sleep(0.2)  # Or the question below could take the last place.
        assert becomes(503)
        assert server.client.get("/healthz").json() == {"status": "ok"}
    assert becomes(200)


def test_a_large_upload_never_touches_the_disk_and_a_new_gallery_is_empty(tmp_path, portraits, monkeypatch):
    monkeypatch.setattr(tempfile.SpooledTemporaryFile, "rollover", lambda _: pytest.fail("spooled to disk"))
    files = {"photo": portraits["grace_hopper"].read_bytes() + bytes(3 * 2**20)}
    with Gallery(tmp_path / "new.db") as gallery:
        in_process = httpx.ASGITransport(create_app(gallery, tokens=["t"], jobs=1))
        client = httpx.AsyncClient(
            transport=in_process, base_url="http://127.0.0.1", headers={"Authorization": "Bearer t"}
        )
        assert asyncio.run(client.get("/api/people")).json() == []
        assert asyncio.run(client.post("/api/identify", files=files)).status_code == 404
    assert not list(tmp_path.iterdir())
