import base64
import io
import socket
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import facegraph
from facegraph.server import schemas, serve
from facegraph.server.records import identify_record, verify_record


@pytest.fixture(scope="module")
def uploads(portraits):
    return {name.split("_")[0]: (path.name, path.read_bytes()) for name, path in portraits.items()}


def test_verify_sends_the_command_lines_record(server, uploads):
    (name_a, a), (name_b, b) = uploads["grace"], uploads["eileen"]
    files = {"a": uploads["grace"], "b": uploads["eileen"]}
    sent = server.client.post("/api/verify?method=graph&fmr=0.01", files=files).json()
    expected = verify_record(
        name_a, name_b, facegraph.verify(a, b, model="builtin", method="graph", fmr=0.01)
    )
    assert sent == expected | {key: pytest.approx(expected[key], rel=1e-3) for key in ("score", "fmr")}
    schemas.Verification.model_validate(sent)


def test_identify_sends_the_command_lines_record_and_stores_nothing(server, uploads):
    before = server.gallery_path.read_bytes()
    sent = server.client.post("/api/identify", files={"photo": uploads["grace"]}).json()
    with facegraph.Gallery(server.gallery_path) as gallery:
        expected = identify_record(uploads["grace"][0], gallery.identify(uploads["grace"][1]))
    assert [(face["box"], face["person"]) for face in sent["faces"]] == [
        (expected["faces"][0]["box"], "Grace")
    ]
    assert (sent.keys(), sent["path"]) == (expected.keys(), expected["path"])
    schemas.Identification.model_validate(sent)
    assert server.gallery_path.read_bytes() == before


def test_explain_adds_the_evidence_and_a_flow_that_is_still_for_one_photo(server, uploads):
    sent = server.client.post("/api/explain", files={"a": uploads["grace"], "b": uploads["grace"]}).json()
    explanation = schemas.Explanation.model_validate(sent)
    evidence, face = (
        Image.open(io.BytesIO(base64.b64decode(png))) for png in (explanation.evidence, explanation.morph.a)
    )
    assert explanation.decision == "same"
    assert evidence.width > 500
    assert np.shape(explanation.morph.flow) == (face.height, face.width, 2)
    assert np.abs(explanation.morph.flow).mean() < 1


def test_people_are_enrolled_listed_renamed_and_forgotten(server, uploads):
    def call(method, **query):
        files = [("photos", uploads["eileen"])] * 2 if method == "POST" else None
        response = server.client.request(method, "/api/people", params=query, files=files)
        return response.json() if response.is_success else response.status_code

    name = "../Zoë & <b>/?#"
    assert call("POST", name="Eileen") == {"person": "Eileen", "faces": 1, "added": 1}
    assert call("PATCH", name="Eileen", new_name="Grace") == 409
    assert call("PATCH", name="Eileen", new_name=" ") == 422
    assert call("PATCH", name="Eileen", new_name=name) == {"person": name, "faces": 1}
    assert call("GET") == [{"person": name, "faces": 1}, {"person": "Grace", "faces": 1}]
    portrait = server.client.get("/api/people/portrait", params={"name": name})
    assert Image.open(io.BytesIO(portrait.content)).size == (160, 160)
    assert call("DELETE", name=name) == {"person": name, "faces": 1}
    assert call("DELETE", name=name) == 404


def test_a_bad_photo_is_refused_with_its_name_and_the_cause(server, uploads):
    blank = io.BytesIO()
    Image.new("RGB", (200, 200)).save(blank, "PNG")
    causes = {
        b"": "empty",
        b"hello": "not an image",
        uploads["grace"][1][:300]: "truncated",
    }
    for content, cause in causes.items():
        response = server.client.post("/api/identify", files={"photo": ("bad.jpg", content)})
        assert response.status_code == 422
        assert response.json()["error"].startswith("bad.jpg: ")
        assert cause in response.json()["error"]
    nobody = ("bad.jpg", blank.getvalue())
    assert server.client.post("/api/identify", files={"photo": nobody}).json()["faces"] == []
    refused = server.client.post("/api/verify", files={"a": uploads["grace"], "b": nobody})
    assert (refused.status_code, "bad.jpg: no face" in refused.json()["error"]) == (422, True)


def test_a_path_is_never_opened(server, portraits):
    path = str(portraits["grace_hopper"])
    for request in (
        {"data": {"photo": path}},
        {"files": {"photo": (path, path.encode())}},
        {"params": {"photo": path}},
    ):
        assert server.client.post("/api/identify", **request).status_code == 422


def test_a_port_in_use_is_a_clear_error(tmp_path):
    with (
        socket.create_server(("127.0.0.1", 0)) as taken,
        pytest.raises(facegraph.FacegraphError, match="port="),
    ):
        serve(tmp_path / "people.db", port=taken.getsockname()[1])
    assert not list(tmp_path.iterdir())


def test_a_mistyped_folder_is_a_clear_error(tmp_path):
    with pytest.raises(facegraph.FacegraphError, match="Pictrues"):
        serve(tmp_path / "people.db", tmp_path / "Pictrues", port=0)


def test_schemathesis_finds_the_document_true(server, tmp_path):
    command = [
        sys.executable,
        "-m",
        "schemathesis.cli",
        "--config-file",
        Path(__file__).with_name("schemathesis.toml"),
    ]
    command += [
        "run",
        str(server.client.base_url.join("openapi.json")),
        "--max-examples",
        "5",
        "--seed",
        "0",
    ]
    command += ["--header", f"Authorization: {server.client.headers['Authorization']}"]
    command += ["--request-timeout", "120"]
    run = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert run.returncode == 0, run.stdout + run.stderr
