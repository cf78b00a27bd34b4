"""Which enrolled person, if any, is a face?"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from facegraph.base.arrays import Floats, Integers, first_rows
from facegraph.base.options import DEFAULT_FMR, DEFAULT_TOP, Method, check_options
from facegraph.detection.face import Face
from facegraph.detection.quality import flaw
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
    face_at: Callable[[int], Face]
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
    rows = order[first_rows(enrolled.people[order])][: max(top, SHORT_LIST[method])]
    scores = first_scores[rows]
    if looked_at := rows[: SHORT_LIST[method]].tolist():
        scores[: len(looked_at)] = model.score_faces(
            face, template, enrolled.templates[looked_at], lambda at: enrolled.face_at(looked_at[at]), method
        )
    ranking = np.argsort(-scores, kind="stable")[:top]

    best = int(rows[ranking[0]])
    others = order[enrolled.people[order] != enrolled.people[best]]
    runners_up = first_rows(enrolled.people[others])
    shift = _common_likeness(first_scores[others], runners_up, enrolled.total_faces)
    if len(runners_up) < _TELLING_RUNNERS_UP:
        shift = max(shift, float(model.setting_margin(face.tint, enrolled.face_at(best).tint)))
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


def _common_likeness(scores: Floats, runners_up: Integers, total_faces: int) -> float:
    """How far the runners-up, who are positions in falling `scores`, lie above what strangers should.

    Photos from one camera and room, or of one family, are all somewhat alike. That is no evidence of identity.
    """
    firsts = runners_up[1:_RUNNERS_UP]  # The best one may be the same person under a second name.
    if not len(firsts):
        return 0.0
    excess = scores[firsts] - threshold((firsts + 1) / (total_faces + 1))
    return max(float(np.median(excess)), 0) * len(firsts) / (len(firsts) + 1)
