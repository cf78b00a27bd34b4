"""An explanation as JSON, with what the page needs to morph one face onto the other."""

import base64
import io
from typing import Any

from PIL import Image

from facegraph.detection.face import Face
from facegraph.images import NamedBytes
from facegraph.recognition.evidence import explain
from facegraph.recognition.records import Record, verify_record


def explanation_record(a: NamedBytes, b: NamedBytes, **options: Any) -> Record:
    explanation = explain(a, b, **options)
    face_a, face_b = map(_encoded, explanation.faces)
    return verify_record(a.name, b.name, explanation.verification) | {
        "evidence": base64.b64encode(explanation.png()).decode(),
        "morph": {"a": face_a, "b": face_b, "flow": explanation.flow.astype(float).round(2).tolist()},
    }


def _encoded(face: Face) -> str:
    png = io.BytesIO()
    Image.fromarray(face.colour_crop).save(png, "PNG")
    return base64.b64encode(png.getvalue()).decode()
