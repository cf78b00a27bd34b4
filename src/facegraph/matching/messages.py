"""Min-sum messages: `message[k]` becomes the least of `outgoing[j]` plus the cost of the labels j and k.

Indices that vary are cast to unsigned, which spares Numba's check for negative ones.
"""

from numpy import float32, uint64

from facegraph.base.arrays import Floats
from facegraph.base.kernels import kernel

# The infinity of Eq. 2. A real one would turn differences of messages into NaN.
FORBIDDEN = 1e6
HUGE = float32(1e30)


@kernel
def data_message(outgoing: Floats, message: Floats, costs: Floats, to_columns: bool) -> None:
    """Between the two layers of a site, through its (row labels, column labels) costs."""
    row_labels, column_labels = costs.shape
    if to_columns:
        for k in range(column_labels):
            message[k] = HUGE
        for j in range(row_labels):
            value = outgoing[j]
            for k in range(column_labels):
                message[k] = min(message[k], value + costs[j, k])
    else:
        for k in range(row_labels):
            best = HUGE
            for j in range(column_labels):
                best = min(best, outgoing[j] + costs[k, j])
            message[k] = best


@kernel
def hard_message(outgoing: Floats, message: Floats, count: int, gap: float32, smoothness: float32) -> None:
    """Eq. 2, where label k is level with label k + `gap` of the sender: three taps."""
    ceiling = HUGE
    for j in range(count):
        ceiling = min(ceiling, outgoing[j] + float32(FORBIDDEN))
    for k in range(count):
        level, best = k + int(gap), ceiling
        for j in range(max(level - 1, 0), min(level + 2, count)):
            best = min(best, outgoing[j] + (float32(0) if j == level else smoothness))
        message[k] = best


@kernel
def quadratic_message(
    outgoing: Floats,
    message: Floats,
    count: int,
    gap: float32,
    smoothness: float32,
    vertices: Floats,
    starts: Floats,
) -> None:
    """Eq. 3 in linear time, by the lower envelope of parabolas (Felzenszwalb and Huttenlocher).

    The envelope's parabolas have their lowest points at `vertices`, and each takes over at its `starts`.
    """
    last = 0
    vertices[0], starts[0] = 0, -HUGE
    for j in range(1, count):
        while True:
            vertex = vertices[uint64(last)]
            rise = (outgoing[j] - outgoing[uint64(vertex)]) / (smoothness * (float32(j) - vertex))
            crossing = (rise + float32(j) + vertex) * float32(0.5)
            if last == 0 or crossing > starts[uint64(last)]:
                break
            last -= 1
        last += 1
        vertices[uint64(last)], starts[uint64(last)] = j, crossing
    starts[last + 1] = HUGE
    last = 0
    for k in range(count):
        shift = float32(k) + gap
        while starts[uint64(last + 1)] < shift:
            last += 1
        vertex = vertices[uint64(last)]
        message[k] = outgoing[uint64(vertex)] + smoothness * (shift - vertex) * (shift - vertex)
