"""Spoiling portraits as real photos are spoilt. Strangers who are spoilt alike look alike.

Each spoiler draws its settings once, and gives a function that does the same to any portrait.
"""

import string
from collections.abc import Callable
from functools import reduce
from typing import Any

import cv2
import numpy as np
from numpy.random import Generator

from facegraph.base.arrays import Bytes, Floats
from facegraph.detection.face import PORTRAIT_SIZE, Face

# From a float32 portrait, and how many pixels its features lie right of the middle, to another.
Change = Callable[[Floats, float], Any]

_SIZE = (PORTRAIT_SIZE, PORTRAIT_SIZE)
_ROWS, _COLUMNS = np.indices(_SIZE, np.float32)[..., None]
_MIDDLE, _EYES = 80, 68


def spoil(face: Face, recipe: int) -> Bytes:
    """The portrait after the covers, light and faults that this number stands for."""
    random = np.random.default_rng(recipe)
    chosen = {recipe % len(SPOILERS), *random.integers(len(SPOILERS), size=random.choice([0, 0, 1, 1, 2]))}
    changes = [SPOILERS[number](random) for number in sorted(chosen)]
    shift = face.yaw / 3
    spoilt = reduce(lambda pixels, change: change(pixels, shift), changes, face.portrait.astype(np.float32))
    return np.clip(spoilt, 0, 255).astype(np.uint8)


def _colour(random: Generator) -> Floats:
    return np.asarray(np.clip(random.uniform(0, 255) + random.normal(0, 30, 3), 0, 255), np.float32)


def _waves(random: Generator, cells: int) -> Floats:
    field = random.standard_normal((cells, cells), np.float32)
    return np.asarray(cv2.resize(field, _SIZE, interpolation=cv2.INTER_CUBIC), np.float32)[..., None]


def _cloth(random: Generator) -> Floats:
    colour, weave = _colour(random), _waves(random, int(random.integers(3, 30)))
    return np.asarray(colour + weave * random.choice([0, 5, 25]))


def _cover(paint: Floats, where: Callable[[Floats], Any], opacity: float = 1) -> Change:
    """`where` is given each pixel's distance to the right of the features' middle."""

    def change(pixels: Floats, shift: float) -> Any:
        covered = cv2.GaussianBlur(where(_COLUMNS - _MIDDLE - shift).astype(np.float32), (0, 0), 0.7)
        return pixels + (paint - pixels) * (opacity * covered[..., None])

    return change


def _oval(x: Floats, row: float, width: float, height: float, power: float = 2) -> Any:
    return np.abs(x / width) ** power + np.abs((_ROWS - row) / height) ** power < 1


def _backdrop(random: Generator) -> Change:
    width, height = random.uniform(38, 52), random.uniform(52, 70)
    return _cover(_cloth(random), lambda x: ~_oval(x, 75, width, height))


def _hood(random: Generator) -> Change:
    brim, width = random.uniform(45, 62), random.choice([random.uniform(30, 40), 200])
    return _cover(_cloth(random), lambda x: (brim > _ROWS) | ~_oval(x, 80, width, width * 1.4))


def _mask(random: Generator) -> Change:
    top, width, height, power = random.uniform([72, 30, 22, 2], [92, 48, 34, 4])
    return _cover(_cloth(random), lambda x: _oval(x, top + height, width, height, power))


def _sunglasses(random: Generator) -> Change:
    width, height, power, opacity = random.uniform([13, 8, 2, 0.7], [24, 16, 6, 1.3])
    tint = _colour(random) / 7
    return _cover(tint, lambda x: _oval(np.abs(x) - 19, _EYES + 1, width, height, power), min(opacity, 1))


def _spectacles(random: Generator) -> Change:
    width, height, power, rim = random.uniform([13, 8, 2, 1.5], [17, 13, 5, 4])

    def frames(x: Floats) -> Any:
        inner, outer = (_oval(np.abs(x) - 19, _EYES, width + more, height + more, power) for more in (0, rim))
        return outer & ~inner

    return _cover(_colour(random) / 3, frames)


