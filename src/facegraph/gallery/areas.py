"""Rectangles as shares of a photo's sides, which stay put when it is resized and can be turned with it."""

from collections.abc import Sequence
from typing import NamedTuple

from facegraph.detection.face import Box

# For each EXIF orientation, what shows the stored picture upright: swap the axes, then mirror x, then y.
TURNS = {
    1: (False, False, False),
    2: (False, True, False),
    3: (False, True, True),
    4: (False, False, True),
    5: (True, False, False),
    6: (True, True, False),
    7: (True, True, True),
    8: (True, False, True),
}
_OPPOSITES = {6: 8, 8: 6}


class Area(NamedTuple):
    """A rectangle by its centre and sides, each from 0 to 1."""

    x: float
    y: float
    width: float
    height: float

    @classmethod
    def of(cls, box: Sequence[int], width: int, height: int) -> "Area":
        x, y, across, down = box
        return cls((x + across / 2) / width, (y + down / 2) / height, across / width, down / height)

    def box(self, width: int, height: int) -> Box:
        """In a photo of this size, and at least one pixel of it."""
        (x, across), (y, down) = _span(self.x, self.width, width), _span(self.y, self.height, height)
        return Box(x, y, across, down)

    def upright(self, orientation: int) -> "Area":
        """Where this area of the stored picture lies once it is shown."""
        swap, mirror_x, mirror_y = TURNS[orientation]
        x, y, width, height = (self.y, self.x, self.height, self.width) if swap else self
        return Area(1 - x if mirror_x else x, 1 - y if mirror_y else y, width, height)

    def stored(self, orientation: int) -> "Area":
        return self.upright(_OPPOSITES.get(orientation, orientation))

    def agreement(self, other: "Area") -> float:
        """Intersection over union, or 0 where the two cannot mark one face. Programs draw faces at other sizes."""
        shared = _shared(self.x, self.width, other.x, other.width)
        shared *= _shared(self.y, self.height, other.y, other.height)
        if not shared:
            return 0
        sizes = self.width * self.height, other.width * other.height
        overlap = shared / (sum(sizes) - shared)
        return overlap if overlap >= 0.3 or (overlap >= 0.1 and shared >= 0.7 * min(sizes)) else 0


def pair_up(first: Sequence[Area], second: Sequence[Area]) -> dict[int, int]:
    """For positions in `first`, the position in `second` that marks the same face. Each is used once."""
    return best_pairs([(a.agreement(b), i, j) for i, a in enumerate(first) for j, b in enumerate(second)])


def best_pairs(offers: Sequence[tuple[float, int, int]]) -> dict[int, int]:
    """Take (merit, i, j) offers of positive merit, the best first, so that no i and no j is taken twice."""
    pairs: dict[int, int] = {}
    taken: set[int] = set()
    for _, i, j in sorted((offer for offer in offers if offer[0] > 0), reverse=True):
        if i not in pairs and j not in taken:
            pairs[i] = j
            taken.add(j)
    return pairs


def _span(centre: float, side: float, pixels: int) -> tuple[int, int]:
    start = min(max(round((centre - side / 2) * pixels), 0), pixels - 1)
    return start, max(min(round((centre + side / 2) * pixels), pixels) - start, 1)


def _shared(centre_a: float, side_a: float, centre_b: float, side_b: float) -> float:
    return max(min((side_a + side_b) / 2 - abs(centre_a - centre_b), side_a, side_b), 0)
