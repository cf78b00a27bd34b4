"""Two codes for each template: a coarse one for FAISS's fast scan, and a fine one to sort what that finds."""

import io
import math
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, NamedTuple, Self
from zipfile import BadZipFile

import faiss
import numpy as np

from facegraph.base.arrays import Bytes, Floats, Integers
from facegraph.recognition.conditions import CONDITIONS
from facegraph.recognition.linear_score import LinearScore, tangent_point
from facegraph.recognition.model import Model
from facegraph.recognition.templates import Templates

# A coarse code has four bits for each part of a vector. The scan's time goes with the number of parts.
PART_WIDTH = 4
MOST_PARTS = 96
# A fine code has four bits for each number: sixteen levels, this many standard deviations apart.
_FINE_STEP = 0.335
_FINE_ERROR = 0.107

_TAIL = 1 + len(CONDITIONS)  # A vector ends with the face's offset and conditions, which get a part each.
_LAYOUT = f"faiss {faiss.__version__}, coarse and fine"


class Query(NamedTuple):
    """A template as weights for each code, with the typical error of a score from that code."""

    coarse: Floats
    coarse_error: float
    fine: Floats
    fine_error: float


@dataclass(frozen=True, eq=False)
class Codebook:
    """Averages over thousands of faces, so it says nothing about any one person.

    Attributes
    ----------
    tangent_at, usual_conditions
        See `LinearScore`, whose vectors are the ones encoded.
    mean : (k,)
    axes : (k, parts * PART_WIDTH)
        The vectors' main axes, dealt out among the parts.
    centroids
        Sixteen for each part, flat, as FAISS holds them.
    errors : (parts * PART_WIDTH,)
        How far a coarse code typically is from its vector, along each axis.
    steps : (k,)
        What a unit of the fine code is worth. Its tail is held as it is, in float16.
    calibration
        The digest of the calibration whose weights the codes fold in.
    """

    tangent_at: Floats
    usual_conditions: Floats
    mean: Floats
    axes: Floats
    centroids: Floats
    errors: Floats
    steps: Floats
    calibration: str

    @classmethod
    def fit(cls, model: Model, templates: Templates, people: Integers) -> Self:
        tangent = tangent_point(model, templates, people)
        vectors = LinearScore(model, *tangent).faces(templates)
        mean = vectors.mean(axis=0)
        axes = _axes(vectors - mean)
        steps = np.maximum(vectors.std(axis=0) * _FINE_STEP, 1e-9)
        steps[-_TAIL:] = 1
        # Half the sample gets any conditions at all, so that the codes suit poses that are enrolled later.
        anything = np.random.default_rng(0).dirichlet([0.1] * len(CONDITIONS), len(vectors[::2]))
        vectors[::2, -len(CONDITIONS) :] = anything
        turned = (vectors - mean) @ axes
        width = axes.shape[1]
        quantiser: Any = faiss.ProductQuantizer(
            width, width // PART_WIDTH, 4
        )  # Its stubs misdescribe `decode`.
        quantiser.train(turned)
        errors = (quantiser.decode(quantiser.compute_codes(turned)) - turned)[1::2].std(axis=0)
        centroids = faiss.vector_to_array(quantiser.centroids)
        return cls(*tangent, mean, axes, centroids, errors, steps, model.calibration_digest)

    @classmethod
    def from_bytes(cls, data: bytes, model: Model) -> Self | None:
        """None if it is damaged, or from another calibration, or a FAISS that may lay codes out differently."""
        with (
            suppress(BadZipFile, EOFError, KeyError, TypeError, ValueError),
            np.load(io.BytesIO(data)) as file,
        ):
            arrays = dict(file)
            made_for = str(arrays.pop("layout")), str(arrays.pop("calibration"))
            is_whole = arrays["centroids"].size == 16 * arrays["errors"].size
            if made_for == (_LAYOUT, model.calibration_digest) and is_whole:
                return cls(**arrays, calibration=model.calibration_digest)
        return None

    def to_bytes(self) -> bytes:
        file = io.BytesIO()
        np.savez(file, layout=_LAYOUT, **vars(self))
        return file.getvalue()

    @property
    def coarse_bytes(self) -> int:
        return len(self.errors) // PART_WIDTH // 2

    @property
    def fine_bytes(self) -> int:
        return self._pairs + 2 * _TAIL

    @property
    def _pairs(self) -> int:
        return (len(self.mean) - _TAIL + 1) // 2

    def linear_score(self, model: Model) -> LinearScore:
        return LinearScore(model, self.tangent_at, self.usual_conditions)

    def empty_index(self) -> Any:
        width = len(self.errors)
        index = faiss.IndexPQFastScan(width, width // PART_WIDTH, 4, faiss.METRIC_INNER_PRODUCT)
        faiss.copy_array_to_vector(self.centroids, index.pq.centroids)
        index.is_trained = True
        return index

    def encode(self, model: Model, templates: Templates, slots: Integers, size: int) -> bytes:
        """The coarse codes of `size` slots, a multiple of 32, interleaved as the scan reads them; then the fine."""
        vectors = np.zeros(
            (size, len(self.mean)), np.float32
        )  # An empty slot scores like an average stranger.
        if len(slots):
            vectors[slots] = self.linear_score(model).faces(templates) - self.mean
        index = self.empty_index()
        index.add(vectors @ self.axes)
        levels = (vectors / self.steps + 8)[:, :-_TAIL].clip(0, 15).astype(np.uint8)
        pairs = levels[:, : self._pairs].copy()
        pairs[:, : levels.shape[1] - self._pairs] += levels[:, self._pairs :] << 4
        tails = vectors[:, -_TAIL:].astype("<f2").view(np.uint8)
        return codes_of(index).tobytes() + np.hstack([pairs, tails]).tobytes()

    def query(self, vector: Floats) -> Query:
        """For one of `LinearScore.queries`."""
        coarse, fine = vector @ self.axes, vector * self.steps
        fine_error = _length(fine[:-_TAIL]) * _FINE_ERROR / _FINE_STEP
        return Query(coarse, _length(coarse * self.errors), fine, fine_error)

    def fine_scores(self, query: Query, codes: Bytes) -> Floats:
        """The scores of (n, fine_bytes) codes, on the scale of the fast scan's."""
        weights, pairs = query.fine[:-_TAIL], np.ascontiguousarray(codes[:, : self._pairs])
        first, second = weights[: self._pairs], weights[self._pairs :]
        scores: Floats = (pairs & 15) @ first + (pairs >> 4)[:, : len(second)] @ second - 7.5 * weights.sum()
        scores += codes[:, self._pairs :].view("<f2") @ query.fine[-_TAIL:]
        return scores


def codes_of(index: Any) -> Bytes:
    """A writable view of an index's codes, good until the index is resized or dropped."""
    codes: Bytes = faiss.rev_swig_ptr(index.codes.get(), index.codes.size())
    return codes


def _axes(centred: Floats) -> Floats:
    experts = centred[:, :-_TAIL]
    # Two parts fill a byte, and the last two hold the tail.
    parts = min(2 * -(-experts.shape[1] // (2 * PART_WIDTH)), MOST_PARTS - 2)
    main_axes = np.linalg.eigh(experts.T @ experts).eigenvectors[:, ::-1][:, : parts * PART_WIDTH]
    # Each part takes one leading axis; the stronger that is, the weaker are its others.
    columns = np.arange(parts * PART_WIDTH).reshape(-1, PART_WIDTH)
    places = np.concatenate([columns[:, 0], columns[::-1, 1:].T.ravel()])
    axes = np.zeros((centred.shape[1], (parts + 2) * PART_WIDTH), np.float32)
    axes[:-_TAIL, places[: main_axes.shape[1]]] = main_axes
    axes[-_TAIL:, -_TAIL:] = np.eye(_TAIL)
    return axes


def _length(vector: Floats) -> float:
    return math.sqrt(vector @ vector)
