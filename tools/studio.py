"""London's reference half as textures in face coordinates: the raw material of `synthetic.py`.

Face coordinates (u, v) have their origin at the centre of the crop and the crop's side as their unit.
"""

from pathlib import Path

import cv2
import numpy as np
import skimage.data

SIDE = 208  # pixels of a texture
SPAN = 2.6  # crop sides that a texture covers
YAWS = np.radians([-90, -45, 0, 45, 90])
LIGHTS = 200
BACKDROPS = [
    "coffee",
    "chelsea",
    "rocket",
    "brick",
    "grass",
    "gravel",
    "text",
    "page",
    "coins",
    "clock",
    "moon",
    "immunohistochemistry",
]

V, U = ((np.mgrid[:SIDE, :SIDE] + 0.5) / SIDE * SPAN - SPAN / 2).astype(np.float32)


def portraits(london, labels):
    """Return (people, 10, 2, SIDE, SIDE) grey levels and head masks, and (people, 10, 5, 2) points in (u, v)."""
    layers, points = [], []
    for path, (x, y, size, roll), marks in zip(
        labels["paths"].flat, labels["frames"].reshape(-1, 4), labels["points"].reshape(-1, 5, 2), strict=True
    ):
        photo = cv2.imread(str(Path(london, path)))
        turn, centre = size * np.exp(1j * roll), x + 1j * y
        source = (centre + turn * (U + 1j * V)).astype(np.complex64)
        grey = cv2.GaussianBlur(cv2.cvtColor(photo, cv2.COLOR_BGR2GRAY), (0, 0), 0.7) / np.float32(255)
        layers.append(
            [
                cv2.remap(
                    layer,
                    source.real.copy(),
                    source.imag.copy(),
                    cv2.INTER_LINEAR,
                    None,
                    cv2.BORDER_REPLICATE,
                )
                for layer in (grey, head_mask(photo))
            ]
        )
        marks = (marks[:, 0] + 1j * marks[:, 1] - centre) / turn
        points.append(np.stack([marks.real, marks.imag], axis=-1))
    shape = labels["paths"].shape
    return np.reshape(layers, (*shape, 2, SIDE, SIDE)), np.reshape(points, (*shape, 5, 2)).astype(np.float32)


def head_mask(photo):
    """The backdrop and the shirts are pale and grey; what is not, with its holes filled, is the head."""
    _, saturation, value = cv2.split(cv2.cvtColor(cv2.GaussianBlur(photo, (0, 0), 1), cv2.COLOR_BGR2HSV))
    head = ((saturation > 28) | (value < 120)).astype(np.uint8)
    head = cv2.morphologyEx(head, cv2.MORPH_CLOSE, np.ones((5, 5), np.uint8))
    outline = max(cv2.findContours(head, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0], key=cv2.contourArea)
    filled = cv2.drawContours(np.zeros(head.shape, np.float32), [outline], 0, 1, cv2.FILLED)
    return cv2.GaussianBlur(cv2.erode(filled, np.ones((3, 3), np.uint8)), (0, 0), 0.8)


def depth(yaw, random=None):
    """A generic head's height towards the camera: an ellipsoid with a nose, brow, eye sockets and lips."""
    sin, cos = np.sin(yaw), np.cos(yaw)
    radius = ((U + 0.15 * sin) / (0.43 + 0.08 * sin**2)) ** 2 + ((V + 0.05) / 0.75) ** 2
    height = 0.42 * np.sqrt(np.maximum(1 - radius, 0) + 0.02) - 0.15 * cos
    features = [
        (0, 0.36, 0.07, 0.06, 0.05, 0.1),
        (0, 0.31, -0.04, 0.04, 0.09, 0.06),
        (0, 0.27, 0.24, 0.12, 0.04, 0.025),
    ]
    for side in (-1, 1):
        features += [
            (side * 0.16, 0.22, -0.12, 0.09, 0.055, -0.05),
            (side * 0.22, 0.2, 0.06, 0.1, 0.09, 0.015),
        ]
    for across, forward, row, width, tall, rise in features:
        rise *= max(cos, 0.3) * (1 if random is None else random.uniform(0.5, 1.5))
        height += rise * np.exp(
            -(((U - across * cos - forward * sin) / width) ** 2) - ((V - row) / tall) ** 2
        )
    return height.astype(np.float32)


def shadings(yaw, random):
    """Return (LIGHTS, SIDE, SIDE): the generic head under single lamps, with cast shadows."""
    maps = []
    for _ in range(LIGHTS):
        height = depth(yaw, random)
        slope_v, slope_u = np.gradient(height, SPAN / SIDE)
        lamp = np.array([random.normal(0, 0.9), random.normal(-0.3, 0.6), random.uniform(0.15, 1)])
        lamp /= np.linalg.norm(lamp)
        lit = np.maximum(lamp[2] - lamp[0] * slope_u - lamp[1] * slope_v, 0) / np.sqrt(
            1 + slope_u**2 + slope_v**2
        )
        clear = np.ones_like(height)
        for step in (2, 4, 7, 11, 16):
            shift = np.array([[1, 0, -step * lamp[0]], [0, 1, -step * lamp[1]]])
            beyond = cv2.warpAffine(height, shift, (SIDE, SIDE), borderMode=cv2.BORDER_REPLICATE)
            clear *= beyond < height + step * lamp[2] * SPAN / SIDE + 0.003
        lit = lit + random.uniform(0, 0.5) * lit**12
        maps.append(cv2.GaussianBlur((lit * clear).astype(np.float32), (0, 0), random.uniform(0.6, 2.5)))
    return np.array(maps)


def backdrops(random, count=600):
    """Return (count, SIDE, SIDE) faceless pictures: parts of scikit-image's samples, and heaps of random shapes."""
    samples = [getattr(skimage.data, name)() for name in BACKDROPS]
    pictures = []
    for number in range(count):
        sample = samples[number // 2 % len(samples)]
        sample = sample if sample.ndim == 2 else sample[..., random.integers(3)]
        side = random.integers(80, min(sample.shape))
        top, left = (random.integers(length - side) for length in sample.shape)
        picture = cv2.resize(
            sample[top : top + side, left : left + side], (SIDE, SIDE), interpolation=cv2.INTER_AREA
        )
        for _ in range(random.integers(20, 300) * (number % 2)):
            outline = (random.uniform(0, SIDE, 2), 3 / random.uniform(0.02, 1, 2), random.uniform(0, 180))
            cv2.ellipse(picture, outline, int(random.integers(256)), cv2.FILLED, cv2.LINE_AA)
        pictures.append(cv2.GaussianBlur(picture, (0, 0), random.uniform(0.4, 2.5)))
    return np.array(pictures, np.float32) / 255