def _mask_and_sunglasses(random: Generator) -> Change:
    mask, glasses = _mask(random), _sunglasses(random)
    return lambda pixels, shift: mask(glasses(pixels, shift), shift)


def _thing_in_front(random: Generator) -> Change:
    right, row, width, height, power = random.uniform([-30, 45, 12, 8, 2], [30, 115, 50, 35, 8])
    return _cover(_cloth(random), lambda x: _oval(x - right, row, width, height, power))


def _blotches(random: Generator) -> Change:
    blotches = _waves(random, int(random.integers(5, 40))) > random.uniform(0.6, 1.6)
    return _cover(_colour(random), lambda _: blotches, random.uniform(0.4, 1))


def _lettering(random: Generator) -> Change:
    ink, scale = np.zeros(_SIZE, np.uint8), random.uniform(0.4, 1.2)
    for row in random.integers(40, 130, random.integers(1, 5)).tolist():
        word = "".join(random.choice(list(string.ascii_letters), 16))
        cv2.putText(ink, word, (0, row), cv2.FONT_HERSHEY_SIMPLEX, scale, (255,), 2)
    return _cover(_colour(random), lambda _: ink[..., None] > 127, random.uniform(0.4, 1))


def _paint(random: Generator) -> Change:
    row, width, height, opacity = random.uniform([65, 6, 6, 0.3], [110, 40, 45, 0.9])
    return _cover(_cloth(random), lambda x: _oval(x, row, width, height), opacity)


def _bars(random: Generator) -> Change:
    angle, spacing, share = random.uniform([0, 10, 0.05], [np.pi, 50, 0.25])
    turns = angle + np.arange(random.integers(1, 3))[:, None, None, None] * np.pi / 2
    bars = ((_COLUMNS * np.cos(turns) + _ROWS * np.sin(turns)) / spacing % 1 < share).any(axis=0)
    return _cover(_colour(random), lambda _: bars)


def _distortion(random: Generator) -> Change:
    cells, reach = int(random.integers(4, 30)), float(random.uniform(1, 4))
    across, down = (places + reach * _waves(random, cells) for places in (_COLUMNS, _ROWS))
    return lambda pixels, _: cv2.remap(
        pixels, across, down, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE
    )


def _camera_shake(random: Generator) -> Change:
    steps, reach = int(random.choice([2, 2, 8])), random.normal(0, 6, 2)
    shifts = np.linspace(-reach / 2, reach / 2, steps).round().astype(int)
    return lambda pixels, _: np.mean([np.roll(pixels, shift, (0, 1)) for shift in shifts], axis=0)


def _smoothing(random: Generator) -> Change:
    size = int(random.choice([5, 7, 9, 11]))
    return lambda pixels, _: cv2.medianBlur(np.clip(pixels, 0, 255).astype(np.uint8), size).astype(np.float32)


def _bleeding(random: Generator) -> Change:
    """Dark or light spreads, as ink and heavy make-up do."""
    brush = np.ones((int(random.integers(2, 6)),) * 2, np.uint8)
    spread = cv2.erode if random.random() < 0.75 else cv2.dilate
    return lambda pixels, _: spread(pixels, brush)


def _drawing(random: Generator) -> Change:
    radius, ink, paper = random.uniform([1, 3, 0.5], [5, 12, 1]).tolist()
    return lambda pixels, _: (
        pixels + paper * (230 - pixels) + ink * (pixels - cv2.GaussianBlur(pixels, (0, 0), radius))
    )


def _odd_tones(random: Generator) -> Change:
    levels = random.uniform(0, 255, int(random.integers(2, 5)))
    return lambda pixels, _: np.interp(pixels, np.linspace(0, 255, len(levels)), levels).astype(np.float32)


def shadow(random: Generator) -> Change:
    angle, place, softness, least = random.uniform([0, -15, 2, 0.02], [2 * np.pi, 15, 20, 0.4])
    along = (_COLUMNS - _MIDDLE) * np.cos(angle) + (_ROWS - _MIDDLE) * np.sin(angle)
    light = least + (1.3 - least) / (1 + np.exp((place - along) / softness))
    return lambda pixels, _: pixels * light.astype(np.float32)


