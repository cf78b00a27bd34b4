"""A model's experts, and the template in which their views of one face are kept."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from facegraph.base.arrays import Bytes, Floats
from facegraph.detection.face import Face
from facegraph.detection.quality import poorness
from facegraph.matching.expert import DenseExpert
from facegraph.networks.embedder import Embedder
from facegraph.recognition.conditions import CONDITIONS, memberships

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
    """A template is one float16 row: the graph's vector, the network's if there is one, then the face's conditions."""

    describer: Describer
    dense: DenseExpert
    embedder: Embedder | None

    def describe(self, faces: Sequence[Face]) -> Floats:
        parts = [self.describer.describe(np.stack([face.crop for face in faces]))]
        if self.embedder:
            parts.append(self.embedder.embed(faces))
        return np.concatenate([*parts, _conditions_of(faces)], axis=1, dtype=np.float16)

    def vectors(self, templates: Floats) -> dict[str, Floats]:
        """Each expert's part of the templates."""
        vectors = np.asarray(templates[:, : -len(CONDITIONS)], np.float32)
        if self.embedder is None:
            return {"graph": vectors}
        return {
            "graph": vectors[:, : -self.embedder.dimension],
            "network": vectors[:, -self.embedder.dimension :],
        }

    def compare(self, templates_a: Floats, templates_b: Floats) -> dict[str, Floats]:
        """Each expert's (na, nb) scores: Fisher's transform of the cosine, which is nearer to normal and unbounded."""
        parts_b = self.vectors(templates_b)
        return {
            name: np.arctanh(np.clip(part @ parts_b[name].T, -_MOST_ALIKE, _MOST_ALIKE))
            for name, part in self.vectors(templates_a).items()
        }


def _conditions_of(faces: Sequence[Face]) -> Floats:
    return memberships(np.array([face.yaw for face in faces]), np.array([poorness(face) for face in faces]))


def conditions_in(templates: Floats) -> Floats:
    """The (n, 4) memberships of the templates' faces."""
    return np.asarray(templates[:, -len(CONDITIONS) :], np.float32)
