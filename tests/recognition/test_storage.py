import json
import os
import stat
from dataclasses import fields, replace
from importlib import import_module

import numpy as np
import pytest

import facegraph
from facegraph import detection
from facegraph.errors import ModelError
from facegraph.networks import alignment, yunet_onnx
from facegraph.recognition.stored_kinds import KINDS, attributes


def rewrite(source, target, change):
    with np.load(source) as archive:
        arrays = dict(archive)
    manifest = json.loads(arrays["manifest"].tobytes())
    change(manifest)
    np.savez(target, **{**arrays, "manifest": np.frombuffer(json.dumps(manifest).encode(), np.uint8)})
    return target


@pytest.fixture(scope="module")
def saved(builtin, tmp_path_factory):
    path = tmp_path_factory.mktemp("models") / "copy of the model"
    builtin.save(path)
    return path


def test_a_saved_model_is_the_same_model(builtin, saved, portraits):
    copy = facegraph.load_model(saved)
    assert (copy.identity, copy.credit, copy.name) == (builtin.identity, builtin.credit, str(saved))
    scores = [
        facegraph.verify(*portraits.values(), model=each, method="dense").score for each in (builtin, copy)
    ]
    assert scores[0] == scores[1]


@pytest.mark.skipif(os.name == "nt", reason="Windows has no mode bits")
def test_a_model_is_private(saved):
    assert stat.S_IMODE(saved.stat().st_mode) == 0o600


def test_a_newer_model_says_to_upgrade(saved, tmp_path):
    newer = rewrite(saved, tmp_path / "newer.npz", lambda manifest: manifest.update(version=99))
    with pytest.raises(ModelError, match="newer facegraph"):
        facegraph.load_model(newer)


def test_a_file_cannot_name_a_type_of_its_own(saved, tmp_path):
    # A real dataclass, with fields that it accepts, in a place where any value would do.
    match = {"type": "Candidate", "fields": {"person": "", "score": 0, "fmr": 0}}
    foreign = rewrite(
        saved, tmp_path / "foreign.npz", lambda manifest: manifest["model"]["fields"].update(credit=match)
    )
    with pytest.raises(ModelError, match="not a facegraph model"):
        facegraph.load_model(foreign)


@pytest.mark.parametrize("kind", KINDS)
def test_the_format_has_a_key_for_every_field(kind):
    module, _, name = f"facegraph.{KINDS[kind][0]}".rpartition(".")
    held = {field.name for field in fields(getattr(import_module(module), name))}
    assert set(attributes(kind).values()) == held - ({"name"} if kind == "Model" else set())


def test_a_packed_model_is_refused_before_it_is_unpacked(saved, tmp_path):
    with np.load(saved) as archive:
        np.savez_compressed(tmp_path / "packed.npz", **archive)
    with pytest.raises(ModelError, match="damaged"):
        facegraph.load_model(tmp_path / "packed.npz")


def test_identity_follows_the_framer_the_alignment_and_the_pulled_weights(pretrained, monkeypatch):
    seen = {pretrained.identity}
    for module, name in (
        (detection, "FRAMING_VERSION"),
        (alignment, "VERSION"),
        (yunet_onnx, "PREPARED_VERSION"),
    ):
        monkeypatch.setattr(module, name, "another")
        changed = replace(pretrained)
        assert changed.succeeds(pretrained.identity)
        seen.add(changed.identity)
    assert len(seen) == 4


@pytest.mark.parametrize("kept", [0, 10, 100_000])
def test_a_truncated_model_is_refused(saved, tmp_path, kept):
    (tmp_path / "cut").write_bytes(saved.read_bytes()[:kept])
    with pytest.raises(ModelError, match="damaged"):
        facegraph.load_model(tmp_path / "cut")


def test_missing_models_name_the_remedy():
    with pytest.raises(ModelError, match="builtin, pretrained"):
        facegraph.load_model("bultin")
    with pytest.raises(ModelError, match="models pull pretrained"):
        facegraph.load_model("pretrained")
    assert facegraph.load_model().name == "builtin"


def test_pretrained_is_the_default_once_pulled(pretrained):
    assert facegraph.load_model() is pretrained
