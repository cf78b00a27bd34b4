import cv2
import numpy as np
import pytest

from facegraph.detection import scout
from facegraph.detection.canvas import Canvas
from facegraph.images import read_photo


@pytest.fixture(scope="module")
def tall(portraits):
    """Both portraits, one over the other, small enough for their faces to be near the scout's own size."""
    return np.vstack(
        [cv2.resize(read_photo(path), (70, 90), interpolation=cv2.INTER_AREA) for path in portraits.values()]
    )


def test_tiles_give_the_hits_of_one_pass(tall, monkeypatch):
    monkeypatch.setattr(scout, "_TILE_ROWS", 3)
    tiled = scout.scan(Canvas(tall), 12, -2)
    monkeypatch.setattr(scout, "_TILE_ROWS", 1000)
    whole = scout.scan(Canvas(tall), 12, -2)
    assert len(whole) > 2
    np.testing.assert_allclose(
        *([[*frame, odds] for frame, odds in hits] for hits in (tiled, whole)), atol=1e-3
    )


def test_screening_a_strip_equals_screening_each_box(tall):
    canvas, random = Canvas(tall), np.random.default_rng(0)
    best, _ = scout.scan(canvas, 12, 0)[0]
    centres = np.vstack([random.uniform(0, [70, 180], (90, 2)), [best.centre.real, best.centre.imag]])
    sizes = np.full(len(centres), best.size)
    singly = [
        frame for row in range(len(sizes)) for frame in scout.screen(canvas, centres[[row]], sizes[[row]])
    ]
    np.testing.assert_allclose(scout.screen(canvas, centres, sizes), singly, atol=1e-3)
    assert singly[-1].overlaps(best, 0.15)
