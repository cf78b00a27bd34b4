"""Training windows with and without a face, dressed and spoilt alike, so that only the face tells them apart.

FairFace's crops end at the face's edge. So every window, of a face or of nobody, is made from a square tile
that fades into other clutter, and a network learns nothing from the seam.
"""

import cmath
import math
import pickle
import random
from pathlib import Path
from random import gauss, uniform

import cv2
import numpy as np

TILE = 80  # pixels
_NOISE = np.random.default_rng(0).normal(size=(256, 256, 3)).astype(np.float32)
_BORDERS = (cv2.BORDER_REPLICATE, cv2.BORDER_REFLECT)


def chance(probability):
    return random.random() < probability


def spread(reach):
    return complex(uniform(-reach, reach), uniform(-reach, reach))


def _colour():
    grey, tint = uniform(0, 255), uniform(0, 60)
    return [min(max(grey + gauss(0, tint), 0), 255) for _ in range(3)]


def _warp(image, centre, side, pixels, border, stretch=1.0):
    """The square of `image` at this complex centre and side, `pixels` across."""
    across, down = side / pixels * stretch, side / pixels * 1j / stretch
    corner = centre - (across + down) * (pixels - 1) / 2 - (0.5 + 0.5j)
    matrix = np.array([[across.real, down.real, corner.real], [across.imag, down.imag, corner.imag]])
    return cv2.warpAffine(
        image, matrix, (pixels, pixels), None, cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP, border
    )


def _blend(front, back, opacity):
    return cv2.blendLinear(front, back, opacity, 1 - opacity)


class Picture:
    """RGBA pixels with their halvings."""

    def __init__(self, pixels):
        self.height, self.width = pixels.shape[:2]
        self.levels = [pixels if pixels[..., 3].min() < 255 else np.ascontiguousarray(pixels[..., :3])]
        while min(self.levels[-1].shape[:2]) > 32:
            self.levels.append(cv2.resize(self.levels[-1], None, None, 0.5, 0.5, cv2.INTER_AREA))

    def cut(self, centre, side, pixels, stretch=1.0):
        level = min(int(math.log2(max(1.3 * abs(side) / pixels, 1))), len(self.levels) - 1)
        return _warp(self.levels[level], centre / 2**level, side / 2**level, pixels, _BORDERS[0], stretch)

    def anywhere(self):
        size = math.exp(uniform(math.log(18), math.log(min(self.width, self.height))))
        centre = complex(uniform(0.1, 0.9) * self.width, uniform(0.1, 0.9) * self.height)
        return centre, cmath.rect(size, uniform(-3.2, 3.2) if chance(0.5) else gauss(0, 0.2))


