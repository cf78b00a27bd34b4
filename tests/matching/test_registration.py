from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import cv2
import numpy as np
import pytest

from facegraph.images import read_photo
from facegraph.matching import PRESETS, match, prepare, register, visible_part, warp
from facegraph.matching.pyramid import pixel_grid

both_presets = pytest.mark.parametrize("preset", list(PRESETS))


@pytest.fixture(scope="module")
def face(portraits):
    head = cv2.cvtColor(read_photo(portraits["grace_hopper"])[90:370, 125:405], cv2.COLOR_RGB2GRAY)
    return cv2.resize(head, (100, 100), interpolation=cv2.INTER_AREA)


@both_presets
@pytest.mark.parametrize("scale", [0.75, 1.0, 1.3])
def test_recovers_a_smooth_warp_to_half_a_pixel(face, preset, scale):
    pixels = pixel_grid(face.shape)
    flow = (pixels - 49.5) * (scale - 1) + 2 * np.sin(pixels[..., ::-1] / 16) + (1.3, -2.4)
    found = register(warp(face, flow), face, preset=preset)
    seen = ((pixels + flow >= 5) & (pixels + flow < 95)).all(-1)
    assert np.linalg.norm(found.flow - flow, axis=-1)[seen].mean() < 0.5
    assert found.bound <= found.energy


@both_presets
def test_an_image_matches_itself_exactly(face, preset):
    found = register(face, face, preset=preset)
    assert not found.flow.any()
    assert found.energy == 0


@both_presets
@pytest.mark.parametrize(
    "shapes", [((1, 1), (1, 1)), ((2, 3), (30, 7)), ((41, 1), (5, 5)), ((13, 29), (13, 29))]
)
def test_any_sizes_get_an_answer(preset, shapes):
    random = np.random.default_rng(0)
    found = register(*map(random.random, shapes), preset=preset)
    assert found.flow.shape == (*shapes[0], 2)
    assert np.isfinite(found.flow).all()


@both_presets
def test_flat_images_stay_still(preset):
    assert not register(np.zeros((20, 20)), np.full((20, 20), 7), preset=preset).flow.any()


def test_follows_a_resized_copy(face):
    flow = register(face, cv2.resize(face, (130, 120))).flow
    assert np.abs(flow - (pixel_grid(face.shape) + 0.5) * (0.2, 0.3)).mean() < 0.3


def test_colour_type_and_brightness_do_not_matter(face):
    moved = np.roll(face, 3, axis=0)
    dim_colour = np.dstack([moved / 1000] * 3)
    assert np.abs(register(face, dim_colour).flow - register(face, moved).flow).mean() < 0.01


@pytest.mark.parametrize(("part", "hidden"), [("left", np.s_[:, 58:]), ("right", np.s_[:, :48])])
def test_least_energy_finds_the_visible_half(face, part, hidden):
    other = np.roll(face, 3, axis=1)
    other[hidden] = np.random.default_rng(0).integers(0, 256, other[hidden].shape)
    assert visible_part(face, other) == part
    flow = register(face, other, part=part).flow
    assert flow.shape == (100, 50, 2)
    assert np.median(flow, axis=(0, 1)) == pytest.approx((0, 3), abs=0.3)


def test_hard_model_cannot_follow_a_steep_warp(face):
    flow = (pixel_grid(face.shape) - 49.5) * -0.3
    coarse = replace(PRESETS["him2009"], levels=PRESETS["him2009"].levels[:1])
    quadratic, hard = (
        np.abs(register(warp(face, flow), face, preset=replace(coarse, hard=hard)).flow - flow).mean()
        for hard in (False, True)
    )
    assert quadratic < 1 < 3 < hard


def test_threads_agree(face):
    source, target = (prepare(image, PRESETS["default"]) for image in (face, face.T))
    with ThreadPoolExecutor(4) as pool:
        flows = list(pool.map(lambda _: match(source, target).flow, range(12)))
    assert np.ptp(flows, axis=0).max() == 0


@pytest.mark.parametrize(
    ("image", "options", "message"),
    [
        (np.ones(5), {}, "grey or RGB"),
        (np.ones((5, 5, 4)), {}, "grey or RGB"),
        (np.ones((0, 5)), {}, "grey or RGB"),
        ("photo.jpg", {}, "grey or RGB"),
        (np.full((5, 5), np.nan), {}, "not finite"),
        (np.zeros((1025, 1024), np.uint8), {}, "reduce it"),
        (np.ones((5, 5)), {"preset": "fast"}, "unknown preset"),
        (np.ones((5, 5)), {"part": "top"}, "unknown part"),
    ],
)
def test_refuses_bad_input(image, options, message):
    with pytest.raises(ValueError, match=message):
        register(image, np.ones((5, 5)), **options)
