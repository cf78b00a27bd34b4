"""Product quantisation of templates into the short codes that FAISS's fast scan reads."""

import io
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Self
from zipfile import BadZipFile

import faiss
import numpy as np

from facegraph.base.arrays import Bytes, Floats, Integers
from facegraph.recognition.conditions import CONDITIONS
from facegraph.recognition.linear_score import LinearScore, tangent_point
from facegraph.recognition.model import Model
from facegraph.recognition.templates import Templates

# Each part of a vector becomes four bits. The scan's time goes with the number of parts.
PARTS = 96
PART_WIDTH = 4
CODE_BYTES = PARTS // 2

_WIDTH = PARTS * PART_WIDTH
_TAIL = len(CONDITIONS)


@dataclass(frozen=True, eq=False)
class Codebook:
    """Averages over thousands of faces, so it says nothing about any one person.

    Attributes
    ----------
    tangent_at, usual_conditions
        See `LinearScore`, whose vectors are the ones encoded.
    mean : (k,)
    axes : (k, PARTS * PART_WIDTH)
        The vectors' main axes, dealt out among the parts. The last part holds the conditions alone.
    centroids
        Sixteen for each part, flat, as FAISS holds them.
    errors : (PARTS * PART_WIDTH,)
        How far a code typically is from its vector, along each axis.
    calibration
        The digest of the calibration whose weights the codes fold in.
    """

    tangent_at: Floats
    usual_conditions: Floats
    mean: Floats
    axes: Floats
    centroids: Floats
    errors: Floats
    calibration: str

    @classmethod
    def fit(cls, model: Model, templates: Templates, people: Integers) -> Self:
        tangent = tangent_point(model, templates, people)
        vectors = LinearScore(model, *tangent).faces(templates)
        mean = vectors.mean(axis=0)
        axes = _axes(vectors - mean)
        # Half the sample gets any conditions at all, so that the codes suit poses that are enrolled later.
        vectors[::2, -_TAIL:] = np.random.default_rng(0).dirichlet([0.1] * _TAIL, len(vectors[::2]))
        quantiser: Any = faiss.ProductQuantizer(_WIDTH, PARTS, 4)  # Its stubs misdescribe `decode`.
        quantiser.train(turned := (vectors - mean) @ axes)
        errors = (quantiser.decode(quantiser.compute_codes(turned)) - turned)[1::2].std(axis=0)
        return cls(
            *tangent, mean, axes, faiss.vector_to_array(quantiser.centroids), errors, model.calibration_digest
        )

    @classmethod
    def from_bytes(cls, data: bytes, model: Model) -> Self | None:
        """None if it is damaged, or from another calibration, or a FAISS that may lay codes out differently."""
        with (
            suppress(BadZipFile, EOFError, KeyError, TypeError, ValueError),
            np.load(io.BytesIO(data)) as file,
        ):
            arrays = dict(file)
            made_for = str(arrays.pop("layout")), str(arrays.pop("calibration"))
            if made_for == (_layout(), model.calibration_digest) and arrays["centroids"].size == 16 * _WIDTH:
                return cls(**arrays, calibration=model.calibration_digest)
        return None

    def to_bytes(self) -> bytes:
        file = io.BytesIO()
        np.savez(file, layout=_layout(), **vars(self))
        return file.getvalue()

    def install(self, index: Any) -> None:
        faiss.copy_array_to_vector(self.centroids, index.pq.centroids)
        index.is_trained = True

    def queries(self, model: Model, templates: Templates) -> Floats:
        return LinearScore(model, self.tangent_at, self.usual_conditions).queries(templates) @ self.axes

    def encode(self, model: Model, templates: Templates, slots: Integers, size: int) -> bytes:
        """The codes of `size` slots, a multiple of 32, interleaved as the scan reads them."""
        vectors = np.zeros((size, _WIDTH), np.float32)  # An empty slot scores like an average stranger.
        if len(slots):
            faces = LinearScore(model, self.tangent_at, self.usual_conditions).faces(templates)
            vectors[slots] = (faces - self.mean) @ self.axes
        index = empty_index()
        self.install(index)
        index.add(vectors)
        return codes_of(index).tobytes()


def empty_index() -> Any:
    return faiss.IndexPQFastScan(_WIDTH, PARTS, 4, faiss.METRIC_INNER_PRODUCT)


def codes_of(index: Any) -> Bytes:
    """A writable view of an index's codes, good until the index is resized or dropped."""
    codes: Bytes = faiss.rev_swig_ptr(index.codes.get(), index.codes.size())
    return codes


def _axes(centred: Floats) -> Floats:
    experts = centred[:, :-_TAIL]
    main_axes = np.linalg.eigh(experts.T @ experts).eigenvectors[:, ::-1][:, : _WIDTH - PART_WIDTH]
    # Each part takes one leading axis; the stronger that is, the weaker are its others.
    columns = np.arange(_WIDTH - PART_WIDTH).reshape(-1, PART_WIDTH)
    places = np.concatenate([columns[:, 0], columns[::-1, 1:].T.ravel()])
    axes = np.zeros((centred.shape[1], _WIDTH), np.float32)
    axes[:-_TAIL, places[: main_axes.shape[1]]] = main_axes
    axes[-_TAIL:, -_TAIL:] = np.eye(_TAIL)
    return axes


def _layout() -> str:
    return f"faiss {faiss.__version__}, {PARTS} x {PART_WIDTH}"
