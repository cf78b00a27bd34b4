"""Many photos of a person from one: a real face is turned on a generic head, relit and put among other hair.

Coordinates are those of `studio.py`. Every face here looks ahead or to the picture's right.
"""

import cv2
import numpy as np
import studio

from facegraph.reference.default.variation import cut_tightly, through_a_camera

SIDE = 100
AXIS = (np.arange(SIDE, dtype=np.float32) + 0.5) / SIDE - 0.5
DOWN, ACROSS = np.meshgrid(AXIS, AXIS, indexing="ij")
STEP = 5  # degrees between the yaws that are drawn
EARS = -0.18  # how far ahead of the crop's axis the head is widest
HALF_WIDTH = np.interp(AXIS, [-0.5, -0.3, 0, 0.2, 0.35, 0.5], [0.37, 0.4, 0.4, 0.36, 0.3, 0.26])[:, None]
FRONT = np.interp(AXIS, [-0.5, -0.35, -0.2, 0.2, 0.33, 0.42, 0.5], [0.17, 0.25, 0.28, 0.28, 0.25, 0.24, 0.1])
# A feature's place beside and below the axis, its width and height, and how far it stands out.
FEATURES = (
    (0, 0.07, 0.065, 0.055, 0.085),
    (0, -0.02, 0.04, 0.08, 0.04),
    (0, 0.24, 0.11, 0.045, 0.015),
    (-0.16, -0.12, 0.1, 0.055, -0.04),
    (0.16, -0.12, 0.1, 0.055, -0.04),
)


def _bump(across, down, column, row, width, height):
    return np.exp(-(((across - column) / width) ** 2) - ((down - row) / height) ** 2)


def _sections():
    """Points (beside, ahead) around each row of a generic head, from behind the near ear to the far one."""
    around = np.sin(np.linspace(-np.pi / 2, np.pi / 2, 241))
    beside = HALF_WIDTH * around
    ahead = EARS + (FRONT[:, None] - EARS) * (1 - np.abs(around) ** 2.4) ** (1 / 2.4)
    for *place, rise in FEATURES:
        ahead += rise * _bump(beside, AXIS[:, None], *place)
    # A flap spreads out behind the ear, so that hair and backdrop turn with the head.
    flap = np.linspace(0.9, 0.01, 30) * np.ones_like(HALF_WIDTH)
    return np.hstack([-HALF_WIDTH - flap * 0.5, beside]), np.hstack([EARS - flap * 0.86, ahead])


class View:
    """The generic head at one yaw: the point that each pixel shows, its expressions and its shadings."""

    def __init__(self, yaw, random):
        sin, cos = np.sin(np.radians(yaw)).item(), np.cos(np.radians(yaw)).item()
        self.beside, self.ahead, self.beyond = np.zeros((3, SIDE, SIDE), np.float32)
        for row, (beside, ahead) in enumerate(zip(*_sections(), strict=True)):
            columns = beside * cos + ahead * sin
            seen = columns >= np.maximum.accumulate(columns)
            self.beside[row] = np.interp(AXIS, columns[seen], beside[seen])
            self.ahead[row] = np.interp(AXIS, columns[seen], ahead[seen])
            self.beyond[row] = AXIS - columns.max()
        self.nearness = cv2.GaussianBlur(self.ahead * cos - self.beside * sin, (0, 0), 1.5) - 0.25
        side = np.abs(self.beside)
        self.corners = _bump(side, DOWN, 0.15, 0.21, 0.11, 0.11)
        self.brows = _bump(side, DOWN, 0.16, -0.22, 0.16, 0.06)
        self.squint = _bump(side, DOWN, 0.17, -0.12, 0.1, 0.05) * (DOWN + 0.12)
        self.jaw = np.clip((DOWN - 0.22) * 16, 0, 1) * np.exp(-((side / 0.3) ** 2))
        self.mouth = np.clip(3 * _bump(side, DOWN, 0, 0.27, 0.19, 0.1) - 0.6, 0, 1)
        first = round(studio.SIDE * (1 - 1 / studio.SPAN) / 2)
        lamps = studio.shadings(np.radians(yaw), random)[:, first:-first, first:-first]
        self.lamps = [cv2.resize(lamp, (SIDE, SIDE)) for lamp in lamps]


