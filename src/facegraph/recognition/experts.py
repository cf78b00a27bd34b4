"""A model's experts: its ways to describe and compare faces."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from facegraph.base.arrays import Bytes, Floats, unit_length
from facegraph.detection.face import Face
from facegraph.detection.quality import poorness
from facegraph.matching.expert import DenseExpert
from facegraph.networks.embedder import Embedder
from facegraph.recognition.appearance import appearance
from facegraph.recognition.conditions import memberships
from facegraph.recognition.offsets import Measures
from facegraph.recognition.templates import Templates

_MOST_ALIKE = 0.995


class Describer(Protocol):
    """A recipe's reference graph."""

    @property
    def edges(self) -> Floats:
        """(N, N): the similarity of every two reference people, from 0 to 1."""

    def describe(self, crops: Bytes) -> Floats:
        """Vectors of length at most 1 for (n, 100, 100) crops."""

    def node_similarities(self, crops: Bytes) -> Floats:
        """(n, N): how like each reference person each crop is."""


@dataclass(frozen=True, eq=False)
class Experts:
    """Any may be left out, but for one of the first two. The dense matcher compares faces, not templates."""

    graph: Describer | None = None
    network: Embedder | None = None
    dense: DenseExpert | None = None

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(name for name in ("graph", "network", "dense") if getattr(self, name))

    def describe(self, faces: Sequence[Face]) -> tuple[dict[str, Floats], Measures]:
        """The experts' vectors and the faces' conditions, as a template's parts; and what offsets rest on."""
        parts, lengths = {}, np.ones(len(faces), np.float32)
        if self.graph:
            parts["graph"] = self.graph.describe(np.stack([face.crop for face in faces]))
        if self.network:
            outputs = self.network.outputs(faces)
            parts["network"], lengths = unit_length(outputs), np.linalg.norm(outputs, axis=1)
        yaws, poor = np.array([(face.yaw, poorness(face)) for face in faces]).T
        vectors = np.hstack(list(parts.values()))
        parts["conditions"] = memberships(yaws, poor)
        measures = Measures(
            vectors, parts["conditions"], lengths, np.array([appearance(face) for face in faces])
        )
        return {name: part.astype(np.float16) for name, part in parts.items()}, measures


def compare(a: Templates, b: Templates) -> dict[str, Floats]:
    """Each expert's (na, nb) scores: Fisher's transform of the cosine, which is nearer to normal and unbounded."""
    theirs = b.vectors
    return {
        name: np.arctanh(np.clip(own @ theirs[name].T, -_MOST_ALIKE, _MOST_ALIKE))
        for name, own in a.vectors.items()
    }
