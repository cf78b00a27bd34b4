"""Verifying two photos and keeping the evidence."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from facegraph.base.files import StrPath, private_file
from facegraph.base.options import DEFAULT_FMR, Method
from facegraph.detection.face import CROP_SIZE, Face
from facegraph.errors import FacegraphError
from facegraph.evidence.covering import reliance
from facegraph.evidence.findings import Findings
from facegraph.images import Photo
from facegraph.matching.pairs import Correspondence
from facegraph.matching.registration import register
from facegraph.recognition.catalog import load_model
from facegraph.recognition.model import Model
from facegraph.recognition.verification import FaceChoice, decide, find_pair

if TYPE_CHECKING:
    from facegraph.evidence.page import Section

_NEAREST_PEOPLE = 5
_OPPOSITE_TURN = 20  # degrees


@dataclass(frozen=True, eq=False)
class Explanation(Findings):
    """Findings that can be drawn. `inputs` are the files that `save` will not write over."""

    inputs: tuple[Path, ...] = ()

    def png(self) -> bytes:
        from facegraph.evidence.poster import poster

        return poster(self)

    def sections(self) -> "list[Section]":
        """Each part as (title, caption, PNG, width over height), to be laid out at any width."""
        from facegraph.evidence.page import sections

        return sections(self)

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
    a_face, b_face = faces = find_pair(model, a, b, cropped=cropped, face=face)
    verification = decide(model, faces, method=method, fmr=fmr)
    scorer, dense = model.scorer, model.experts.dense
    by_templates = [] if scorer.meant(method) == "dense" else sorted(a_face.template.vectors, reverse=True)
    looked_again = scorer.needs_second_look(a_face.template, b_face.template, method)
    strangers = scorer.stranger_scores()
    return Explanation(
        verification,
        faces,
        dense.correspond(*faces) if dense else _plain_matches(*faces),
        float(scorer.threshold(fmr)),
        strangers,
        # Whatever lifts strangers' scores, such as a shared camera, lifts one person's photos at least as far.
        np.maximum(scorer.true_scores(a_face.template, b_face.template, method), strangers),
        deciders=(*by_templates, *(["dense"] if looked_again else [])),
        reliance=(reliance(model, a_face, b_face), reliance(model, b_face, a_face)) if by_templates else (),
        nearest=_nearest_people(model, faces) if "graph" in by_templates else (),
        inputs=tuple(Path(photo).absolute() for photo in (a, b) if isinstance(photo, str | os.PathLike)),
    )


def _plain_matches(a: Face, b: Face) -> Correspondence:
    """Where A's points lie in B, for a model that has learnt no matcher and so cannot say how well they agree."""
    mirrored = a.yaw * b.yaw < 0 and min(abs(a.yaw), abs(b.yaw)) > _OPPOSITE_TURN
    points = np.mgrid[20:90:6, 17:85:6].reshape(2, -1).T
    flow = register(a.crop, np.fliplr(b.crop).copy() if mirrored else b.crop).flow
    matched = points + flow[tuple(points.T)]
    if mirrored:
        matched[:, 1] = CROP_SIZE - 1 - matched[:, 1]
    weights = np.exp(-np.square((points - CROP_SIZE / 2) / 30).sum(axis=1))
    return Correspondence(points.astype(float), matched, np.zeros(len(points)), weights / weights.sum())


def _nearest_people(model: Model, faces: tuple[Face, ...]) -> tuple[list[tuple[str, float]], ...]:
    """The reference people whom each face is most like. Numbered ones would tell a reader nothing."""
    numbered = sum(any(map(str.isdigit, label)) for label in model.labels)
    if model.experts.graph is None or numbered > len(model.labels) / 2:
        return ()
    return tuple(
        [(model.labels[node], float(likeness[node])) for node in (-likeness).argsort()[:_NEAREST_PEOPLE]]
        for likeness in model.experts.graph.node_similarities(np.stack([face.crop for face in faces]))
    )