class Photographer:
    """Makes new photos of faces. `crops` and `yaws` are the faces that lend their hair and mouths."""

    def __init__(self, crops, yaws, seed):
        self.random = random = np.random.default_rng(seed)
        self.views = {yaw: View(yaw, random) for yaw in range(0, 91, STEP)}
        self.donors = {yaw: crops[np.argsort(np.abs(yaws - yaw))[:400]] for yaw in self.views}
        self.backdrops = [cv2.resize(each, (SIDE, SIDE)) for each in studio.backdrops(random, 200)]
        knots = random.standard_normal((500, 5, 5), np.float32)
        self.fields = [cv2.resize(each, (SIDE, SIDE), interpolation=cv2.INTER_CUBIC) for each in knots]

    def __call__(self, crop, yaw, *, far_turns=0.3):
        """A new photo of a grey crop. A share `far_turns` are turned towards the profile."""
        random = self.random
        if yaw < 15 and self._chance(0.5):
            crop, yaw = crop[:, ::-1], -yaw
        wanted = (
            random.uniform(max(yaw, 45), 95) if self._chance(far_turns) else yaw * 0.8 + random.normal(0, 14)
        )
        new_yaw = int(np.clip(round(abs(wanted) / STEP) * STEP, 0, 90))
        view = self.views[new_yaw]
        grey = self._turn(crop, yaw, view)
        if self._chance(0.3):
            donor = self._donor(new_yaw, grey)
            mine, theirs = (cv2.blur(each, (25, 25)) + 0.01 for each in (grey, donor))
            grey += view.mouth * (donor * mine / theirs - grey)
        if self._chance(0.75 if new_yaw - yaw > 35 else 0.5):
            edge = np.maximum(
                np.abs(view.beside) - random.uniform(0.3, 0.42), -DOWN - random.uniform(0.22, 0.4)
            )
            outside = np.clip(
                (np.maximum(edge, view.beyond) + 0.015 * self._pick(self.fields)) * 16 + 0.3, 0, 1
            )
            grey += outside * (self._donor(new_yaw, grey) - grey)
        if new_yaw - yaw > 20 or self._chance(0.3):
            backdrop = (
                grey.mean()
                * random.uniform(0.1, 2)
                * (1 + random.uniform(-1, 1) * (self._pick(self.backdrops) - 0.5))
            )
            grey += np.clip((view.beyond + 0.012 * self._pick(self.fields)) * 60 + 1, 0, 1) * (
                backdrop - grey
            )
        photo = through_a_camera(self._reframe(self._relight(grey, view)), random)
        return cut_tightly(photo, random)[0] if self._chance(0.15) else photo

    def _turn(self, crop, yaw, view):
        """Turn and nod the head, and change its expression."""
        nod, smile, frown, squint, gape = self.random.normal(0, (0.2, 0.014, 0.01, 0.3, 0.018)).tolist()
        beside = view.beside * (1 - 6 * smile * view.corners)
        sin, cos = np.sin(np.radians(yaw)).item(), np.cos(np.radians(yaw)).item()
        columns = beside * cos + view.ahead * sin + np.maximum(view.beyond, 0)
        rows = DOWN + nod * cos * view.nearness + smile * view.corners + frown * view.brows
        return _sample(crop / np.float32(255), columns, rows + squint * view.squint + gape * view.jaw)

    def _donor(self, yaw, grey):
        """Another face at this yaw, as bright as `grey`."""
        donor = self._pick(self.donors[yaw]).astype(np.float32)
        return donor * (grey[45:70, 35:75].mean() / (donor[45:70, 35:75].mean() + 1))

    def _relight(self, grey, view):
        random = self.random
        ambient = np.exp(random.uniform(-3.5, 1.5)).item()
        light = (ambient + self._pick(view.lamps)) * np.exp(self._pick(self.fields) * random.uniform(0, 0.35))
        grey = (np.maximum(grey, 1e-3) * light**0.6) ** np.exp(random.normal(0, 0.22)).item()
        return grey * (random.uniform(0.25, 0.65) / np.sqrt(np.square(grey[25:75, 25:80]).mean()).item())

    def _reframe(self, grey):
        wider, zoom, roll, right, lower = self.random.normal(0, (0.015, 0.03, 0.03, 0.013, 0.013)).tolist()
        columns = ACROSS * (1 + zoom + wider) + roll * DOWN + right + 0.003 * self._pick(self.fields)
        return _sample(
            grey, columns, DOWN * (1 + zoom) - roll * ACROSS + lower + 0.004 * self._pick(self.fields)
        )

    def _pick(self, choices):
        return choices[self.random.integers(len(choices))]

    def _chance(self, probability):
        return self.random.random() < probability


def _sample(grey, columns, rows):
    columns, rows = (axis * SIDE + (SIDE - 1) / 2 for axis in (columns, rows))
    return cv2.remap(grey, columns, rows, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE)
