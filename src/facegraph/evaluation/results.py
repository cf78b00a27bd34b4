"""What an evaluation found, as rows to print, as JSON and as a report."""

import math
from dataclasses import dataclass
from typing import Any

from facegraph.base.arrays import Floats
from facegraph.base.files import StrPath
from facegraph.detection.face import Face
from facegraph.errors import FacegraphError
from facegraph.evaluation import metrics
from facegraph.evaluation.datasets import LabelledPhoto
from facegraph.evaluation.figures import Figure, Labels, reading_order
from facegraph.evaluation.metrics import Estimate
from facegraph.evaluation.trials import FUSED, MAX_RANK, Trials


@dataclass(frozen=True, eq=False, repr=False)
class Evaluation:
    """A model's results on one protocol.

    Attributes
    ----------
    notes
        What a reader must know to trust the figures.
    photos, faces, conditions
        For each test photo: its label, its face or why it has none, and its pose or light.
    """

    protocol: str
    model: str
    method: str
    figures: tuple[Figure, ...]
    notes: tuple[str, ...]
    photos: tuple[LabelledPhoto, ...]
    faces: tuple[Face | FacegraphError, ...]
    conditions: Labels
    trials: Trials

    @property
    def title(self) -> str:
        return f"{self.protocol}: {self.model}, in percent ± one standard error"

    @property
    def header(self) -> tuple[str, ...]:
        return ("figure", "trials", FUSED, *(f"{expert} alone (model's lead)" for expert in self._experts))

    @property
    def failures(self) -> list[str]:
        """Why each photo without a face has none."""
        return [str(face) for face in self.faces if isinstance(face, FacegraphError)]

    def figure(self, name: str) -> Figure:
        """The figure with this name, such as "accuracy" or "rank-1, profile"."""
        return {figure.name: figure for figure in self.figures}[name]

    def rows(self) -> list[tuple[str, ...]]:
        """The table under `header`."""
        return [
            (figure.name, f"{figure.trials:,}", *(_cell(figure, name) for name in (FUSED, *self._experts)))
            for figure in self.figures
        ]

    def cmc(self) -> dict[str, Floats]:
        """By condition, the share of probes whose person is in the best 1 to 10. Empty for pairs."""
        conditions = self.conditions[self.trials.probes]
        return {
            condition: metrics.cmc(self.trials.ranks[FUSED][conditions == condition], MAX_RANK)
            for condition in sorted(set(conditions.tolist()), key=reading_order)
        }

    def to_json(self) -> dict[str, Any]:
        """The figures as plain data, with rates from 0 to 1."""
        figures = {
            figure.name: {
                "trials": figure.trials,
                **_plain(figure.estimates[FUSED]),
                "experts": {name: _plain(rate) for name, rate in figure.estimates.items() if name != FUSED},
                "leads": {name: _plain(lead) for name, lead in figure.leads.items()},
            }
            for figure in self.figures
        }
        return {
            "protocol": self.protocol,
            "model": self.model,
            "method": self.method,
            "photos": len(self.photos),
            "failures": self.failures,
            "figures": figures,
            "cmc": {condition: shares.tolist() for condition, shares in self.cmc().items()},
            "notes": list(self.notes),
        }

    def save_report(self, path: StrPath) -> None:
        """Write one .html file with the table, the curves and the worst errors. It shows faces."""
        from facegraph.evaluation.report import save_report

        save_report(self, path)

    @property
    def _experts(self) -> list[str]:
        return [name for name in self.trials.scores if name != FUSED]


def _cell(figure: Figure, scorer: str) -> str:
    if scorer in figure.leads:
        return f"{figure.estimates[scorer].value * 100:.2f} ({_percent(figure.leads[scorer], sign='+')})"
    return _percent(figure.estimates[scorer]) if scorer in figure.estimates else ""


def _percent(rate: Estimate, sign: str = "") -> str:
    error = "" if math.isnan(rate.error) else f" ± {rate.error * 100:.2f}"
    return f"{rate.value * 100:{sign}.2f}{error}"


def _plain(rate: Estimate) -> dict[str, float | None]:
    return {"value": rate.value, "standard_error": None if math.isnan(rate.error) else rate.error}
