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
        Higher is more alike, in standard deviations above a typical stranger who is like these faces.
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

    def __bool__(self) -> bool:
        """True only for the decision "same"."""
        return self.decision == "same"


@dataclass(frozen=True)
class Candidate:
    """An enrolled person; `fmr` is how often a stranger's best match in this gallery scores as high."""

    person: str
    score: float
    fmr: float


@dataclass(frozen=True)
class Match:
    """Who one face is.

    Attributes
    ----------
    person
        None when unknown.
    reason
        Why the face cannot be judged, or None.
    suggestion
        For an unknown face, a name that is likely but not sure.
    """

    box: Box
    person: str | None
    candidates: tuple[Candidate, ...]
    reason: str | None = None
    suggestion: str | None = None
