"""The scout: a very small network that slides over a photo and proposes faces at any roll.

`tools/train_search.py` trains it.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np

from facegraph.base.arrays import Bytes, Floats
from facegraph.detection.canvas import Canvas, Frame
from facegraph.detection.proposal import Proposal
from facegraph.detection.shipped import shipped_network

ROLLS = 12
_WINDOW, _FACE, _STRIDE = 32, 22, 8  # pixels
_LEVEL_RATIO = 1.5  # One level sees faces from 1 / 1.22 to 1.22 times `_FACE`.
_MARGIN = 11  # The photo's edge is repeated so far that a window can be centred on a face that it cuts.
_TILE_ROWS = 16  # of windows: the network's layers then stay in the processor's cache
_DIRECTIONS = np.exp(2j * np.pi * np.arange(ROLLS) / ROLLS)
_LOGARITHMS = np.log(np.arange(256, dtype=np.float32) / 100 + 0.12)
_STRIP_WINDOWS = 64
_FAINT_LOG_ODDS, _LEAST_LOG_ODDS, _STRONG_LOG_ODDS = 0.0, 1.0, 2.5
_ANY_ROLL = 1 / 5  # of the shorter side


@dataclass(frozen=True)
class Scout:
    """The detector that comes in the wheel. It gives no landmarks."""

    repeats_edge = True  # A black edge would give the patches of the papers' methods strong false gradients.
    least_alone = 1.0

    def propose(self, canvas: Canvas, smallest: float) -> list[Proposal]:
        hits = scan(canvas, smallest, _FAINT_LOG_ODDS)
        proposals = [_proposal(canvas, *hit) for hit in hits if hit[1] > _LEAST_LOG_ODDS]
        # Most faces are upright, whatever roll the scout saw, and there are few large windows to try again.
        upright = [Frame(frame.centre, frame.size) for frame, _ in hits if is_large(canvas, frame)]
        if canvas.shorter_side >= smallest:  # The photo may be one tight crop.
            upright.append(Frame(canvas.whole.centre, canvas.shorter_side * 0.9))
        return proposals + [_proposal(canvas, frame, _LEAST_LOG_ODDS) for frame in upright]

    def second_opinion(self, canvas: Canvas, frame: Frame) -> float:
        return 0.0

    def landmarks(self, portrait: Bytes, yaw: float) -> None:
        return None


def large_faces(canvas: Canvas, smallest: float) -> list[Proposal]:
    """What the scout adds to a detector of upright faces: the large faces at any roll."""
    hits = scan(canvas, max(canvas.shorter_side * _ANY_ROLL, smallest), _LEAST_LOG_ODDS)
    return [_proposal(canvas, *hit) for hit in hits]


def _proposal(canvas: Canvas, frame: Frame, log_odds: float) -> Proposal:
    # The scout can be sure of a face and wrong about its roll.
    any_roll = log_odds > _STRONG_LOG_ODDS and is_large(canvas, frame)
    return Proposal(frame, window_support(canvas, frame) + 0.3 * min(log_odds, 6), any_roll=any_roll)


def is_large(canvas: Canvas, frame: Frame) -> bool:
    """Whether the face may be large enough to be sought at any roll."""
    return bool(frame.size > canvas.shorter_side * _ANY_ROLL * 0.7)


def window_support(canvas: Canvas, frame: Frame) -> float:
    """The odds against a sliding window: the more windows like it there are, the likelier one fools the judge."""
    windows = canvas.width * canvas.height / frame.size**2
    is_upright = frame.side.real > 0.7 * frame.size
    return -4.5 - 0.7 * math.log(max(windows / 50, 1)) - 1.5 * (not is_upright)


def scan(canvas: Canvas, smallest: float, least: float) -> list[tuple[Frame, float]]:
    """Frames of `smallest` pixels or more whose log-odds of a face exceed `least`, likeliest first."""
    level = canvas.reduced(_FACE / math.sqrt(_LEVEL_RATIO) / smallest)
    hits: list[tuple[Frame, float]] = []
    while min(level.shape[:2]) >= _FACE * 0.6:
        hits += _scan_level(canvas, level, least)
        level = np.asarray(cv2.resize(level, [round(side / _LEVEL_RATIO) for side in level.shape[1::-1]]))
    return _strongest(hits)


def _scan_level(canvas: Canvas, level: Bytes, least: float) -> Iterator[tuple[Frame, float]]:
    height, width = level.shape[:2]
    # Margins that make the windows end where the picture does.
    down, across = (2 * _MARGIN + (_WINDOW - side - 2 * _MARGIN) % _STRIDE for side in (height, width))
    top, left = down // 2, across // 2
    padded = cv2.copyMakeBorder(level, top, down - top, left, across - left, cv2.BORDER_REPLICATE)
    overlap = _WINDOW - _STRIDE
    columns = (padded.shape[1] - overlap) // _STRIDE
    for start in range(0, len(padded) - overlap, _TILE_ROWS * _STRIDE):
        answers = _answers(np.asarray(padded[start : start + _TILE_ROWS * _STRIDE + overlap]))
        for cell, (shift, side), log_odds in _hits(answers, least):
            row, column = divmod(cell, columns)
            x = column * _STRIDE + _WINDOW / 2 + shift.real * _FACE - left
            y = row * _STRIDE + _WINDOW / 2 + shift.imag * _FACE - top + start
            centre = complex(x * canvas.width / width, y * canvas.height / height)
            yield Frame(centre, side * _FACE * canvas.width / width), log_odds


def screen(canvas: Canvas, centres: Floats, sizes: Floats) -> list[Frame]:
    """The frames of the likely upright faces among many small upright boxes, at a tenth of the judge's cost."""
    frames = []
    for start in range(0, len(sizes), _STRIP_WINDOWS):
        rows = slice(start, start + _STRIP_WINDOWS)
        answers = _answers(canvas.strip(centres[rows], sizes[rows] * _WINDOW / _FACE, _WINDOW))
        for cell, (shift, side), _ in _hits(answers[:, :: _WINDOW // _STRIDE], _FAINT_LOG_ODDS):
            if side.real > abs(side) / 2:
                size = float(sizes[start + cell])
                frames.append(Frame(complex(*centres[start + cell]) + shift * size, side * size))
    return frames


def _hits(answers: Floats, least: float) -> Iterator[tuple[int, Frame, float]]:
    """Each likely window's number, its face's frame in units of the window's own, and its log-odds."""
    odds = np.exp(np.minimum(answers[1:-3] - answers[0], 60))
    totals = odds.sum(axis=0)
    for cell in np.flatnonzero(totals > math.exp(least)).tolist():
        right, below, log_scale = answers[-3:, cell].tolist()
        roll = complex(odds[:, cell] @ _DIRECTIONS)
        yield (
            cell,
            Frame(complex(right, below), math.exp(log_scale) * roll / abs(roll)),
            math.log(totals[cell]),
        )


def _answers(tile: Bytes) -> Floats:
    """A column for each window: the logits of no face and of each roll, then shift and log scale."""
    planes = np.asarray(cv2.LUT(np.concatenate(cv2.split(tile)), _LOGARITHMS), np.float32)
    return shipped_network("scout")(planes.reshape(3, *tile.shape[:2])).reshape(1 + ROLLS + 3, -1)


def _strongest(hits: list[tuple[Frame, float]]) -> list[tuple[Frame, float]]:
    """The likeliest hit of each place, size and roll."""
    hits.sort(key=lambda hit: -hit[1])
    centres, sides = np.array([frame for frame, _ in hits]).reshape(-1, 2).T
    kept, covered = [], np.zeros(len(hits), bool)
    for index, (frame, log_odds) in enumerate(hits):
        if not covered[index]:
            kept.append((frame, log_odds))
            covered |= (np.abs(centres - frame.centre) < 0.3 * frame.size) & (
                np.abs(sides - frame.side) < 0.5 * frame.size
            )
    return kept
