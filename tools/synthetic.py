"""Studio portraits made to look like casual photos: turned, dressed, relit, set in clutter and degraded."""

import numpy as np
import studio
import torch
from torch.nn import functional


class Atlas:
    """Many textures in one tall image, so that one lookup serves a whole batch."""

    def __init__(self, textures):
        textures = torch.as_tensor(textures, dtype=torch.float32)
        textures = textures.reshape(len(textures), -1, *textures.shape[-2:])
        self.count, self.side = len(textures), textures.shape[-1]
        self.image = textures.transpose(0, 1).flatten(1, 2)[None].contiguous()

    def __call__(self, index, at):
        """Return the channels of texture `index` (batch, 1, 1) at the complex face coordinates `at`."""
        limit = 1 - 1 / self.side
        x = (at.real * 2 / studio.SPAN).clamp(-limit, limit)
        y = ((at.imag * 2 / studio.SPAN).clamp(-limit, limit) + 1 + 2 * index) / self.count - 1
        grid = torch.stack([x, y], -1).flatten(0, 1)[None]
        return functional.grid_sample(self.image, grid, align_corners=False)[0].unflatten(1, at.shape[:2])


class Dice:
    """Random numbers for a batch, shaped to broadcast over its images."""

    def __init__(self, count):
        self.shape = (count, 1, 1)

    def between(self, low, high):
        return torch.rand(self.shape) * (high - low) + low

    def normal(self, spread):
        return torch.randn(self.shape) * spread

    def point(self, spread):
        return torch.complex(self.normal(spread), self.normal(spread))

    def chance(self, probability):
        return (torch.rand(self.shape) < probability).float()

    def index(self, count):
        return torch.randint(count, self.shape)

    def field(self, cells, side):
        """A smooth random image with about `cells` bumps across."""
        coarse = torch.randn(self.shape[0], 1, cells, cells)
        return functional.interpolate(coarse, (side, side), mode="bilinear", align_corners=True)[:, 0]


def window(side, span):
    """The complex face coordinates of a square window's pixels."""
    axis = ((torch.arange(side) + 0.5) / side - 0.5) * span
    return torch.complex(*torch.meshgrid(axis, axis, indexing="xy"))


def mirror(at, sign):
    return torch.complex(at.real * sign, at.imag)


def _inside(at, centre, width, height, power=2):
    offset = at - centre
    return ((offset.real / width).abs() ** power + (offset.imag / height).abs() ** power) ** (1 / power)


def _blur(images, sigma):
    taps = torch.exp(-0.5 * (torch.arange(-3.0, 4.0) / sigma) ** 2)
    taps = (taps / taps.sum(-1, keepdim=True))[:, None]
    images = functional.pad(images[None], (3, 3, 3, 3), mode="replicate")
    across = functional.conv2d(images, taps, groups=len(taps))
    return functional.conv2d(across, taps.transpose(2, 3), groups=len(taps))[0]


