"""An explanation as JSON, with what the page needs to morph one face onto the other."""

from typing import Any

from facegraph.base.pages import png_as_text, to_png
from facegraph.detection.face import Face
from facegraph.evidence import explain
from facegraph.server.records import Record, verify_record


def explanation_record(
    names: tuple[str, str], faces: tuple[Face, Face], *, sections: bool, **options: Any
) -> Record:
    """The evidence is one picture, or with `sections` a picture for each part, to lay out at any width."""
    explanation = explain(*faces, **options)
    face_a, face_b = (png_as_text(to_png(face.colour_crop)) for face in explanation.faces)
    record = verify_record(*names, explanation.verification) | {
        "headline": explanation.headline,
        "summary": explanation.summary,
        "morph": {"a": face_a, "b": face_b, "flow": explanation.flow.astype(float).round(2).tolist()},
    }
    if not sections:
        return record | {"evidence": png_as_text(explanation.png())}
    parts = [
        {"title": title, "caption": caption, "picture": png_as_text(png), "aspect": aspect}
        for title, caption, png, aspect in explanation.sections()
    ]
    return record | {"sections": parts}
