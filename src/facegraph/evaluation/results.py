"""What an evaluation found, as rows to print, as JSON and as a report."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from facegraph.base.arrays import Floats, Integers
from facegraph.base.files import StrPath
from facegraph.base.tables import write_table
from facegraph.detection.face import Face
from facegraph.errors import FacegraphError
from facegraph.evaluation import metrics
from facegraph.evaluation.datasets import LabelledPhoto
from facegraph.evaluation.figures import Figure, Labels, reading_order
from facegraph.evaluation.metrics import Estimate
from facegraph.evaluation.searches import Searches
from facegraph.evaluation.trials import FUSED, Trials

SCORE_COLUMNS = ("a", "b", "same", "person_a", "person_b", "score", "fmr", "graph", "network", "dense")
_MAX_RANK = 10


@dataclass(frozen=True, eq=False, repr=False)
class Evaluation:
    """A model's results on one protocol.

    Attributes
    ----------
    notes
        What a reader must know to trust the figures.
    photos, faces, conditions
        For each test photo: its label, its face or why it has none, and its pose or light.
    searches
        Where the protocol has a gallery, every probe's scores. `trials` then holds a sample of them.
    stated_rates
        From the positions of pairs' photos and their scores to their false-match rates. None for a network alone.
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
    searches: Searches | None
    stated_rates: Callable[[Integers, Integers, Floats], Floats] | None

    @property
    def title(self) -> str:
        brackets = " [95% interval]" if any(figure.interval for figure in self.figures) else ""
        return f"{self.protocol}: {self.model}, in percent ± one standard error{brackets}"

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
        if self.searches is None:
            return {}
        conditions, ranks = self.conditions[self.searches.probes[self.searches.known]], self.searches.ranks
        return {
            condition: metrics.cmc(ranks[FUSED][conditions == condition], _MAX_RANK)
            for condition in sorted(set(conditions.tolist()), key=reading_order)
        }

    def to_json(self) -> dict[str, Any]:
        """The figures as plain data, with rates from 0 to 1."""
        figures = {
            figure.name: {
                "trials": figure.trials,
                **_plain(figure.estimates[FUSED]),
                "interval": figure.interval and list(figure.interval),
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

    def save_scores(self, path: StrPath) -> None:
        """Write every pair as a row of a CSV file with the `SCORE_COLUMNS`. Paths are absolute."""
        write_table(Path(path), SCORE_COLUMNS, self._score_rows())

    def _score_rows(self) -> Iterator[tuple[object, ...]]:
        paths = [str(photo.path.absolute()) for photo in self.photos]
        people = [photo.person for photo in self.photos]
        first, second, scores, shown = self.trials.first, self.trials.second, self.trials.scores, paths
        if searches := self.searches:
            firsts = np.array([photos[0] for photos in searches.enrolled])
            first, second = searches.probes.repeat(len(firsts)), np.tile(firsts, len(searches.probes))
            scores = {name: table.ravel() for name, table in searches.tables.items()}
            # A person of several photos is scored as a whole.
            pooled = {photos[0] for photos in searches.enrolled if len(photos) > 1}
            shown = ["" if position in pooled else path for position, path in enumerate(paths)]
        absent = np.full(len(first), np.nan)
        rates = self.stated_rates(first, second, scores[FUSED]) if self.stated_rates else absent
        numbers = np.column_stack(
            [scores[FUSED], rates, *(scores.get(n, absent) for n in SCORE_COLUMNS[-3:])]
        )
        for a, b, row in zip(first.tolist(), second.tolist(), numbers, strict=True):
            cells = ("" if math.isnan(number) else float(f"{number:.6g}") for number in row.tolist())
            yield paths[a], shown[b], int(people[a] == people[b]), people[a], people[b], *cells

    @property
    def _experts(self) -> list[str]:
        return list(
            dict.fromkeys(name for figure in self.figures for name in figure.estimates if name != FUSED)
        )


def _cell(figure: Figure, scorer: str) -> str:
    if scorer in figure.leads:
        return f"{figure.estimates[scorer].value * 100:.2f} ({_percent(figure.leads[scorer], sign='+')})"
    if figure.interval and scorer == FUSED:
        return "{:.3f} [{:.3f}, {:.3f}]".format(
            *100 * np.array([figure.estimates[FUSED].value, *figure.interval])
        )
    return _percent(figure.estimates[scorer]) if scorer in figure.estimates else ""


def _percent(rate: Estimate, sign: str = "") -> str:
    error = "" if math.isnan(rate.error) else f" ± {rate.error * 100:.2f}"
    return f"{rate.value * 100:{sign}.2f}{error}"


def _plain(rate: Estimate) -> dict[str, float | None]:
    return {"value": rate.value, "standard_error": None if math.isnan(rate.error) else rate.error}
