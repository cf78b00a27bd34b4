import cmath

import numpy as np
import pytest

from facegraph.detection.canvas import Canvas, Frame


def ramp(width, height):
    """Red is x and green is y, so a pixel says where it was cut from."""
    y, x = np.mgrid[:height, :width]
    return np.dstack([x * 255 / width, y * 255 / height, x * 0]).round().astype(np.uint8)


def test_an_upright_frame_at_full_size_is_a_plain_slice():
    pixels = np.random.default_rng(0).integers(256, size=(60, 80, 3), dtype=np.uint8)
    assert np.array_equal(Canvas(pixels).cut(Frame(30 + 25j, 20), 1, 20), pixels[15:35, 20:40])


@pytest.mark.parametrize("seed", range(8))
def test_a_window_shows_the_points_that_its_frame_names(seed):
    random = np.random.default_rng(seed)
    width, height = 1501, 1203
    frame = Frame(
        complex(*random.uniform(550, 650, 2)), cmath.rect(random.uniform(20, 500), random.uniform(-3, 3))
    )
    window = Canvas(ramp(width, height)).cut(frame, 1.5, 32)
    rows, columns = (np.mgrid[:32, :32] + 0.5) / 32 - 0.5
    expected = frame.centre + 1.5 * frame.side * (columns + 1j * rows)
    assert np.abs(window[..., 0] - expected.real * 255 / width).max() < 2.5
    assert np.abs(window[..., 1] - expected.imag * 255 / height).max() < 2.5


def test_fine_stripes_do_not_alias():
    stripes = np.zeros((900, 900, 3), np.uint8)
    stripes[:, ::2] = 200
    assert Canvas(stripes).cut(Frame(450 + 450j, 730), 1, 64).std() < 2


def test_a_strip_holds_the_windows_that_single_cuts_give():
    canvas, centres, sides = (
        Canvas(ramp(300, 200)),
        np.array([[50, 60], [290, 5], [151.5, 99]]),
        np.array([40, 50, 44]),
    )
    cuts = [
        canvas.cut(Frame(complex(*centre), side), 1, 32) for centre, side in zip(centres, sides, strict=True)
    ]
    assert np.abs(canvas.strip(centres, sides, 32).astype(int) - np.hstack(cuts)).max() <= 1


def test_beyond_the_photo_lies_its_edge_or_black():
    canvas, frame = Canvas(np.full((40, 40, 3), 200, np.uint8)), Frame(20j, 20)
    assert canvas.cut(frame, 1, 20).min() == 200
    assert canvas.cut(frame, 1, 20, repeat_edge=False)[10, :, 0].tolist() == [0] * 10 + [200] * 10
    assert canvas.share_inside(frame) == 0.5
