"""Train the networks behind `facegraph.detection.scout` and `facegraph.detection.judge`.

    python tools/train_search.py scout|judge material.pickle OUTPUT.onnx [STEPS [START.onnx]]

The scout comes first: the judge learns from the false alarms of the installed one.
With START, training goes on from that network, at a lower rate.
"""

import cmath
import math
import random
import sys
from random import gauss, uniform

import cv2
import fitting
import numpy as np
import onnx
import torch
from fitting import convolution
from torch import nn
from torch.nn import functional
from windows import Windows, chance, spread

from facegraph.detection import scout
from facegraph.detection.canvas import Canvas
from facegraph.detection.scout import ROLLS

BATCH = 128


class Lessons:
    """Batches of windows. Spots of nobody that fooled the network come back, a little moved."""

    def __init__(self, windows, misplace, suspects, fresh):
        self.windows, self.misplace, self.suspects, self.fresh = windows, misplace, suspects, fresh
        self.hard, self.spots = [windows.any_spot()], []
        self.replay = fitting.Replay(self._make, 30_000)

    def draw(self):
        self.replay.add(self.fresh)
        images, targets, spots = self.replay.draw(BATCH)
        images = images.float().permute(0, 3, 1, 2)
        if chance(0.5):
            images, targets = images.flip(3), targets * torch.tensor([1, -1, 1, 1, -1, -1])
        images = (images / 255) ** torch.exp(torch.randn(BATCH, 1, 1, 1) * 0.2) * 255
        return images.contiguous(memory_format=torch.channels_last), targets, spots

    def remember(self, spots, log_odds):
        self.hard += [self.spots[spot] for spot in spots[(log_odds > -1.5) & (spots >= 0)].tolist()]
        del self.hard[:-40_000]

    def _make(self, count):
        images, targets, spots = zip(*(self._one() for _ in range(count)), strict=True)
        return torch.from_numpy(np.array(images)), torch.tensor(targets), torch.tensor(spots)

    def _one(self):
        """A window; whether it holds a face, with its shift, log scale, roll and yaw; and its spot's number."""
        shift, change, is_face = self.misplace()
        kind, yaw, number = random.random(), 0.0, -1
        if kind < 0.42:
            tile, centre, side, yaw = self.windows.face()
        elif kind < 0.49:
            (tile, centre, side), is_face = self.windows.part_of_a_person(), False
        else:
            pool = random.choices([None, self.hard, *self.suspects], [1, 4, 3, 3])[0]
            picture, centre, side = random.choice(pool) if pool else self.windows.any_spot()
            spot = picture, centre + side * spread(0.08), side * cmath.exp(spread(0.15))
            number, is_face = len(self.spots), False
            self.spots.append(spot)
            # The tile lies in the window as a face's does, and the window shows the spot.
            tile, centre, side = self.windows.nobody(
                (picture, spot[1] + spot[2] * shift, spot[2] * cmath.exp(change))
            )
        side *= cmath.exp(-change)
        image = self.windows.photograph(tile, centre - side * shift, side)
        return image, [float(is_face), shift.real, shift.imag, change.real, change.imag, yaw], number


class Logarithm(nn.Module):
    """Light multiplies, so differences of logarithms do not depend on it."""

    def forward(self, images):
        return torch.log(images * (1 / 100) + 0.12)


class Standardise(nn.Module):
    def forward(self, images):
        detail = images - images.mean((1, 2, 3), keepdim=True)
        return detail / (detail.abs().mean((1, 2, 3), keepdim=True) + 0.03)


def resumed(network, path):
    """The network with the weights of an exported one, in which each normalisation is folded into its layer."""
    graph = onnx.load(path).graph
    arrays = {tensor.name: torch.tensor(onnx.numpy_helper.to_array(tensor)) for tensor in graph.initializer}
    nodes = [node for node in graph.node if node.op_type in ("Conv", "Gemm")]
    layers = [layer for layer in network.modules() if isinstance(layer, nn.Conv2d | nn.Linear)]
    for layer, node in zip(layers, nodes, strict=True):
        layer.weight, layer.bias = (nn.Parameter(arrays[name]) for name in node.input[1:])
    for block in network:
        if isinstance(block, nn.Sequential):
            del block[1]
    return network.to(memory_format=torch.channels_last)


def answers_of(network, images):
    with torch.autocast("cpu", torch.bfloat16):
        return network(images).float().flatten(1)


