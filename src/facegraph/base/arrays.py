"""Array types and small helpers that every layer shares."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Bytes = NDArray[np.uint8]
Floats = NDArray[np.floating[Any]]
Integers = NDArray[np.integer[Any]]
Booleans = NDArray[np.bool_]


def unit_length(vectors: Floats) -> Floats:
    """Scale each vector along the last axis to length 1; a zero vector stays zero."""
    lengths = np.sqrt(np.einsum("...i,...i->...", vectors, vectors))[..., None]
    scaled: Floats = vectors / np.maximum(lengths, 1e-12)
    return scaled


def first_rows(labels: Integers) -> Integers:
    """Where each label first appears, in rising order."""
    return np.sort(np.unique(labels, return_index=True)[1])