def _darkness(random: Generator) -> Change:
    gain, grain = float(random.uniform(0.08, 0.4)), _grain(random, 0.2)
    return lambda pixels, shift: grain(pixels * gain, shift)


def _glare(random: Generator) -> Change:
    gain = float(random.uniform(1.5, 3.5))
    return lambda pixels, _: np.minimum(pixels * gain, 255)


def _fading(random: Generator) -> Change:
    contrast, tint = float(random.uniform(0.25, 1)), _colour(random)
    return lambda pixels, _: pixels.mean(axis=2, keepdims=True) * contrast + tint * (1 - contrast)


def _coloured_light(random: Generator) -> Change:
    gains = random.uniform(0.3, 1.3, 3).astype(np.float32)
    return lambda pixels, _: pixels * gains


def _few_tones(random: Generator) -> Change:
    step = float(random.uniform(40, 150))
    return lambda pixels, _: np.round(pixels / step) * step


def _blur(random: Generator) -> Change:
    across, down = random.uniform(1, 5) * random.choice([1, 1, 0.2], 2)
    return lambda pixels, _: cv2.GaussianBlur(pixels, (0, 0), across, sigmaY=down)


def _sharpening(random: Generator) -> Change:
    radius, amount = random.uniform([1, 1], [4, 4]).tolist()
    return lambda pixels, _: pixels + amount * (pixels - cv2.GaussianBlur(pixels, (0, 0), radius))


def _reduced(side: int, enlarging: int, between: Callable[[Any], Any] = np.asarray) -> Change:
    return lambda pixels, _: cv2.resize(
        between(cv2.resize(pixels, (side, side), interpolation=cv2.INTER_AREA)),
        _SIZE,
        interpolation=enlarging,
    ).astype(np.float32)


def _smallness(random: Generator) -> Change:
    return _reduced(int(random.integers(22, 64)), cv2.INTER_LINEAR)


def _pixelation(random: Generator) -> Change:
    return _reduced(int(random.integers(14, 45)), cv2.INTER_NEAREST)


def _compression(random: Generator) -> Change:
    quality = [cv2.IMWRITE_JPEG_QUALITY, int(random.integers(3, 25))]

    def compress(pixels: Floats) -> Any:
        content = cv2.imencode(".jpg", np.clip(pixels, 0, 255).astype(np.uint8), quality)[1]
        return cv2.imdecode(content, cv2.IMREAD_COLOR)

    return _reduced(int(random.integers(50, 160)), cv2.INTER_LINEAR, compress)


def _screen(random: Generator) -> Change:
    across, down = random.uniform(-1.5, 1.5, 2)
    pattern = (np.sin(across * _COLUMNS + down * _ROWS) * random.uniform(8, 45)).astype(np.float32)
    return lambda pixels, _: pixels + pattern


def _grain(random: Generator, strength: float = 1) -> Change:
    deviation, cells = strength * float(random.uniform(5, 35)), int(random.integers(60, 200))
    # The grain itself differs from photo to photo.
    return lambda pixels, _: pixels + deviation * _waves(np.random.default_rng(abs(int(pixels.sum()))), cells)


def _blur_and_grain(random: Generator) -> Change:
    blur, grain = _blur(random), _grain(random, 0.5)
    return lambda pixels, shift: grain(blur(pixels, shift), shift)


# In the order in which they happen: to the scene, in the lens, in the file. The commonest are repeated.
SPOILERS: tuple[Callable[[Generator], Change], ...] = (
    *(
        _backdrop,
        _hood,
        _mask,
        _sunglasses,
        _sunglasses,
        _sunglasses,
        _spectacles,
        _mask_and_sunglasses,
        _thing_in_front,
    ),
    *(_paint, _bars, _distortion, _camera_shake, _smoothing, _bleeding, _drawing, _odd_tones),
    *(shadow, _coloured_light, _glare, _blur, _blur_and_grain, _darkness, _smallness, _sharpening),
    *(_fading, _few_tones, _screen, _grain, _blotches, _lettering, _pixelation, _compression),
)
