"""Texture features of grey images, as functions from arrays to arrays."""

from facegraph.features.fplbp import fplbp
from facegraph.features.lbp import lbp
from facegraph.features.lgbp import gabor_magnitudes, lgbp

__all__ = ["fplbp", "gabor_magnitudes", "lbp", "lgbp"]