class Windows:
    """Makes windows of `span` frames, `pixels` across. A spot is a picture's number, a centre and a side."""

    def __init__(self, material, pixels, span):
        material = pickle.loads(Path(material).read_bytes())
        self.pixels, self.span = pixels, span
        self.fairface = [
            (cv2.resize(photo, (TILE, TILE), None, 0, 0, cv2.INTER_AREA), *rest)
            for photo, *rest in material["fairface"]
        ]
        self.london = [(Picture(photo), *rest) for photo, *rest in material["london"]]
        self.pictures = [Picture(pixels) for pixels, _ in material["pictures"]]
        self.animals = [number for number, (_, is_animal) in enumerate(material["pictures"]) if is_animal]
        opaque = [picture for picture in self.pictures if picture.levels[0].shape[2] == 3]
        self.clutter = [each.cut(*each.anywhere(), TILE) for each in random.choices(opaque, k=8000)]
        axis = np.abs(np.linspace(-1, 1, TILE, dtype=np.float32))
        self.fades = [
            np.clip((1.05 - (axis**power + axis[:, None] ** power) ** (1 / power)) / width, 0, 1)
            for power in (3, 5, 12)
            for width in (0.06, 0.1, 0.18)
        ]
        self.oval = np.clip((1.02 - np.hypot(axis * 1.15, axis[:, None])) / 0.2, 0, 1)
        axis = np.linspace(-1, 1, pixels, dtype=np.float32)
        self.lamps = [self._lamp(axis) for _ in range(500)]

    def face(self):
        """A tile, its face's frame as a centre and side in the tile, and its yaw."""
        if chance(0.85):
            # Few of FairFace's faces are turned, so the more turned of two is often taken.
            tile, (centre, side), yaw = max(
                random.choices(self.fairface, k=random.choice((1, 1, 3))), key=lambda face: abs(face[2])
            )
            tile, centre, side = tile.copy(), centre * TILE / 96, side * TILE / 96
            if chance(0.45):
                tile, centre, side = self._on_a_head(tile, centre, side, yaw)
        else:
            picture, (centre, side), yaw = random.choice(self.london)
            span = uniform(1.05, 1.8)
            tile = self.backed(picture.cut(centre, side * span, TILE))
            centre, side = TILE * (0.5 + 0.5j), TILE / span
        self._dress(tile, centre, side, yaw, 1.0)
        return tile, centre, side, yaw

    def part_of_a_person(self):
        """A tile whose frame holds an ear, a neck, hair, or one feature of a face."""
        if chance(0.5):
            picture, (centre, side), _ = random.choice(self.london)
            away = cmath.rect(uniform(0.55, 1.0), uniform(0, 6.3))
            tile = self.backed(picture.cut(centre + side * away, side * uniform(0.3, 0.9), TILE))
        else:
            tile, (centre, side), _ = random.choice(self.fairface)
            side = side * cmath.rect(uniform(0.22, 0.45), uniform(-3.2, 3.2) * chance(0.5))
            tile = _warp(tile, TILE * (0.5 + 0.5j + spread(0.33)), side * TILE / 96, TILE, _BORDERS[1])
        return tile, *self._like_a_face()

    def nobody(self, spot):
        """A tile whose frame is the spot."""
        number, centre, side = spot
        inner_centre, inner_side = self._like_a_face()
        side = side * TILE / inner_side
        centre += side * (0.5 + 0.5j - inner_centre / TILE)
        tile = self.backed(self.pictures[number].cut(centre, side, TILE, math.exp(gauss(0, 0.1))))
        if chance(0.1):  # Anything looks more like a face when it is symmetric.
            tile[:, TILE // 2 :] = cv2.addWeighted(
                tile[:, TILE // 2 - 1 :: -1], 0.8, tile[:, TILE // 2 :], 0.2, 0
            )
        if chance(0.3):  # In the colours of skin.
            tint = np.array([1 + (warmth := uniform(0.05, 0.35)), 1 - warmth / 5, 1 - warmth])
            tile = cv2.transform(tile, 0.2 * np.eye(3) + 0.8 * np.outer(tint, [0.3, 0.5, 0.2]))
        self._dress(tile, inner_centre, inner_side, 0, 0.4)
        return tile, inner_centre, inner_side

    def any_spot(self):
        number = random.choice(self.animals) if chance(0.3) else random.randrange(len(self.pictures))
        return number, *self.pictures[number].anywhere()

    def photograph(self, tile, centre, side):
        """The window around this frame of a tile, set in clutter and seen by a poor camera."""
        pixels, side = self.pixels, side * self.span
        stretch = math.exp(gauss(0, 0.05))
        large = pixels * 2 if abs(side) > 1.7 * pixels else pixels
        window = _warp(tile, centre, side, large, random.choice(_BORDERS), stretch)
        if large > pixels:
            window = cv2.resize(window, (pixels, pixels), None, 0, 0, cv2.INTER_AREA)
        if chance(0.55):
            fade = _warp(random.choice(self.fades), centre, side, pixels, cv2.BORDER_CONSTANT, stretch)
            window = _blend(window, cv2.resize(random.choice(self.clutter), (pixels, pixels)), fade)
        if chance(0.35):
            window = cv2.multiply(window, random.choice(self.lamps), dtype=cv2.CV_8U)
        window = self._spoil(window)
        for _ in range(chance(0.15) + chance(0.08)):
            self._end_the_photo(window)
        return window

    def _on_a_head(self, face, centre, side, yaw):
        """A FairFace face, whose crop has no hair or neck, set in a London head that is turned alike."""
        picture, (head_centre, head_side), _ = min(
            random.choices(self.london, k=12), key=lambda head: abs(head[2] - yaw)
        )
        span = uniform(1.5, 1.8)
        head = picture.cut(head_centre, head_side * span * uniform(0.88, 1.02), TILE)
        face = _warp(face, centre, side * span, TILE, _BORDERS[0])
        middle = TILE // 2 + round(0.2 * math.sin(yaw) * TILE / span)
        skin = np.s_[TILE // 2 - 6 : TILE // 2 + 10, middle - 6 : middle + 6]
        gains = np.divide(cv2.mean(face[skin])[:3], np.add(cv2.mean(head[skin])[:3], 1)).tolist()
        head = cv2.multiply(head, (*gains, 1))
        if chance(0.3):  # Fair or grey hair.
            head = cv2.max(head, (*(np.array(cv2.mean(face[skin])[:3]) * uniform(0.5, 1.1)).tolist(), 0))
        oval = _warp(
            self.oval,
            TILE * (0.5 + 0.5j - 0.08 * math.sin(yaw)),
            TILE * span * uniform(0.85, 1.05),
            TILE,
            cv2.BORDER_CONSTANT,
        )
        return _blend(face, self.backed(head), oval), TILE * (0.5 + 0.5j), TILE / span

    def _like_a_face(self):
        if chance(0.5):
            return TILE * (0.5 + 0.5j), TILE / uniform(1.05, 1.8)
        _, (centre, side), _ = random.choice(self.fairface)
        return centre * TILE / 96, side * TILE / 96

    def backed(self, tile):
        if tile.shape[2] == 3:
            return tile
        back = random.choice(self.clutter) if chance(0.8) else np.full((TILE, TILE, 3), _colour(), np.uint8)
        return _blend(
            cv2.cvtColor(tile, cv2.COLOR_RGBA2RGB),
            cv2.resize(back, tile.shape[:2]),
            tile[..., 3] * np.float32(1 / 255),
        )

    def _dress(self, tile, centre, side, yaw, amount):
        """Draw a beard, a mask, dark glasses, a hat or something held before the face."""
        sin, cos = math.sin(yaw), math.cos(yaw)

        def cover(points, colour=None):
            points = centre + side * np.asarray(points)
            outline = np.int32(np.column_stack([points.real, points.imag]))
            if colour:
                cv2.fillPoly(tile, [outline], colour, cv2.LINE_AA)
            else:
                inside = cv2.fillPoly(np.zeros((TILE, TILE), np.uint8), [outline], 1)
                cv2.copyTo(random.choice(self.clutter), inside, tile)

        def oval(middle, width, height):
            turns = np.linspace(0, 2 * np.pi, 12)
            return middle + width * np.cos(turns) + 1j * height * np.sin(turns)

        if chance(0.1 * amount):
            beard = np.zeros((TILE, TILE), np.float32)
            chin = centre + side * oval(
                0.17 * sin + 1j * uniform(0.3, 0.42), uniform(0.18, 0.34), uniform(0.16, 0.26)
            )
            cv2.fillPoly(beard, [np.int32(np.column_stack([chin.real, chin.imag]))], uniform(0.6, 0.95))
            start = random.randrange(170)
            hair = cv2.blur(_NOISE[start : start + TILE, :TILE, [0, 0, 0]], (1, 3)) * uniform(10, 50)
            hair += uniform(10, 1.3 * cv2.mean(tile)[1] + 10)
            tile[:] = _blend(cv2.convertScaleAbs(hair), tile, cv2.blur(beard, (5, 5)))
        if chance(0.08 * amount):
            top, width = uniform(-0.04, 0.1), uniform(0.3, 0.42)
            corners = [-1 + 0.08j, 0, 1 + 0.08j, 0.9 + 0.3j, 0.4 + 0.48j, -0.4 + 0.48j, -0.9 + 0.3j]
            points = [
                complex(each.real * width + 0.1 * sin, each.imag + top) + spread(0.03) for each in corners
            ]
            cover(points, _colour() if chance(0.75) else None)
        if chance(0.08 * amount):
            shade, width, height = [uniform(0, 50)] * 3, uniform(0.12, 0.18), uniform(0.08, 0.13)
            for eye in (-1, 1):
                cover(oval(0.25 * sin + eye * 0.19 * cos - 0.11j, width * max(cos, 0.5), height), shade)
        if chance(0.1):
            brim = uniform(-0.4, -0.2)
            cover([-1 - 1j, 1 - 1j, complex(1, brim + gauss(0, 0.1)), complex(-1, brim + gauss(0, 0.1))])
        if chance(0.2):
            cover(
                oval(
                    cmath.rect(uniform(0.35, 0.65), uniform(-0.6, 3.7)),
                    uniform(0.1, 0.42),
                    uniform(0.1, 0.42),
                )
            )

    @staticmethod
    def _lamp(axis):
        towards = cmath.rect(uniform(1, 9), gauss(0, 0.7) + math.pi * chance(0.5))
        slope = (axis - gauss(0, 0.2)) * towards.real + axis[:, None] * towards.imag
        ambient = uniform(0.05, 0.8)
        return np.repeat((ambient + (1.25 - ambient) / (1 + np.exp(slope)))[..., None], 3, axis=2)

    def _spoil(self, window):
        pixels = self.pixels
        if chance(0.35):
            coarse = min(round(self.span * math.exp(uniform(math.log(12), math.log(36)))), pixels)
            window = cv2.resize(
                window,
                (coarse, coarse),
                None,
                0,
                0,
                cv2.INTER_LINEAR_EXACT if coarse * 2 > pixels else cv2.INTER_AREA,
            )
        elif chance(0.3):
            window = cv2.addWeighted(
                window, 1 + (gain := uniform(0, 1.2)), cv2.blur(window, (3, 3)), -gain, 0
            )
        saturation = 0 if chance(0.2) else uniform(0.4, 1.4)
        gain = uniform(0.2, 0.5) if chance(0.06) else uniform(1.4, 2.0) if chance(0.1) else uniform(0.65, 1.4)
        cast = 0.25 if chance(0.1) else 0.06 * (saturation > 0 or chance(0.3))
        mixing = saturation * np.eye(3) + (1 - saturation) * np.array([0.3, 0.59, 0.11])
        mixing *= np.array([[gain * math.exp(gauss(0, cast))] for _ in range(3)])
        haze = uniform(0, 0.4) if chance(0.2) and gain > 0.5 else 0
        window = cv2.transform(window, np.column_stack([mixing * (1 - haze), [haze * 200] * 3]))
        if chance(0.3):
            top, left, size = random.randrange(190), random.randrange(190), len(window)
            noise = _NOISE[top : top + size, left : left + size]
            noise = noise if saturation and chance(0.5) else noise[..., [0, 0, 0]]
            window = cv2.addWeighted(window, 1, noise, uniform(0, 8) * gain**0.5, 0, dtype=cv2.CV_8U)
        if chance(0.12):
            window = cv2.imdecode(
                cv2.imencode(".jpg", window, [cv2.IMWRITE_JPEG_QUALITY, random.randint(45, 90)])[1], 1
            )
        return cv2.resize(window, (pixels, pixels))

    def _end_the_photo(self, window):
        """Repeat a row or column outwards, as a canvas does, or blacken what is beyond it."""
        turned = np.rot90(window, random.choice((0, 1, 1, 2, 3, 3)))
        edge = max(round(self.pixels * (0.5 - uniform(0.08, 0.6) / self.span)), 1)
        turned[:edge] = turned[edge] if chance(0.75) else 0
