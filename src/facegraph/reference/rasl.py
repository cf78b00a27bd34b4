"""RASL: robust alignment by sparse and low-rank decomposition (Peng, Ganesh, Wright, Xu and Ma 2012).

The 2014 paper uses the size of its sparse error as a measure of a reference set's diversity (Eq. 16, 17).
"""

from dataclasses import dataclass

import cv2
import numpy as np

from facegraph.base.arrays import Bytes, Floats, unit_length

_PENALTY_GROWTH = 1.25
_SETTLED = 0.01  # a smaller fall of the objective ends the alignment


@dataclass(frozen=True, eq=False)
class Decomposition:
    """Eq. 16's solution for n images. `aligned` is `low_rank + error`; each is (n, pixels of the window).

    Attributes
    ----------
    aligned
        D o tau: the window of each warped image, at unit length.
    warps : (n, 2, 3)
        tau: affine maps from (x, y, 1), measured from the window's centre, to the image's (x, y).
    """

    aligned: Floats
    low_rank: Floats
    error: Floats
    warps: Floats


def rasl(images: Bytes | Floats, *, margin: int = 5, rounds: int = 25) -> Decomposition:
    """Warp (n, h, w) grey images so that they split best into a low-rank part and a sparse error.

    Parameters
    ----------
    margin
        Pixels on each side that lie outside the compared window, and leave the warps room to move.
    rounds
        At most this many times, the warps are linearised and improved.
    """
    if images.ndim != 3 or len(images) < 2 or not 0 <= 2 * margin < min(images.shape[1:]):
        raise ValueError(f"rasl needs two or more images wider than their margins, not shape {images.shape}")
    height, width = images.shape[1:]
    centre = np.array([[(width - 1) / 2], [(height - 1) / 2]])
    rows, columns = np.mgrid[margin : height - margin, margin : width - margin].reshape(2, -1)
    points = np.vstack([np.stack([columns, rows]) - centre, np.ones(len(rows))])
    warps = np.tile(np.hstack([np.eye(2), centre]), (len(images), 1, 1))
    objective = np.inf
    for _ in range(rounds):
        linearised = [linearise(image, warp, points) for image, warp in zip(images, warps, strict=True)]
        windows, jacobians = map(np.stack, zip(*linearised, strict=True))
        inverses = np.linalg.pinv(jacobians)  # a flat image has no gradient, and stays where it is
        low_rank, error = robust_pca(windows, tangents=(jacobians, inverses))
        steps = (inverses @ (low_rank + error - windows)[..., None]).reshape(-1, 2, 3)
        # A step that all images share aligns nothing, and would zoom them all in on featureless skin.
        warps = warps + steps - steps.mean(axis=0)
        previous = objective
        objective = np.linalg.norm(low_rank, "nuc") + np.abs(error).sum() / np.sqrt(len(rows))
        if previous - objective < _SETTLED:
            break
    return Decomposition(low_rank + error, low_rank, error, warps)


def linearise(image: Bytes | Floats, warp: Floats, points: Floats) -> tuple[Floats, Floats]:
    """An image's unit-length samples at `warp @ points`, (m,), and their derivative by the warp, (m, 6)."""
    from scipy.ndimage import map_coordinates

    grey = np.asarray(image, np.float64)
    gradients = [cv2.Sobel(grey, -1, *order, scale=1 / 8) for order in ((1, 0), (0, 1))]
    samples, along_x, along_y = (
        map_coordinates(layer, (warp @ points)[::-1], order=1, mode="nearest") for layer in (grey, *gradients)
    )
    window = unit_length(samples)
    derivative = np.vstack([along_x * points, along_y * points]).T / max(np.linalg.norm(samples), 1e-12)
    return window, derivative - np.outer(window, window @ derivative)


def robust_pca(rows: Floats, *, tangents: tuple[Floats, Floats] | None = None) -> tuple[Floats, Floats]:
    """Split (n, m) rows into A + E with the least ||A||* + ||E||1 / sqrt(m), by augmented Lagrangians.

    `tangents` lets each row also move within a subspace: it holds the (n, m, k) bases and their
    (n, k, m) pseudo-inverses. Returns the low-rank part A and the sparse error E.
    """
    sparsity = 1 / np.sqrt(rows.shape[1])
    low_rank, error, moved = np.zeros_like(rows), np.zeros_like(rows), rows
    if not rows.any():
        return low_rank, error
    spectral_norm = np.sqrt(np.linalg.eigvalsh(rows @ rows.T)[-1])
    penalty = 1.25 / spectral_norm
    multipliers = rows / max(spectral_norm, np.abs(rows).max() / sparsity)
    for _ in range(200):
        pull = multipliers / penalty
        low_rank = _shrink_singular_values(moved + pull - error, 1 / penalty)
        unexplained = moved + pull - low_rank
        error = unexplained - np.clip(unexplained, -sparsity / penalty, sparsity / penalty)
        if tangents is not None:
            bases, inverses = tangents
            moved = rows + (bases @ (inverses @ (low_rank + error - pull - rows)[..., None]))[..., 0]
        residual = moved - low_rank - error
        multipliers += penalty * residual
        penalty *= _PENALTY_GROWTH
        if np.linalg.norm(residual) <= 1e-6 * np.linalg.norm(rows):
            break
    return low_rank, error


def _shrink_singular_values(matrix: Floats, amount: float) -> Floats:
    # With far fewer images than pixels, the small Gram matrix gives the SVD's answer many times sooner.
    squares, directions = np.linalg.eigh(matrix @ matrix.T)
    kept = 1 - amount / np.sqrt(np.maximum(squares, amount**2))
    return np.asarray((directions * kept) @ directions.T @ matrix)
