"""A face as the ways in which each of its rows departs from the reference people's typical patches.

Height survives a turn of the head and width does not, so a patch is compared with its own row only, anywhere
along it. The result is a VLAD code: the dot product of two codes sums the likeness of their matching patches.
"""

from dataclasses import dataclass

import numpy as np

from facegraph.base.arrays import Bytes, Floats, unit_length
from facegraph.features.patches import gradient_planes, mirror_patches, patches

ROWS = 11
CELLS = (4, 7)  # pixels: one fine and one coarse patch at each place
WORDS = 16  # typical patches of each size in each row
PATCH_DIMENSION = 40
_PLACE_WEIGHT = 0.4
_SHARPNESS = 8.0  # of a patch's soft choice among the words
_RARE_WORD = 0.3  # a word that few patches chose is not blown up to full length
_CLUSTERING_ROUNDS = 8


@dataclass(frozen=True, eq=False)
class Vocabulary:
    """The projection of raw patches, and the (sizes, rows, words, dimension + 1) typical ones."""

    mean: Floats
    axes: Floats
    words: Floats
    sharpness: float = 16.0

    def encode(self, crop: Bytes) -> Floats:
        """The code of a grey square crop, which is also that of its mirror image."""
        embedded = _embed(_raw_patches(crop), self.mean, self.axes)
        closeness = _closeness(self.words, embedded) * self.sharpness
        choices = np.exp(closeness - closeness.max(axis=2, keepdims=True))
        choices /= choices.sum(axis=2, keepdims=True)
        residuals = choices @ embedded - choices.sum(axis=3, keepdims=True) * self.words
        lengths = np.sqrt(np.einsum("...i,...i->...", residuals, residuals) + _RARE_WORD)
        return np.asarray(residuals / lengths[..., None]).ravel()


def fit_vocabulary(crops: Bytes, random: np.random.Generator) -> Vocabulary:
    """PCA of the crops' patches, whitened, then k-means in each row."""
    raw = np.concatenate([_raw_patches(crop) for crop in crops], axis=2)
    flat = raw.reshape(-1, raw.shape[-1])
    mean = flat.mean(axis=0)
    variances, axes = np.linalg.eigh((flat - mean).T @ (flat - mean) / len(flat))
    axes = axes[:, -PATCH_DIMENSION:] / np.maximum(variances[-PATCH_DIMENSION:], 1e-9) ** 0.5
    embedded = _embed(raw, mean, axes)
    words = embedded[:, :, random.choice(embedded.shape[2], WORDS, replace=False)]
    for _ in range(_CLUSTERING_ROUNDS):  # All rows at once, which a library's k-means does not offer.
        closeness = _closeness(words, embedded)
        members = (closeness == closeness.max(axis=2, keepdims=True)).astype(np.float32)
        words = (members @ embedded + words) / (members.sum(axis=3, keepdims=True) + 1)
    return Vocabulary(mean, axes, words, _SHARPNESS)


def _raw_patches(crop: Bytes) -> Floats:
    """(sizes, rows, 2 * rows, 128): each row's patches, then those of the mirror image."""
    planes = gradient_planes(crop)
    grid = np.stack([patches(planes, cell=cell, count=ROWS) for cell in CELLS])
    return np.concatenate([grid, mirror_patches(grid)], axis=2)


def _embed(raw: Floats, mean: Floats, axes: Floats) -> Floats:
    looks = unit_length((raw.reshape(-1, raw.shape[-1]) - mean) @ axes).reshape(*raw.shape[:-1], -1)
    places = np.resize(np.linspace(-_PLACE_WEIGHT, _PLACE_WEIGHT, ROWS, dtype=np.float32), looks.shape[:-1])
    return np.concatenate([looks, places[..., None]], axis=-1)


def _closeness(words: Floats, embedded: Floats) -> Floats:
    """Minus half the squared distance of each word to each patch, but for a term of the patch alone."""
    return np.asarray(words @ embedded.swapaxes(2, 3) - np.square(words).sum(axis=3, keepdims=True) / 2)