class Scene:
    """Everything around a face: its generic depth, lamps, things to wear and backdrops."""

    def __init__(self, seed):
        random = np.random.default_rng(seed)
        self.depths = Atlas(np.array([studio.depth(yaw) for yaw in studio.YAWS]))
        self.lamps = Atlas(np.concatenate([studio.shadings(yaw, random) for yaw in studio.YAWS]))
        self.backdrops = Atlas(studio.backdrops(random))
        self.yaws = torch.tensor(studio.YAWS, dtype=torch.float32)

    def crop_tightly(self, at, dice, probability):
        """Repeat the pixels along a random rectangle, as happens where a photo ends."""
        slack = 9 * (1 - dice.chance(probability))
        left, right, top = (dice.between(0.24, 0.7) + slack for _ in range(3))
        bottom = dice.between(0.33, 0.7) + slack
        return torch.complex(at.real.clamp(-left, right), at.imag.clamp(-top, bottom))

    def turn(self, at, view, dice):
        """Turn and nod the head a little; return where to look in the studio photo, and the new yaw."""
        yaw, turn, nod = self.yaws[view], dice.between(-0.36, 0.36), dice.normal(0.22).clamp(-0.5, 0.5)
        turn = (yaw + turn).clamp(-1.62, 1.62) - yaw
        source = at
        for _ in range(2):
            height = self.depths(view, source)[0]
            source = at - torch.complex(turn * height, nod * (height - 0.25 * yaw.cos()) * yaw.cos())
        return torch.complex(source.real, source.imag * (1 + nod**2 / 2)), yaw + turn

    def clutter(self, at, dice):
        at = at * dice.between(0.5, 1.0) * torch.exp(1j * dice.normal(1.0)) + dice.point(0.3)
        picture = self.backdrops(dice.index(self.backdrops.count), at)[0]
        return (dice.between(0, 0.9) + (picture - 0.5) * dice.between(-1, 1) * 1.3).clamp(0.02, 1)

    def dress(self, grey, head, at, view, points, dice, amount=1.0):
        """Add beards, open mouths, glasses and hats; return the picture and the head's mask."""
        cos, sin = self.yaws[view].cos(), self.yaws[view].sin()
        eyes, mouth = (points[..., 0], points[..., 1]), (points[..., 3] + points[..., 4]) / 2
        beard = torch.sigmoid((at.imag - dice.between(0.1, 0.2) + 0.8 * (at - mouth).real ** 2) * 40)
        beard = beard * torch.sigmoid((_inside(at, mouth, 0.12, 0.04) - 1) * 5) * dice.chance(0.1 * amount)
        grey = torch.lerp(
            grey, dice.between(0, 1) ** 2 + torch.randn_like(grey) * 0.06, beard * dice.between(0.3, 0.9)
        )
        gap = _inside(
            at, mouth + 0.025j, dice.between(0.06, 0.13) * cos.clamp(min=0.5), dice.between(0.01, 0.05)
        )
        grey = torch.lerp(grey, dice.between(0.02, 0.25), torch.sigmoid((1 - gap) * 6) * dice.chance(0.12))

        width, height = dice.between(0.11, 0.15) * cos.clamp(min=0.4), dice.between(0.055, 0.11)
        offset, power = 0.05 * sin + 1j * dice.between(0, 0.035), dice.between(2, 4)
        lens = torch.minimum(*(_inside(at, eye + offset, width, height, power) for eye in eyes))
        middle = (eyes[0] + eyes[1]) / 2
        arms = _inside(at, middle - 0.2 * sin - 0.015j, 0.4 - 0.12 * sin**2, dice.between(0.004, 0.016), 6)
        rims = torch.exp(-(((lens - 1) / dice.between(0.04, 0.18)) ** 2))
        rims = torch.maximum(rims, torch.sigmoid((1 - arms) * 4) * (lens > 1))
        worn = dice.chance(0.22 * amount)
        tint = (lens < 1) * worn * dice.between(0, 1) ** 4
        grey = torch.lerp(torch.lerp(grey, dice.between(0, 0.3), tint), dice.between(0, 1) ** 3, rims * worn)

        brim = dice.between(-0.5, -0.2) + dice.normal(0.15) * at.real + dice.between(-0.2, 1) * at.real**2
        hat = torch.sigmoid((brim - at.imag) * dice.between(20, 90)) * dice.chance(0.35)
        grey = torch.lerp(grey, self.clutter(at, dice) * dice.between(0.2, 1), hat)
        return grey, torch.maximum(head, rims * worn)

    def photograph(self, grey, head, at, source, view, dice, blur):
        """Light the head, put it in a scene, and pass it through a poor camera."""
        side = at.shape[-1]
        lamp = self.lamps(view * studio.LIGHTS + dice.index(studio.LIGHTS), source + dice.point(0.012))[0]
        ambient = torch.exp(dice.between(-3.5, 1.5))
        light = torch.lerp(torch.ones_like(lamp), (ambient + lamp) / (ambient + 0.6), dice.chance(0.8))
        light = (light * torch.exp(dice.field(5, side) * dice.between(0, 0.35))) ** 0.6
        grey = (grey.clamp(min=0) * light) ** torch.exp(dice.normal(0.3) + 0.25)
        middle = slice(side // 4, -side // 4)
        level = (grey[:, middle, middle] ** 2).mean((1, 2), keepdim=True).sqrt()
        grey = grey * dice.between(0.2, 0.7) / (level + 0.03)
        grey = torch.lerp(grey, self.clutter(at, dice), (1 - head) * dice.chance(0.9))
        thing = _inside(at, dice.point(0.45), dice.between(0.04, 0.25), dice.between(0.04, 0.25))
        grey = torch.lerp(grey, self.clutter(at, dice), torch.sigmoid((1 - thing) * 12) * dice.chance(0.3))
        grey = _blur(grey, 0.3 + blur * dice.between(0, 1) ** 3)
        grey = grey + (grey - _blur(grey, dice.between(1, 2))) * dice.between(0, 1) ** 2
        return (grey + torch.randn_like(grey) * 0.03 * dice.between(0, 1) ** 3).clamp(0, 1)
