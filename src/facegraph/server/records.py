"""The JSON records that the command line prints and the server sends."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, fields
from typing import Any

from facegraph.detection.face import Box
from facegraph.recognition.described import DescribedFace
from facegraph.recognition.results import Match, Verification

Record = dict[str, Any]


def verify_record(a: str, b: str, outcome: Verification | str) -> Record:
    """One pair. With an error's message, every other field is null: an error is not a decision."""
    if isinstance(outcome, str):
        return {"a": a, "b": b, **{field.name: None for field in fields(Verification)}, "error": outcome}
    boxes = {"box_a": _box(outcome.box_a), "box_b": _box(outcome.box_b)}
    return {"a": a, "b": b, **asdict(outcome), **boxes, "error": None}


def identify_record(path: str, outcome: Sequence[Match] | str) -> Record:
    """One photo, with its faces largest first, or with its error's message."""
    if isinstance(outcome, str):
        return {"path": path, "error": outcome, "faces": []}
    faces = [
        {
            "box": _box(match.box),
            "person": match.person,
            "candidates": [dict(vars(candidate)) for candidate in match.candidates],
            "reason": match.reason,
            "suggestion": match.suggestion,
        }
        for match in outcome
    ]
    return {"path": path, "error": None, "faces": faces}


def faces_record(path: str, outcome: Sequence[DescribedFace] | str, *, embeddings: bool = False) -> Record:
    """One photo's faces, largest first, or its error's message."""
    if isinstance(outcome, str):
        return {"path": path, "error": outcome, "faces": []}
    faces = [
        {
            "box": _box(face.box),
            "confidence": round(face.confidence, 4),
            "landmarks": None
            if (points := face.landmarks) is None
            else points.astype(float).round(1).tolist(),
            "yaw": round(face.yaw, 1),
            "reason": face.reason,
            **({"embedding": face.embedding.astype(float).round(7).tolist()} if embeddings else {}),
        }
        for face in outcome
    ]
    return {"path": path, "error": None, "faces": faces}


def people_records(face_counts: Mapping[str, int]) -> list[Record]:
    return [{"person": person, "faces": count} for person, count in face_counts.items()]


def _box(box: Box) -> list[int]:
    return [int(value) for value in box]
