"""What verification and identification answer."""

from dataclasses import dataclass

from facegraph.base.options import Decision
from facegraph.detection.face import Box


@dataclass(frozen=True)
class Verification:
    """Whether two photos show one person.

    Attributes
    ----------
    score
        Higher is more alike, in standard deviations above a typical stranger at these two poses.
    fmr
        How often strangers score as high.
    reason
        Why the decision is `inconclusive`; otherwise None.
    box_a, box_b
        The faces that were compared.
    faces_a, faces_b
        How many faces each photo holds.
    """

    score: float
    fmr: float
    decision: Decision
    reason: str | None
    box_a: Box
    box_b: Box
    faces_a: int = 1
    faces_b: int = 1


@dataclass(frozen=True)
class Candidate:
    """An enrolled person; `fmr` is how often a stranger's best match in this gallery scores as high."""

    person: str
    score: float
    fmr: float


@dataclass(frozen=True)
class Match:
    """Who one face is: `person` is None when unknown, and `reason` says why if the face was too poor to judge."""

    box: Box
    person: str | None
    candidates: tuple[Candidate, ...]
    reason: str | None = None
