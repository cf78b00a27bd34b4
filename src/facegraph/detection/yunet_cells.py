"""Reading YuNet's output: a box, five points and two log-odds for each cell of three grids."""

import math
from functools import lru_cache
from typing import NamedTuple

import cv2
import numpy as np

from facegraph.base.arrays import Floats

STRIDES = (8, 16, 32)

_MOST_OVERLAP = 0.3
_CELLS_A_FAINT_BOX = 64
_LEAST_FAINT, _ALWAYS_FAINT = -11.0, -5.0  # log-odds of an object
_FAINT_SIZES = (14, 23)  # pixels


class Cells(NamedTuple):
    """The (cells, 16) output for a picture of this padded size."""

    rows: Floats
    height: int
    width: int

    def faces(self, least: float) -> Floats:
        """Rows of box (4), points (10) and a score over `least`, best first."""
        # The score is the geometric mean of two probabilities, so a cell is out as soon as one is very low.
        listed = np.flatnonzero(self.rows[:, 15] > 2 * math.log(least))
        scores = np.sqrt((0.5 + 0.5 * np.tanh(self.rows[listed, 14:] / 2)).prod(axis=1))
        listed, scores = listed[scores > least], scores[scores > least]
        if not len(listed):
            return np.empty((0, 15), np.float32)
        strides, corners = (part[listed] for part in _grid(self.height, self.width))
        pairs = self.rows[listed, :14].reshape(-1, 7, 2)
        sides = np.exp(pairs[:, 1]) * strides
        pairs = pairs * strides[:, None] + corners[:, None]
        pairs[:, 0] -= sides / 2
        pairs[:, 1] = sides
        rows = np.column_stack([pairs.reshape(-1, 14), scores])
        return rows[list(cv2.dnn.NMSBoxes(rows[:, :4].tolist(), scores.tolist(), least, _MOST_OVERLAP))]

    def faint_boxes(self) -> tuple[Floats, Floats]:
        """Centres and sizes of the boxes at the finest grid's highest peaks, however low those are."""
        shape = self.height // STRIDES[0], self.width // STRIDES[0]
        odds = np.ascontiguousarray(self.rows[: math.prod(shape), 15]).reshape(shape)
        peaks = np.flatnonzero((odds == cv2.dilate(odds, np.ones((3, 3)))) & (odds > _LEAST_FAINT))
        peaks = peaks[np.argsort(-odds.flat[peaks])]
        peaks = peaks[: np.count_nonzero(odds.flat[peaks] > _ALWAYS_FAINT) + odds.size // _CELLS_A_FAINT_BOX]
        # At so low a score a cell knows where a face would be, but not its size. A larger one makes a higher peak.
        chosen = [peaks, peaks[: len(peaks) // 4]]
        cells = np.concatenate(chosen)
        centres = self.rows[cells, :2] * STRIDES[0] + _grid(self.height, self.width)[1][cells]
        return centres, np.repeat(np.array(_FAINT_SIZES, np.float32), [len(each) for each in chosen])


@lru_cache(16)
def _grid(height: int, width: int) -> tuple[Floats, Floats]:
    """The (cells, 1) stride and the (cells, 2) x and y of each row of the network's output."""
    grids = [np.mgrid[:height:stride, :width:stride][::-1].reshape(2, -1).T for stride in STRIDES]
    strides = np.repeat(STRIDES, [len(grid) for grid in grids])
    return strides[:, None].astype(np.float32), np.concatenate(grids, dtype=np.float32)
