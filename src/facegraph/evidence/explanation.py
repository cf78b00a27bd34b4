"""Verifying two photos and keeping the evidence."""

import os
from dataclasses import dataclass
from pathlib import Path

from facegraph.base.files import StrPath, private_file
from facegraph.base.options import DEFAULT_FMR, Method
from facegraph.detection.face import Face
from facegraph.errors import FacegraphError, ModelError
from facegraph.evidence.findings import Findings
from facegraph.images import Photo
from facegraph.recognition.catalog import load_model
from facegraph.recognition.model import Model
from facegraph.recognition.verification import FaceChoice, decide, find_pair

_NEAREST_PEOPLE = 5


@dataclass(frozen=True, eq=False)
class Explanation(Findings):
    """Findings that can be drawn. `inputs` are the files that `save` will not write over."""

    inputs: tuple[Path, ...] = ()

    def png(self) -> bytes:
        from facegraph.evidence.poster import poster

        return poster(self)

    def html(self) -> str:
        """One page that loads nothing else."""
        from facegraph.evidence.page import page

        return page(self)

    def save(self, path: StrPath) -> None:
        """Write a .png or .html file, readable by its owner alone."""
        path = Path(path)
        if path.suffix.lower() not in (".png", ".html"):
            raise FacegraphError(f"{path}: name a file that ends in .png or .html")
        if path.exists() and any(photo.exists() and path.samefile(photo) for photo in self.inputs):
            raise FacegraphError(f"{path} is one of the two photos: name another file to write")
        content = self.png() if path.suffix.lower() == ".png" else self.html().encode()
        with private_file(path) as file:
            file.write(content)


def explain(
    a: Photo | Face,
    b: Photo | Face,
    *,
    model: Model | StrPath | None = None,
    cropped: bool = False,
    face: FaceChoice = None,
    method: Method = "auto",
    fmr: float = DEFAULT_FMR,
) -> Explanation:
    """Verify two photos as `verify` does, with the same options, and gather the evidence for the answer."""
    model = load_model(model)
    if model.experts.dense is None:
        raise ModelError("This model has no dense matcher, which draws the evidence.")
    faces = find_pair(model, a, b, cropped=cropped, face=face)
    return Explanation(
        decide(model, faces, method=method, fmr=fmr),
        faces,
        model.experts.dense.correspond(*faces),
        float(model.scorer.threshold(fmr)),
        model.scorer.stranger_scores(),
        model.scorer.true_scores(faces[0].template, faces[1].template, method),
        nearest=tuple(_nearest_people(model, chosen) for chosen in faces),
        inputs=tuple(Path(photo).absolute() for photo in (a, b) if isinstance(photo, str | os.PathLike)),
    )


def _nearest_people(model: Model, face: Face) -> list[tuple[str, float]]:
    """The reference people whom a face is most like, with their similarities."""
    if model.experts.graph is None:
        return []
    likeness = model.experts.graph.node_similarities(face.crop[None])[0]
    return [(model.labels[node], float(likeness[node])) for node in (-likeness).argsort()[:_NEAREST_PEOPLE]]
