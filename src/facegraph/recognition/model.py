"""The model: a detector, experts that describe faces, and the calibration that gives their scores a meaning."""

import hashlib
import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from facegraph import detection
from facegraph.base.arrays import Floats
from facegraph.base.files import StrPath
from facegraph.base.options import DetectorName, Method
from facegraph.detection import Detector, Face
from facegraph.detection.quality import flaw, shows_a_face
from facegraph.errors import GalleryError, NoFaceError
from facegraph.images import Photo, decoded, photo_label
from facegraph.networks import weights
from facegraph.recognition import model_file
from facegraph.recognition.calibration import Calibration
from facegraph.recognition.choice import choose_face
from facegraph.recognition.conditions import CONDITIONS
from facegraph.recognition.described import DescribedFace
from facegraph.recognition.experts import Experts
from facegraph.recognition.offsets import Offsets
from facegraph.recognition.scorer import Scorer
from facegraph.recognition.templates import STORED_TYPE, Templates

UNSAVED = "unsaved"
_HALF = 32  # characters of an identity


@dataclass(frozen=True, eq=False)
class Model:
    """Get one from `facegraph.load_model` or `facegraph.train`. Threads may share it.

    Attributes
    ----------
    labels
        What to call the reference people in evidence.
    validation
        Figures from the cross-validation in training.
    offsets
        What each face takes off its scores. Models of format 1 have none.
    takes_any_crop
        It was trained on imagery in which the detector sees no faces, so a crop need not show it one.
    former_identity
        The identity that the first release gave this model.
    name
        "builtin", "pretrained", or the absolute path that the model was loaded from or saved to.
    """

    detector: DetectorName
    recipe: str
    experts: Experts
    calibration: Calibration
    labels: tuple[str, ...]
    credit: str = ""
    validation: dict[str, float] = field(default_factory=dict)
    offsets: Offsets | None = None
    takes_any_crop: bool = False
    former_identity: str | None = None
    name: str = UNSAVED

    @cached_property
    def identity(self) -> str:
        """A digest of all that templates depend on: first of what the model holds, then of what it runs on."""
        graph, network = self.experts.graph, self.experts.network
        held = model_file.digest((self.detector, graph, network, self.offsets, self.takes_any_crop))
        runs_on = [
            detection.FRAMING_VERSION,
            weights.YUNET.version if self.detector == "yunet" else "",
            network.version if network else "",
        ]
        return held[:_HALF] + hashlib.sha256(" ".join(runs_on).encode()).hexdigest()[:_HALF]

    @cached_property
    def calibration_digest(self) -> str:
        """Changes with anything that turns templates into scores, so that what was derived can follow."""
        return model_file.digest(self.calibration)

    def succeeds(self, identity: str) -> bool:
        """Whether `identity` is what an earlier facegraph gave this same model."""
        return identity == self.former_identity or identity[:_HALF] == self.identity[:_HALF]

    @cached_property
    def scorer(self) -> Scorer:
        usual: Method = "dense" if self.recipe == "him2009" else "auto"
        return Scorer(self.identity, self.calibration, self.experts.dense, usual)

    def save(self, path: StrPath) -> None:
        """Write the model as one file, readable by its owner alone."""
        model_file.save(self, path)
        if self.name == UNSAVED:
            object.__setattr__(self, "name", str(Path(path).absolute()))

    def analyse(
        self,
        photo: Photo | Face,
        cropped: bool = False,
        *,
        subject_only: bool = False,
        min_size: float = 0,
        choose: Callable[[list[Face]], Face] | None = None,
    ) -> list[DescribedFace]:
        """Find a photo's faces, largest first, and describe them, or only the one that `choose` picks.

        With `subject_only`, faces too small to compete with the most prominent one may be left out.
        A face stands for itself, and is described only if this model has not done so yet.
        """
        if isinstance(photo, DescribedFace) and photo.template.identity == self.identity:
            return [photo]
        if isinstance(photo, Face):
            return self.described([self.reframe(photo) if isinstance(photo, DescribedFace) else photo])
        found = find_faces(self.detector, photo, cropped, subject_only=subject_only, min_size=min_size)
        faces = [choose(found)] if choose and found else found
        return self.described(faces, among=found)

    def analyse_one(
        self, photo: Photo | Face, cropped: bool = False, number: int | None = None, *, to_store: bool = False
    ) -> DescribedFace:
        """Face `number` of a photo, else its subject, which must dominate if it is `to_store` under a name."""
        faces = self.analyse(
            photo,
            cropped,
            subject_only=to_store and number is None,
            choose=lambda found: choose_face(found, number, label_of(photo), must_dominate=to_store),
        )
        if not faces:
            raise no_face_in(photo)
        return faces[0]

    def find_faces(self, photo: Photo, cropped: bool = False, *, subject_only: bool = False) -> list[Face]:
        """The faces of a photo, largest first and not described. Raises `NoFaceError` if it has none."""
        if faces := find_faces(self.detector, photo, cropped, subject_only=subject_only):
            return faces
        raise no_face_in(photo)

    def reframe(self, face: Face) -> Face:
        """Make a face that another model found fit for this one."""
        return detection.reframe(face, detector_named(self.detector))

    def describe(self, faces: Sequence[Face]) -> Templates:
        """One template a face."""
        return self._describe(faces)[0]

    def described(self, faces: Sequence[Face], among: Sequence[Face] | None = None) -> list[DescribedFace]:
        """Each face with its template. `among` are all the faces of their photo, if they share one."""
        return [
            DescribedFace.of(
                face, template, reason, *((among.index(face) + 1, len(among)) if among else (1, 1))
            )
            for face, template, reason in zip(faces, *self._describe(faces), strict=True)
        ]

    def score(self, a: Templates, b: Templates) -> Floats:
        """The (na, nb) scores of two sets of templates: `Scorer.scores`."""
        return self.scorer.scores(a, b)

    def false_match_rate(self, scores: ArrayLike) -> Floats:
        """How often strangers score as high: `Scorer.rate`."""
        return self.scorer.rate(scores)

    def pack(self, templates: Templates) -> list[bytes]:
        """Each template as bytes, for a store that keeps the model's identity once."""
        templates.require(self.identity)
        return [row.tobytes() for row in templates.rows()]

    def unpack(self, blobs: Sequence[bytes]) -> Templates:
        """The inverse of `pack`."""
        widths = {"conditions": len(CONDITIONS), "offset": 1, "judged": 1}
        if self.experts.network:
            widths = {"network": self.experts.network.dimension, **widths}
        size = len(blobs[0] or b"") // np.dtype(STORED_TYPE).itemsize if blobs else 0
        if self.experts.graph:
            widths = {"graph": max(size - sum(widths.values()), 1), **widths}
        if None in blobs or set(map(len, blobs)) - {sum(widths.values()) * np.dtype(STORED_TYPE).itemsize}:
            raise GalleryError("The gallery's templates are damaged; restore it from a backup or an export.")
        return Templates.from_rows(self.identity, widths, b"".join(blobs))

    def _describe(self, faces: Sequence[Face]) -> tuple[Templates, list[str | None]]:
        if not len(faces):
            return Templates(self.identity, {}), []
        parts, measures = self.experts.describe(faces)
        reasons = [self._flaw(face, length) for face, length in zip(faces, measures.lengths, strict=True)]
        offsets = self.offsets(measures) if self.offsets else np.zeros(len(faces))
        parts["offset"] = offsets[:, None].astype(np.float16)
        parts["judged"] = np.array([[reason is None] for reason in reasons], np.float16)
        return Templates(self.identity, parts), reasons

    def _flaw(self, face: Face, length: float) -> str | None:
        if found := flaw(face):
            return found
        if not (self.takes_any_crop or shows_a_face(face)):
            return "there is no evidence of a face"
        if self.offsets and length < self.offsets.least_length:
            return "too little of the face can be made out"
        return None


def find_faces(
    detector: DetectorName,
    photo: Photo,
    cropped: bool = False,
    *,
    subject_only: bool = False,
    min_size: float = 0,
) -> list[Face]:
    """A photo's faces, largest first, for whoever has a detector before a model."""
    with decoded(photo) as pixels:
        return detection.find_faces(
            pixels, detector_named(detector), cropped=cropped, subject_only=subject_only, min_size=min_size
        )


def label_of(photo: Photo | Face) -> str:
    return "<face>" if isinstance(photo, Face) else photo_label(photo)


def no_face_in(photo: Photo | Face) -> NoFaceError:
    return NoFaceError(f"{label_of(photo)}: no face was found", "crop")


def detector_named(name: DetectorName) -> Detector:
    if name == "yunet":
        return _yunet(os.environ.get("FACEGRAPH_HOME"))
    return detection.Scout() if name == "scout" else detection.ViolaJones()


@lru_cache(maxsize=1)
def _yunet(home: str | None) -> Detector:
    """Finding the weights for every photo would cost a thirtieth of its time."""
    return detection.YuNet(weights.YUNET.prepared())
