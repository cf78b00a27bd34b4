"""Endless synthetic people, each consistent across the ten views, blended from a few real ones.

Every studio photo is split into a shape (a smooth warp from its view's mean face) and a shape-free texture.
A synthetic person takes each from other donors at other heights of the face, and adds symmetric traits of its own.
"""

import studio
import torch
from fitting import LocalContrast
from synthetic import Atlas, Dice, window
from torch.nn import functional

DONORS = 3
FITTED_SPAN = 1.4


def split_shape_from_texture(layers, points, steps=120):
    """Warp every photo onto its view's mean; return the textures and the warps, both (people, 10, 2, side, side)."""
    people, views = layers.shape[:2]
    photos = layers.flatten(0, 1)
    cues = torch.cat([LocalContrast(8)(photos[:, :1]) * 0.5, photos[:, 1:] * 2], dim=1)
    mean_points = points.mean(0, keepdim=True).expand_as(points).flatten(0, 1)[:, None] * 2 / FITTED_SPAN
    offsets = (points - points.mean(0)).flatten(0, 1)
    free = torch.zeros(people, views, 2, 22, 22, requires_grad=True)
    optimiser = torch.optim.Adam([free], 0.002)

    def warp(images, knots, side, span):
        at = torch.view_as_real(window(side, span)).expand(len(images), -1, -1, -1)
        flow = functional.grid_sample(knots, at * 2 / FITTED_SPAN, padding_mode="border", align_corners=False)
        at = (at + flow.permute(0, 2, 3, 1)) * 2 / studio.SPAN
        warped = functional.grid_sample(images, at, padding_mode="border", align_corners=False)
        return warped.unflatten(0, (people, views)), flow.unflatten(0, (people, views))

    for reach, side in ((7, 28), (5, 40), (3, 56)):
        smooth = functional.avg_pool2d(cues, reach, 1, reach // 2)
        face = 0.1 + torch.exp(-((window(side, FITTED_SPAN).abs() / 0.55) ** 4))
        for _ in range(steps // 3):
            knots = (free - free.mean(0)).flatten(0, 1)
            warped, _ = warp(smooth, knots, side, FITTED_SPAN)
            mismatch = ((warped - warped.mean(0).detach()).abs() * face).mean()
            moved = functional.grid_sample(knots, mean_points, align_corners=False)[:, :, 0].transpose(1, 2)
            bending = knots.diff(dim=2).square().mean() + knots.diff(dim=3).square().mean()
            optimiser.zero_grad()
            (mismatch + 30 * (moved - offsets).square().mean() + 150 * bending).backward()
            optimiser.step()
    return warp(photos, knots.detach(), studio.SIDE, studio.SPAN)


class Population:
    def __init__(self, layers, points, scene, steps=120):
        layers, points = torch.as_tensor(layers), torch.as_tensor(points)
        textures, flows = split_shape_from_texture(layers, points, steps)
        self.people, self.scene = len(layers), scene
        self.textures, self.flows = Atlas(textures.flatten(0, 1)), Atlas(flows.flatten(0, 1))
        self.means = Atlas(textures[:, :, :1].mean(0))
        self.points = torch.view_as_complex(points.mean(0))

    def render(self, count, copies, at, view, *, traits=0.6, new_hair=0.4):
        """Draw `count` people and show each `copies` times; return grey, head mask and shape-free coordinates."""
        person, photo = Dice(count), Dice(count * copies)

        def shared(values):
            return values.repeat(copies, *[1] * (values.ndim - 1))

        def weights_by_height():
            sharpness = shared(person.between(0.5, 3))
            waves = [
                torch.sin(at.imag * shared(person.between(2, 9)) + shared(person.between(0, 6.3)))
                for _ in range(DONORS)
            ]
            weights = (torch.stack(waves) * sharpness).softmax(0)
            return weights, weights.square().sum(0).rsqrt()

        def symmetric_field(channels, columns, rows, place):
            knots = shared(torch.randn(count, channels, rows, columns))
            return functional.grid_sample(knots, place, padding_mode="border", align_corners=True).transpose(
                0, 1
            )

        weights, boost = weights_by_height()
        flow = sum(
            weight
            * shared(1 - 2 * person.chance(0.4))
            * self.flows(shared(person.index(self.people)) * 10 + view, at)
            for weight in weights
        )
        plain = at - torch.complex(*(flow * boost))

        yaw = self.scene.yaws[view % 5]
        across = plain.real * yaw.cos() - self.scene.depths(view % 5, plain)[0] * yaw.sin()
        place = torch.stack([across.abs() * 4 - 1, plain.imag * 2], dim=-1)
        wider, lower, forward = symmetric_field(3, 5, 9, place) * 0.009 * traits
        plain = plain - torch.complex(
            wider * torch.tanh(across * 14) * yaw.cos() + forward * yaw.sin(), lower
        )

        weights, boost = weights_by_height()
        grey, head = sum(
            weight * self.textures(shared(person.index(self.people)) * 10 + view, plain) for weight in weights
        )
        mean = self.means(view, plain)[0]
        grey = (mean + (grey - mean) * boost**0.8).clamp(min=0.02)
        tone = symmetric_field(1, 8, 16, place)[0] * 0.06 + symmetric_field(1, 16, 32, place)[0] * 0.035
        grey = grey * torch.exp(tone * traits * shared(person.between(0, 1.5)))

        outside = ((plain.real - 0.1 * yaw.sin()) / 0.4) ** 2 + ((plain.imag - 0.12) / 0.48) ** 2
        outside = torch.sigmoid((outside - 1) * 8) * (plain.imag < 0.3) * photo.chance(new_hair)
        other_grey, other_head = self.textures(photo.index(self.people) * 10 + view, plain)
        other_grey = (
            other_grey
            * (grey[:, 44:69, 38:62].mean((1, 2)) / other_grey[:, 44:69, 38:62].mean((1, 2)))[:, None, None]
        )
        return torch.lerp(grey, other_grey, outside), torch.lerp(head, other_head, outside), plain
