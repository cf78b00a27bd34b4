"""An explanation as JSON, with what the page needs to morph one face onto the other."""

from typing import Any

from facegraph.base.pages import png_as_text, to_png
from facegraph.evidence import explain
from facegraph.images import NamedBytes
from facegraph.server.records import Record, verify_record


def explanation_record(a: NamedBytes, b: NamedBytes, **options: Any) -> Record:
    explanation = explain(a, b, **options)
    face_a, face_b = (png_as_text(to_png(face.colour_crop)) for face in explanation.faces)
    return verify_record(a.name, b.name, explanation.verification) | {
        "evidence": png_as_text(explanation.png()),
        "morph": {"a": face_a, "b": face_b, "flow": explanation.flow.astype(float).round(2).tolist()},
    }
