"""Product quantisation of search vectors into the short codes that FAISS's fast scan reads."""

import io
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Self
from zipfile import BadZipFile

import faiss
import numpy as np

from facegraph.arrays import Bytes, Floats

# Each part of a vector becomes four bits. The scan's time goes with the number of parts.
PARTS = 64
DIMENSIONS_PER_PART = 3
CODE_BYTES = PARTS // 2


@dataclass(frozen=True, eq=False)
class Codebook:
    """Averages over thousands of faces, so it says nothing about any one person.

    Attributes
    ----------
    mean : (k,)
    axes : (k, PARTS * DIMENSIONS_PER_PART)
        The main axes of the vectors, mixed so that each part gets a like share of the variance.
    centroids
        Sixteen for each part, flat, as FAISS holds them.
    """

    mean: Floats
    axes: Floats
    centroids: Floats

    @classmethod
    def fit(cls, vectors: Floats) -> Self:
        mean = vectors.mean(axis=0)
        centred = vectors - mean
        width = PARTS * DIMENSIONS_PER_PART
        main_axes = np.linalg.eigh(centred.T @ centred).eigenvectors[:, ::-1][:, :width]
        mixing = np.linalg.qr(np.random.default_rng(0).standard_normal((width, width))).Q
        axes = (main_axes @ mixing[: main_axes.shape[1]]).astype(np.float32)
        quantiser = faiss.ProductQuantizer(width, PARTS, 4)
        quantiser.train(centred @ axes)
        return cls(mean, axes, faiss.vector_to_array(quantiser.centroids))

    @classmethod
    def from_bytes(cls, data: bytes) -> Self | None:
        """None if it is damaged, or from another version of FAISS, which may lay codes out differently."""
        with suppress(BadZipFile, EOFError, KeyError, ValueError), np.load(io.BytesIO(data)) as arrays:
            if arrays["layout"] == _layout() and arrays["centroids"].size == 16 * PARTS * DIMENSIONS_PER_PART:
                return cls(arrays["mean"], arrays["axes"], arrays["centroids"])
        return None

    def to_bytes(self) -> bytes:
        file = io.BytesIO()
        np.savez(file, layout=_layout(), mean=self.mean, axes=self.axes, centroids=self.centroids)
        return file.getvalue()

    def install(self, index: Any) -> None:
        faiss.copy_array_to_vector(self.centroids, index.pq.centroids)
        index.is_trained = True

    def encode(self, vectors: Floats) -> bytes:
        """The codes of a multiple of 32 vectors, interleaved as the scan reads them."""
        index = empty_index()
        self.install(index)
        index.add((vectors - self.mean) @ self.axes)
        return codes_of(index).tobytes()


def empty_index() -> Any:
    return faiss.IndexPQFastScan(PARTS * DIMENSIONS_PER_PART, PARTS, 4, faiss.METRIC_INNER_PRODUCT)


def codes_of(index: Any) -> Bytes:
    """A writable view of an index's codes, good until the index is resized or dropped."""
    codes: Bytes = faiss.rev_swig_ptr(index.codes.get(), index.codes.size())
    return codes


def _layout() -> str:
    return f"faiss {faiss.__version__}, {PARTS} x {DIMENSIONS_PER_PART}"