def train_scout(material, steps, start):
    """Sixteen answers for each 32 x 32 window: no face, a face at each of twelve rolls, shift and log scale."""

    def misplace():
        roll = gauss(0, 0.25) if chance(0.5) else uniform(-math.pi, math.pi)
        return spread(0.2), complex(uniform(-0.22, 0.22), roll), True

    def unpadded(inputs, outputs, size, stride):
        layer = nn.Conv2d(inputs, outputs, size, stride, bias=False)
        return nn.Sequential(layer, nn.BatchNorm2d(outputs), nn.ReLU())

    network = nn.Sequential(
        Logarithm(),
        unpadded(3, 16, 4, 2),
        unpadded(16, 32, 3, 2),
        unpadded(32, 48, 3, 2),
        unpadded(48, 96, 3, 1),
        unpadded(96, 64, 1, 1),
        nn.Conv2d(64, 1 + ROLLS + 3, 1),
    ).to(memory_format=torch.channels_last)
    lessons = Lessons(Windows(material, 32, 32 / 22), misplace, [[], []], BATCH // 3)

    def look_for_false_alarms():
        """One pass over a large piece of a picture tries hundreds of windows for the price of a few."""
        number, centre, side = lessons.windows.any_spot()
        picture = lessons.windows.pictures[number]
        cells = min(max(round(max(picture.width, picture.height) / abs(side) * 22 / 8), 3), 24)
        pixels = 24 + 8 * cells
        piece = lessons.windows.backed(picture.cut(centre, side * pixels / 22, pixels))
        network.eval()
        with torch.no_grad():
            answers = answers_of(network, torch.from_numpy(piece).permute(2, 0, 1)[None].float())
        network.train()
        answers = answers.reshape(-1, cells * cells)
        log_odds, places = (answers[1:-3].logsumexp(0) - answers[0]).topk(6)
        for place in places[log_odds > -1].tolist():
            offset = complex(place % cells, place // cells) - (cells - 1) / 2 * (1 + 1j)
            lessons.suspects[0].append((number, centre + side * offset * 8 / 22, side))
        del lessons.suspects[0][:-5000]

    def batch_loss():
        if chance(0.5):
            look_for_false_alarms()
        images, targets, spots = lessons.draw()
        answers, is_face = answers_of(network, images), targets[:, :1]
        turns = targets[:, 4:5] - torch.arange(ROLLS) * (2 * math.pi / ROLLS)
        shares = torch.cat([1 - is_face, is_face * torch.softmax(12 * turns.cos(), 1)], 1)
        lessons.remember(spots, answers[:, 1:-3].logsumexp(1) - answers[:, 0])
        misplaced = (answers[:, -3:] - targets[:, 1:4]).abs() * is_face
        return functional.cross_entropy(answers[:, :-3], shares) + 3 * misplaced.mean()

    fitting.fit(
        resumed(network, start) if start else network, batch_loss, steps, 1e-3 if start else 6e-3, 0.02
    )
    # The scout looks its logarithms up in a table, which is faster.
    return network[1:], {2: "height", 3: "width"}, 32


def train_judge(material, steps, start):
    """Six answers for a window: the log-odds of an upright face, and its shift, log scale, roll and yaw."""

    def misplace():
        reach = uniform(0.1, 0.4) if chance(0.5) else 1
        if chance(0.06):
            return spread(0.1), complex(uniform(-0.2, 0.2), uniform(1.3, 2 * math.pi - 1.3)), False
        return spread(0.25 * reach), complex(uniform(-0.35, 0.35), gauss(0, 0.33)) * reach, True

    network = nn.Sequential(
        Logarithm(),
        Standardise(),
        convolution(3, 16, 2, 5),
        convolution(16, 48, 2),
        convolution(48, 48),
        convolution(48, 96, 2),
        convolution(96, 96),
        convolution(96, 128, 2),
        nn.Flatten(),
        nn.Dropout(0.1),
        nn.Linear(1152, 128),
        nn.ReLU(),
        nn.Linear(128, 6),
    ).to(memory_format=torch.channels_last)
    windows = Windows(material, 48, 1.25)
    animals, suspects = [], []
    for number, picture in enumerate(windows.pictures):
        pixels = np.ascontiguousarray(picture.levels[0][..., :3])
        if picture.levels[0].shape[2] == 4:
            pixels[picture.levels[0][..., 3] < 128] = 128
        frames = [frame for frame, _ in scout.scan(Canvas(pixels), 22, least=-2.5)]
        suspects += [(number, *frame) for frame in frames[:150]]
        if number in windows.animals:  # The large and upright ones are mostly heads.
            heads = [frame for frame in frames if frame.size > 36 and frame.side.real > 0.7 * frame.size]
            animals += [(number, *frame) for frame in heads[:6]]
    lessons = Lessons(windows, misplace, [suspects, animals], BATCH // 2)

    def batch_loss():
        images, targets, spots = lessons.draw()
        answers, is_face = answers_of(network, images), targets[:, 0]
        lessons.remember(spots, answers[:, 0])
        errors = (answers[:, 1:] - targets[:, 1:]).abs() @ torch.tensor([1.5, 1.5, 1, 1, 0.3])
        return functional.binary_cross_entropy_with_logits(answers[:, 0], is_face) + (errors * is_face).mean()

    fitting.fit(resumed(network, start) if start else network, batch_loss, steps, 4e-4 if start else 3e-3)
    return network, None, 48


def main(name, material, output, steps=None, start=None):
    random.seed(bool(start))
    torch.manual_seed(0)
    cv2.setNumThreads(1)
    train, usual_steps = {"scout": (train_scout, 22_000), "judge": (train_judge, 14_000)}[name]
    network, free_axes, pixels = train(material, int(steps or usual_steps), start)
    fitting.export(network, (3, pixels, pixels), output, free_axes)


if __name__ == "__main__":
    main(*sys.argv[1:])
