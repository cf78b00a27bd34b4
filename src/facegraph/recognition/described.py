"""A face together with what a model made of it."""

from dataclasses import dataclass, fields
from typing import Self

from facegraph.base.arrays import Floats, unit_length
from facegraph.detection.face import Face
from facegraph.recognition.templates import Templates


@dataclass(frozen=True, eq=False, kw_only=True)
class DescribedFace(Face):
    """A `Face` with its template. Whatever takes a photo takes one of these too.

    Attributes
    ----------
    reason
        Why no decision may rest on this face, or None.
    number, count
        Which of its photo's faces this is, from 1 with the largest first, and how many were found.
    """

    template: Templates
    reason: str | None = None
    number: int = 1
    count: int = 1

    @classmethod
    def of(cls, face: Face, template: Templates, reason: str | None, number: int, count: int) -> Self:
        found = {field.name: getattr(face, field.name) for field in fields(Face)}
        return cls(**found, template=template, reason=reason, number=number, count=count)

    @property
    def embedding(self) -> Floats:
        """The network's vector, else the graph's: float32, of unit length."""
        *_, vector = self.template.vectors.values()
        return unit_length(vector[0])

    def __repr__(self) -> str:
        return f"DescribedFace(box={self.box}, confidence={self.confidence:.2f}, yaw={self.yaw:.0f})"
