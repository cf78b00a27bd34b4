"""Train the patch network of the default recipe (`facegraph.reference.default.patch_graph`).

    python tools/train_patch_network.py FACES/london labels.npz src/facegraph/data/patches.onnx

It describes each of a face's eight rows so that synthetic people keep their description from front to profile.
"""

import sys

import fitting
import numpy as np
import studio
import torch
from blending import Population
from fitting import convolution
from synthetic import Dice, Scene, mirror, window
from torch import nn
from torch.nn import functional

from facegraph.features.patches import cell_map, mirror_cell_map

MAP_CELLS, MAP_PIXELS = 16, 64

PHOTOS_A_PERSON = 4
ROWS, ROW_DIMENSION = 8, 32
TEMPERATURE = 0.06


class Place(nn.Module):
    """Tell each patch where it lies."""

    def __init__(self, channels):
        super().__init__()
        self.offsets = nn.Parameter(torch.randn(1, channels, ROWS, ROWS) * 0.1)

    def forward(self, maps):
        return maps + self.offsets


class SumAlongRows(nn.Module):
    """Height survives a turn of the head and width does not, so each row is summed, with learnt gates."""

    def __init__(self, inputs, width=192, gates=4):
        super().__init__()
        self.values, self.gates = convolution(inputs, width, size=1), nn.Conv2d(inputs, gates, 1)
        self.projections = nn.Parameter(torch.randn(ROWS, width, ROW_DIMENSION) / width**0.5 / 2)

    def forward(self, maps):
        gates = torch.sigmoid(self.gates(maps)).permute(0, 2, 3, 1)
        values = self.values(maps).permute(0, 2, 3, 1).reshape(*gates.shape, -1)
        rows = (values * gates[..., None]).mean(2).flatten(2)
        return (rows.transpose(0, 1) @ self.projections).transpose(0, 1).flatten(1)


def make_people(scene, population, count):
    """Return (count, 4, 9, 16, 16): the cell maps of four casual photos of each of `count` new people."""
    dice = Dice(count * PHOTOS_A_PERSON)
    at = (window(MAP_PIXELS, 1.0) - dice.point(0.015)) * torch.exp(
        dice.normal(0.035) + 1j * dice.normal(0.035)
    )
    at = scene.crop_tightly(
        mirror(at, (1 - 2 * dice.chance(0.5)) * torch.exp(dice.normal(0.015))), dice, 0.15
    )
    pose = torch.tensor([0, 1, 2, 2, 2, 2, 3, 4])[dice.index(8)]
    view = pose + 5 * dice.index(2)
    source, _ = scene.turn(at, pose, dice)
    source = source + torch.complex(dice.field(6, MAP_PIXELS), 1.5 * dice.field(6, MAP_PIXELS)) * 0.004
    grey, head, plain = population.render(count, PHOTOS_A_PERSON, source, view)
    grey, head = scene.dress(grey, head, plain, pose, population.points[view], dice, amount=0.5)
    photos = (scene.photograph(grey, head, at, plain, pose, dice, blur=0.9) * 255).round().byte().numpy()
    maps = torch.as_tensor(np.array([cell_map(photo) for photo in photos]))
    return [maps.unflatten(0, (PHOTOS_A_PERSON, count)).transpose(0, 1)]


def contrast_loss(vectors):
    """Each true pair should outscore all the strangers in the batch."""
    vectors = functional.normalize(vectors)
    scores = vectors @ vectors.T / TEMPERATURE
    people = torch.arange(len(vectors)) // PHOTOS_A_PERSON
    same = people[:, None] == people
    strangers = scores.masked_fill(same, -1e4).logsumexp(1, keepdim=True)
    return functional.softplus(strangers - scores)[same & ~torch.eye(len(same), dtype=torch.bool)].mean()


def main(london, labels, output, steps=2600, people=64):
    torch.manual_seed(0)
    scene = Scene(seed=0)
    population = Population(*studio.portraits(london, np.load(labels)), scene)
    network = nn.Sequential(
        nn.Conv2d(9, 64, 4, 2, 1, bias=False),
        nn.BatchNorm2d(64),
        Place(64),
        nn.ReLU(),
        convolution(64, 96),
        SumAlongRows(96),
        nn.BatchNorm1d(ROWS * ROW_DIMENSION),
    ).to(memory_format=torch.channels_last)
    replay = fitting.Replay(lambda count: make_people(scene, population, count), 30_000)
    for _ in range(80):
        replay.add(25)

    def batch_loss():
        if torch.rand(()) < 0.2:
            replay.add(25)
        maps = replay.draw(int(people))[0].flatten(0, 1)
        maps[::2] = torch.as_tensor(mirror_cell_map(maps[::2].numpy()))
        return contrast_loss(network(maps.contiguous(memory_format=torch.channels_last)))

    fitting.fit(network, batch_loss, int(steps), rate=6e-3)
    fitting.export(network, (9, MAP_CELLS, MAP_CELLS), output)


if __name__ == "__main__":
    main(*sys.argv[1:])
