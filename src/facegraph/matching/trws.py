"""Kolmogorov's sequential tree-reweighted message passing (TRW-S) on the two-layer grid of Section 2.1.

Each site has two nodes, its row shift (layer 0) and its column shift (layer 1). The data term joins the two,
and the smoothness term joins each to its four neighbours in its layer. Nodes are ordered by site, then layer.
"""

from dataclasses import dataclass

import numpy as np
from numpy import float32, uint64

from facegraph.base.arrays import Floats, Integers
from facegraph.base.kernels import kernel
from facegraph.matching.messages import FORBIDDEN, HUGE, data_message, hard_message, quadratic_message

# Where a node's messages come from. Opposite sides differ in the second bit.
_LEFT, _ABOVE, _RIGHT, _BELOW, _OTHER_LAYER = range(5)


@dataclass(frozen=True, eq=False)
class Solution:
    """(rows, columns, 2) labels, their energy (Eq. 1), and each iteration's lower bound on any energy."""

    labels: Integers
    energy: float
    bounds: tuple[float, ...]


def solve(
    costs: Floats,
    *,
    smoothness: float,
    hard: bool = False,
    offsets: Floats | None = None,
    iterations: int = 10,
) -> Solution:
    """Choose two labels for each site so that the data and smoothness terms sum to little.

    Parameters
    ----------
    costs : (rows, columns, row labels, column labels)
        The data term. Finite, and well under `FORBIDDEN`.
    smoothness
        c of Eq. 3: neighbours whose shifts differ by d cost c * d**2.
    hard
        Eq. 2: as above, but d over 1 is forbidden.
    offsets : (rows, columns, 2), optional
        Added to the labels to give the shifts that the smoothness term compares. Rounded when `hard`.
    """
    if costs.ndim != 4 or costs.size == 0 or not np.isfinite(costs.sum()):
        raise ValueError(f"expected finite costs with four axes, not an array of shape {costs.shape}")
    if not 0 < smoothness < FORBIDDEN or iterations < 1:
        raise ValueError(f"smoothness ({smoothness}) and iterations ({iterations}) must be positive")
    sites = (*costs.shape[:2], 2)
    offsets = np.zeros(sites) if offsets is None else offsets
    if offsets.shape != sites or not np.isfinite(offsets.sum()):
        raise ValueError(f"expected finite offsets of shape {sites}, not an array of shape {offsets.shape}")
    offsets = np.ascontiguousarray(offsets.round() if hard else offsets, float32)
    costs = np.ascontiguousarray(costs, float32)
    most_labels = max(costs.shape[2:])
    inbox = np.zeros((*sites, 5, most_labels), float32)
    scratch = np.zeros((5, most_labels + 1), float32)
    problem = (costs, offsets, float32(smoothness), bool(hard), inbox, scratch)
    bounds = []
    for iteration in range(iterations):
        # The first forward pass only carries the data term across: reading the labels is a forward pass too.
        _sweep(*problem, True, iteration > 0)
        bounds.append(_sweep(*problem, False, True))
    labels = np.zeros(sites, np.int64)
    energy = _read_labels(*problem, labels)
    return Solution(labels, energy, tuple(bounds))


@kernel
def _sweep(
    costs: Floats,
    offsets: Floats,
    smoothness: float32,
    hard: bool,
    inbox: Floats,
    scratch: Floats,
    forward: bool,
    within_layers: bool,
) -> float:
    """Pass messages through every node once. The constants taken out on the way sum to the lower bound."""
    rows, columns = costs.shape[0], costs.shape[1]
    belief, outgoing, message, vertices, starts = scratch[0], scratch[1], scratch[2], scratch[3], scratch[4]
    step = 1 if forward else -1
    bound = 0.0
    for position in range(rows * columns * 2):
        node = position if forward else rows * columns * 2 - 1 - position
        row, column, layer = uint64(node // 2 // columns), uint64(node // 2 % columns), node & 1
        count = costs.shape[3] if layer else costs.shape[2]
        lowest = HUGE
        for k in range(count):
            total = float32(0)
            for side in range(5):
                total += inbox[row, column, layer, side, k]
            belief[k] = total
            lowest = min(lowest, total)
        bound += float(lowest)
        earlier = (row > 0) + (column > 0) + layer
        later = (row < rows - 1) + (column < columns - 1) + 1 - layer
        share = float32(1 / max(earlier, later))

        # Edge 0 runs along the row, 1 along the column, and 2 to the site's other layer.
        for edge in range(0 if within_layers else 2, 3 if forward == (layer == 0) else 2):
            side = _OTHER_LAYER if edge == 2 else edge + 1 + step
            next_row, next_column = int(row) + step * (edge == 1), int(column) + step * (edge == 0)
            if not (0 <= next_row < rows and 0 <= next_column < columns):
                continue
            for k in range(count):
                outgoing[k] = share * (belief[k] - lowest) - inbox[row, column, layer, side, k]
            gap = offsets[next_row, next_column, layer] - offsets[row, column, layer]

            length, next_layer, next_side = count, layer, side ^ 2
            if edge == 2:
                length, next_layer, next_side = costs.shape[2] if layer else costs.shape[3], 1 - layer, side
                data_message(outgoing, message, costs[row, column], layer == 0)
            elif hard:
                hard_message(outgoing, message, count, gap, smoothness)
            else:
                quadratic_message(outgoing, message, count, gap, smoothness, vertices, starts)

            least = HUGE
            for k in range(length):
                least = min(least, message[k])
            for k in range(length):
                inbox[next_row, next_column, next_layer, next_side, k] = message[k] - least
            bound += float(least)
    return bound


@kernel
def _read_labels(
    costs: Floats,
    offsets: Floats,
    smoothness: float32,
    hard: bool,
    inbox: Floats,
    scratch: Floats,
    labels: Integers,
) -> float:
    """Fix each node in order, given earlier nodes' labels and later nodes' messages. Returns the energy."""
    energy = 0.0
    for row in range(costs.shape[0]):
        for column in range(costs.shape[1]):
            for layer in range(2):
                best, best_known, best_label = 1e30, 0.0, 0
                count = costs.shape[3] if layer else costs.shape[2]
                for rank in range(count):
                    # From the middle outwards, so that a tie keeps a block where it is.
                    k = count // 2 + (-(rank + 1) // 2 if rank & 1 else rank // 2)
                    known = costs[row, column, labels[row, column, 0], k] if layer else 0.0
                    for edge in range(2):
                        r, c = row - edge, column - 1 + edge
                        if r >= 0 and c >= 0:
                            gap = k - labels[r, c, layer] + offsets[row, column, layer] - offsets[r, c, layer]
                            known += FORBIDDEN if hard and gap * gap > 1 else smoothness * gap * gap
                    total = (
                        known + inbox[row, column, layer, _RIGHT, k] + inbox[row, column, layer, _BELOW, k]
                    )
                    total += 0.0 if layer else inbox[row, column, layer, _OTHER_LAYER, k]
                    if total < best:
                        best, best_known, best_label = total, known, k
                labels[row, column, layer] = best_label
                energy += best_known
    return energy
