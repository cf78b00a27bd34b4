"""Lighting normalisation of Tan and Triggs, which both papers apply before they compare textures."""

import cv2
import numpy as np

from facegraph.base.arrays import Bytes, Floats

_GAMMA = 0.2
_INNER_SIGMA, _OUTER_SIGMA = 1.0, 2.0
_COMPRESSION = 0.1
_LIMIT = 10.0


def tan_triggs(image: Bytes | Floats) -> Floats:
    """Even out the lighting of a grey image: gamma, difference of Gaussians, contrast equalisation.

    Parameters
    ----------
    image : (h, w)
        Intensities of zero or more, on any scale.

    Returns
    -------
    (h, w) float32 between -10 and 10. A flat image gives zeros.
    """
    if image.ndim != 2 or image.size == 0 or not image.min() >= 0:
        raise ValueError(f"expected a grey image with no negative value, not an array of shape {image.shape}")
    compressed = image.astype(np.float64) ** _GAMMA
    inner, outer = (cv2.GaussianBlur(compressed, (0, 0), sigma) for sigma in (_INNER_SIGMA, _OUTER_SIGMA))
    detail = inner - outer
    # The tenth root below would blow the rounding error of flat areas up into texture.
    detail[np.abs(detail) <= 1e-12 * compressed.max()] = 0
    if not detail.any():
        return np.zeros(image.shape, np.float32)
    for ceiling in (np.inf, _LIMIT):
        detail /= np.mean(np.minimum(np.abs(detail), ceiling) ** _COMPRESSION) ** (1 / _COMPRESSION)
    return np.asarray(_LIMIT * np.tanh(detail / _LIMIT), np.float32)
