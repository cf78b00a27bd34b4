"""Which enrolled person, if any, is a face?"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from facegraph.arrays import Floats, Integers
from facegraph.detection.face import Face
from facegraph.detection.quality import flaw
from facegraph.options import DEFAULT_FMR, DEFAULT_TOP, Method, check_options
from facegraph.recognition.calibration import threshold
from facegraph.recognition.model import Model
from facegraph.recognition.results import Candidate, Match

# How many people get a second look, each through their best face. "dense" must not lean on the first stage.
SHORT_LIST: dict[Method, int] = {"graph": 0, "auto": 16, "dense": 200}
_RUNNERS_UP = 50
_TELLING_RUNNERS_UP = 4  # Fewer other people say too little about the gallery's setting.


@dataclass(frozen=True)
class Enrolled:
    """The faces to search: all of a gallery's `total_faces`, or those that its index found nearest."""

    templates: Floats
    people: Integers
    name_of: Callable[[int], str]
    load_faces: Callable[[Sequence[int]], list[Face]]
    total_faces: int


def identify_face(
    model: Model,
    face: Face,
    template: Floats,
    enrolled: Enrolled,
    *,
    top: int = DEFAULT_TOP,
    method: Method = "auto",
    fmr: float = DEFAULT_FMR,
) -> Match:
    """Rank the enrolled people, and name the best only if a stranger would reach that score at most at `fmr`."""
    check_options(method=method, fmr=fmr, top=top)
    first_scores = model.score(template[None], enrolled.templates)[0]
    order = np.argsort(-first_scores, kind="stable")
    rows = order[np.sort(np.unique(enrolled.people[order], return_index=True)[1])][
        : max(top, SHORT_LIST[method])
    ]
    scores = first_scores[rows]
    if looked_at := rows[: SHORT_LIST[method]].tolist():
        faces = enrolled.load_faces(looked_at)
        scores[: len(faces)] = model.score_faces(face, faces, scores[: len(faces)], method)
    ranking = np.argsort(-scores, kind="stable")[:top]

    best = int(rows[ranking[0]])
    others = order[enrolled.people[order] != enrolled.people[best]]
    shift = _common_likeness(first_scores[others], enrolled.people[others], enrolled.total_faces)
    if len(np.unique(enrolled.people[others])) < _TELLING_RUNNERS_UP:
        shift = max(shift, model.setting_margin(face, enrolled.load_faces([best])[0]))
    # A stranger gets one chance at each enrolled face.
    rates = -np.expm1(
        enrolled.total_faces * np.log1p(-np.minimum(model.false_match_rate(scores - shift), 1 - 1e-12))
    )
    candidates = tuple(
        Candidate(
            enrolled.name_of(int(enrolled.people[rows[place]])), float(scores[place]), float(rates[place])
        )
        for place in ranking
    )
    reason = flaw(face)
    is_known = reason is None and candidates[0].fmr <= fmr
    return Match(face.box, candidates[0].person if is_known else None, candidates, reason)


def _common_likeness(scores: Floats, people: Integers, total_faces: int) -> float:
    """How far the runners-up, best first, score above what strangers should.

    Photos from one camera and room, or of one family, are all somewhat alike. That is no evidence of identity.
    """
    firsts = np.sort(np.unique(people, return_index=True)[1])[1:_RUNNERS_UP]
    if not len(firsts):
        return 0.0
    # The best runner-up is left out: it may be the same person under a second name.
    excess = scores[firsts] - threshold((firsts + 1) / (total_faces + 1))
    return max(float(np.median(excess)), 0) * len(firsts) / (len(firsts) + 1)
