"""The model: a detector, experts that compare faces, and the calibration that gives their scores a meaning."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from facegraph import detection
from facegraph.base.arrays import Floats
from facegraph.base.files import StrPath
from facegraph.base.options import DetectorName, Method
from facegraph.detection import Detector, Face
from facegraph.errors import NoFaceError
from facegraph.images import Photo, photo_label, read_preview
from facegraph.matching.expert import DenseExpert
from facegraph.networks.weights import yunet_path
from facegraph.recognition import storage
from facegraph.recognition.calibration import LEVELS, Calibration, false_match_rate, threshold
from facegraph.recognition.conditions import memberships
from facegraph.recognition.experts import Describer, Experts, conditions_in
from facegraph.recognition.setting import share_a_setting

# Below this weight the dense score would change no answer, so it is not worth its milliseconds.
_LEAST_DENSE_WEIGHT = 0.05


@dataclass(frozen=True, eq=False)
class Model:
    """Get one from `facegraph.load_model` or `facegraph.train`. Threads may share it.

    Attributes
    ----------
    labels
        What to call the reference people in evidence.
    validation
        Figures from the cross-validation in training.
    name
        "builtin", "pretrained", or the absolute path that the model was loaded from.
    """

    detector: DetectorName
    recipe: str
    experts: Experts
    calibration: Calibration
    labels: tuple[str, ...]
    credit: str = ""
    validation: dict[str, float] = field(default_factory=dict)
    name: str = field(default="unsaved", metadata=storage.NOT_STORED)

    @property
    def describer(self) -> Describer:
        return self.experts.describer

    @property
    def dense(self) -> DenseExpert:
        return self.experts.dense

    @cached_property
    def identity(self) -> str:
        """A digest of all that templates depend on. Templates of different identities are never compared."""
        return storage.digest((self.detector, self.experts.describer, self.experts.embedder))

    def save(self, path: StrPath) -> None:
        """Write the model as one file, readable by its owner alone."""
        storage.save(self, path)

    def find_faces(self, photo: Photo, cropped: bool = False, *, subject_only: bool = False) -> list[Face]:
        """The faces of a photo, largest first. Raises `NoFaceError` if it has none.

        With `subject_only`, faces too small to compete with the most prominent one may be left out.
        """
        return find_faces(self.detector, photo, cropped, subject_only=subject_only)

    def reframe(self, face: Face) -> Face:
        """Make a face that another model found fit for this one."""
        return detection.reframe(face, _detector(self.detector))

    def describe(self, faces: Sequence[Face]) -> Floats:
        """One template a face, as the rows of a float16 array."""
        return self.experts.describe(faces)

    def expert_scores(self, templates_a: Floats, templates_b: Floats) -> dict[str, Floats]:
        """The (na, nb) raw scores of the graph, and of the network if the model has one."""
        return self.experts.compare(templates_a, templates_b)

    def score(self, templates_a: Floats, templates_b: Floats) -> Floats:
        """The (na, nb) scores of two sets of templates, on the scale of `false_match_rate`."""
        scores = list(self.expert_scores(templates_a, templates_b).values())
        return self.calibration.templates(scores, conditions_in(templates_a), conditions_in(templates_b))

    def score_faces(
        self, probe: Face, template: Floats, templates: Floats, face_at: Callable[[int], Face], method: Method
    ) -> Floats:
        """`score` one face against `templates`, with a second look by the dense matcher as `method` asks.

        `face_at` gives the face of a row. It is called only for the rows that get that look.
        """
        scores: Floats = self.score(template[None], templates)[0]
        if method == "graph":
            return scores
        own, theirs = conditions_in(template[None]), conditions_in(templates)
        if method == "dense":
            dense = self.dense.score(probe, [face_at(row) for row in range(len(templates))])
            return self.calibration.dense([dense[None]], own, theirs).ravel()
        fusion = self.calibration.both
        wanted = np.flatnonzero(own @ fusion.weights[1] @ theirs.T > _LEAST_DENSE_WEIGHT)
        if len(wanted):
            dense = self.dense.score(probe, [face_at(row) for row in wanted.tolist()])
            scores[wanted] = fusion([scores[None, wanted], dense[None]], own, theirs[wanted])[0]
        return scores

    def false_match_rate(self, scores: ArrayLike) -> Floats:
        """How often strangers score as high."""
        return false_match_rate(scores)

    def setting_margin(self, tints_a: Floats, tints_b: Floats) -> Floats:
        """How much higher strangers may score where two photos' tints suggest one camera and light."""
        return self.calibration.setting_margin * share_a_setting(tints_a, tints_b)

    def true_scores(self, shares_a: Floats, shares_b: Floats, method: Method = "auto") -> Floats:
        """Quantiles, at `calibration.LEVELS`, of true pairs' scores for two faces with these memberships."""
        fusions = {"graph": self.calibration.templates, "dense": self.calibration.dense}
        return fusions.get(method, self.calibration.both).true_quantiles(shares_a, shares_b)

    def score_samples(self, yaw_a: float, yaw_b: float, method: Method = "auto") -> tuple[Floats, Floats]:
        """Evenly spaced quantiles of strangers' scores and of true pairs' scores at two poses."""
        shares_a, shares_b = memberships(np.array([yaw_a, yaw_b]), np.zeros(2))
        return threshold(1 - LEVELS), self.true_scores(shares_a, shares_b, method)

    def nearest_nodes(self, face: Face, count: int) -> list[tuple[str, float]]:
        """The reference people whom a face is most like, with their similarities."""
        similarities = self.describer.node_similarities(face.crop[None])[0]
        return [(self.labels[node], float(similarities[node])) for node in np.argsort(-similarities)[:count]]


def find_faces(
    detector: DetectorName, photo: Photo, cropped: bool = False, *, subject_only: bool = False
) -> list[Face]:
    """`Model.find_faces` for training, which has a detector before it has a model."""
    faces = detection.find_faces(
        read_preview(photo), _detector(detector), cropped=cropped, subject_only=subject_only
    )
    if not faces:
        raise NoFaceError(f"{photo_label(photo)}: no face was found", "crop")
    return faces


def _detector(name: DetectorName) -> Detector:
    return detection.YuNet(yunet_path()) if name == "yunet" else detection.ViolaJones()
