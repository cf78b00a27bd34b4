"""The data term (Eq. 4, 5): what each shift of each block costs."""

import numpy as np
from numpy import uint64

from facegraph.base.arrays import Floats, Integers
from facegraph.base.kernels import kernel


def cost_volume(
    source: Floats,
    target: Floats,
    centres: Integers,
    *,
    block: int,
    reach: tuple[int, int],
    truncation: float,
    support: float = 0.0,
) -> Floats:
    """Compare each block of `source` with `target` at every shift within `reach` of the block's centre.

    A block costs its mean squared difference, at most `truncation`, plus `support` times the same for each of
    its eight neighbours under that same shift. A shift out of the target meets the target's nearest sample.

    Parameters
    ----------
    source, target : (height, width, channels)
        Their sizes may differ.
    centres : (rows, columns, 2)
        The (row, column) shift that each block's middle label stands for. The blocks start at the top left.

    Returns
    -------
    (rows, columns, 2 * reach[0] + 1, 2 * reach[1] + 1) float32
    """
    if source.shape[2] != target.shape[2] or 0 in source.shape + target.shape or centres.shape[2:] != (2,):
        raise ValueError(f"cannot compare {source.shape} with {target.shape} around {centres.shape}")
    if block < 1 or min(reach) < 0:
        raise ValueError(f"block ({block}) must be positive, and reach {reach} not negative")
    first_shifts = (centres - np.array(reach)).astype(np.int64, order="C")
    costs = np.zeros((*centres.shape[:2], 2 * reach[0] + 1, 2 * reach[1] + 1), np.float32)
    # A block is compared over the shifts of all the neighbours that it supports.
    spread = int(np.ptp(centres, axis=(0, 1)).max()) if support else 0
    side = max(costs.shape[2:]) + spread + block
    even, odd, sums = np.zeros((3, side * side), np.float32)
    maps = _in_channel_pairs(source), _in_channel_pairs(target)
    _fill(costs, *maps, first_shifts, block, np.float32(truncation), np.float32(support), even, odd, sums)
    return costs


def _in_channel_pairs(image: Floats) -> Floats:
    """The kernel takes two channels at a time, which halves its writes."""
    paired = np.dstack([image, np.zeros(image.shape[:2])]) if image.shape[2] % 2 else image
    return np.ascontiguousarray(paired, np.float32)


@kernel
def _fill(
    costs: Floats,
    source: Floats,
    target: Floats,
    first_shifts: Integers,
    block: int,
    truncation: np.float32,
    support: np.float32,
    even: Floats,
    odd: Floats,
    sums: Floats,
) -> None:
    # Indices of inner loops are unsigned: a check for negative ones would stop them from being vectorised.
    rows, columns, row_labels, column_labels = costs.shape
    radius = 1 if support else 0
    for row in range(rows):
        for column in range(columns):
            near_rows = range(max(row - radius, 0), min(row + radius + 1, rows))
            near_columns = range(max(column - radius, 0), min(column + radius + 1, columns))
            top = bottom = first_shifts[row, column, 0]
            left = right = first_shifts[row, column, 1]
            for r in near_rows:
                for c in near_columns:
                    top, bottom = min(top, first_shifts[r, c, 0]), max(bottom, first_shifts[r, c, 0])
                    left, right = min(left, first_shifts[r, c, 1]), max(right, first_shifts[r, c, 1])

            # With the search window and the sums at one pitch, all shifts of a sample are one long loop.
            height, pitch = bottom - top + row_labels, right - left + column_labels + block - 1
            length = height * pitch - block + 1
            for shift in range(length):
                sums[shift] = 0
            for channel in range(0, source.shape[2], 2):
                for y in range(height + block - 1):
                    target_y = uint64(min(max(row * block + top + y, 0), target.shape[0] - 1))
                    for x in range(pitch):
                        target_x = uint64(min(max(column * block + left + x, 0), target.shape[1] - 1))
                        even[uint64(y * pitch + x)] = target[target_y, target_x, channel]
                        odd[uint64(y * pitch + x)] = target[target_y, target_x, channel + 1]
                for y in range(min(block, source.shape[0] - row * block)):
                    for x in range(min(block, source.shape[1] - column * block)):
                        first = source[row * block + y, column * block + x, channel]
                        second = source[row * block + y, column * block + x, channel + 1]
                        for shift in range(length):
                            at = uint64(y * pitch + x + shift)
                            one, other = even[at] - first, odd[at] - second
                            sums[shift] += one * one + other * other
            for shift in range(length):
                sums[shift] = min(sums[shift] / np.float32(block * block), truncation)

            for r in near_rows:
                for c in near_columns:
                    weight = np.float32(1) if r == row and c == column else support
                    start = (first_shifts[r, c, 0] - top) * pitch + first_shifts[r, c, 1] - left
                    for y in range(row_labels):
                        for x in range(column_labels):
                            costs[r, c, y, x] += weight * sums[uint64(start + y * pitch + x)]
