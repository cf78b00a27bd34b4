"""Are two faces one person?"""

import numpy as np

from facegraph.base.arrays import Floats
from facegraph.base.files import StrPath
from facegraph.base.options import DEFAULT_FMR, Decision, Method, check_options
from facegraph.detection.face import Face
from facegraph.detection.quality import flaw
from facegraph.images import Photo, photo_label
from facegraph.recognition.calibration import LEVELS
from facegraph.recognition.catalog import load_model
from facegraph.recognition.choice import choose_face
from facegraph.recognition.experts import conditions_in
from facegraph.recognition.model import Model
from facegraph.recognition.results import Verification

FaceChoice = int | tuple[int | None, int | None] | None

# "Different" needs a score that true pairs fall below at most this often, and that strangers often reach.
_MISSED_TRUE_PAIRS = 0.05
_COMMON_AMONG_STRANGERS = 0.01


def verify(
    a: Photo,
    b: Photo,
    *,
    model: Model | StrPath | None = None,
    cropped: bool = False,
    face: FaceChoice = None,
    method: Method = "auto",
    fmr: float = DEFAULT_FMR,
) -> Verification:
    """Say whether two photos show one person.

    Parameters
    ----------
    a, b
        Paths, files' bytes, PIL images or RGB arrays.
    cropped
        Each photo is one face already, so it never fails for want of a detection.
    face
        Which face of a group photo, counting from 1 with the largest first; a pair chooses for each photo.
    fmr
        The decision is "same" only if strangers score as high at most this often.
    """
    model = load_model(model)
    faces, counts = find_pair(model, a, b, cropped=cropped, face=face)
    return compare(model, *faces, counts=counts, method=method, fmr=fmr)


def find_pair(
    model: Model, a: Photo, b: Photo, *, cropped: bool, face: FaceChoice
) -> tuple[tuple[Face, Face], tuple[int, int]]:
    """The face that is meant in each photo, and how many each holds."""
    found = [model.find_faces(photo, cropped) for photo in (a, b)]
    return choose_pair(found, (photo_label(a), photo_label(b)), face), (len(found[0]), len(found[1]))


def choose_pair(found: list[list[Face]], labels: tuple[str, str], face: FaceChoice) -> tuple[Face, Face]:
    """One face of each photo. A single number is meant for the group photos, if there are any."""
    if not isinstance(face, tuple):
        has_group = any(len(faces) > 1 for faces in found)
        for_a, for_b = (None if has_group and len(faces) == 1 else face for faces in found)
        face = (for_a, for_b)
    return choose_face(found[0], face[0], labels[0]), choose_face(found[1], face[1], labels[1])


def compare(
    model: Model,
    face_a: Face,
    face_b: Face,
    *,
    templates: Floats | None = None,
    counts: tuple[int, int] = (1, 1),
    method: Method = "auto",
    fmr: float = DEFAULT_FMR,
) -> Verification:
    """Verify two found faces. Pass their `templates` if they are known; `counts` are their photos' faces."""
    check_options(method=method, fmr=fmr)
    templates = model.describe([face_a, face_b]) if templates is None else templates
    # The more turned face is the probe, so that the order of the photos does not matter.
    faces = (face_a, face_b)
    known, probe = sorted((0, 1), key=lambda side: abs(faces[side].yaw))
    score = model.score_faces(
        faces[probe], templates[probe], templates[[known]], lambda _: faces[known], method
    ).item()
    rate = float(model.false_match_rate(score - model.setting_margin(face_a.tint, face_b.tint)))
    shares_a, shares_b = conditions_in(templates)
    true_pairs_below = np.interp(score, model.true_scores(shares_a, shares_b, method), LEVELS)

    decision: Decision = "inconclusive"
    reason = _flaw_in(face_a, "first") or _flaw_in(face_b, "second")
    if reason is None:
        if rate <= fmr:
            decision = "same"
        elif true_pairs_below <= _MISSED_TRUE_PAIRS and rate >= _COMMON_AMONG_STRANGERS:
            decision = "different"
        elif model.false_match_rate(score) <= fmr:
            reason = "the photos seem to share a camera and light, in which strangers can score as high"
        else:
            reason = "the score is too low to rule out strangers, and too high to rule out one person"
    if reason and model.name == "builtin":
        reason += "; `facegraph models pull pretrained` fetches a stronger model"
    return Verification(score, rate, decision, reason, face_a.box, face_b.box, *counts)


def _flaw_in(face: Face, which: str) -> str | None:
    found = flaw(face)
    return found and f"in the {which} photo, {found}"
