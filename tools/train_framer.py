"""Train the network behind `facegraph.detection.framing`.

    python tools/train_framer.py FACES/london labels.npz src/facegraph/data/framer.onnx

Given a window of 1.6 crop sides, the network says where the crop lies in it (shift, log scale, roll),
how the head is turned, and whether there is a face at all.
"""

import sys

import fitting
import numpy as np
import studio
import torch
from fitting import convolution
from synthetic import Atlas, Dice, Scene, mirror, window
from torch import nn
from torch.nn import functional

SIDE, SPAN = 64, 1.6


def make_batch(scene, photos, points, count):
    """Return windows, their targets, whether each holds a face, and how nearly it is framed already."""
    dice = Dice(count)
    near = dice.chance(0.5)
    spread = torch.lerp(torch.ones_like(near), dice.between(0.05, 0.4), near)
    shift = torch.complex(dice.between(-0.42, 0.42), dice.between(-0.42, 0.42)) * spread
    log_scale, roll = dice.between(-0.55, 0.55) * spread, dice.normal(0.3).clamp(-0.75, 0.75) * spread

    # Faceless windows: only a backdrop, far beside a face, a small part of one, or one on its side.
    kind = dice.index(12)
    is_face = (kind > 3).float()
    shift = shift + (kind == 1) * dice.between(1.0, 1.6) * torch.exp(1j * dice.between(0, 6.3))
    log_scale = torch.where(kind == 2, dice.between(1.0, 1.6), log_scale)
    shift = torch.where(kind == 2, dice.point(1.0), shift)
    roll = roll + (kind == 3) * dice.between(1.5, 4.8)

    at = (window(SIDE, SPAN) - shift) * torch.exp(-log_scale - 1j * roll)
    sign = 1 - 2 * dice.chance(0.5)
    at = scene.crop_tightly(mirror(at, sign * torch.exp(dice.normal(0.05))), dice, 0.3)
    photo = dice.index(photos.count)
    view = photo % 5
    source, yaw = scene.turn(at, view, dice)
    source = source + torch.complex(dice.field(6, SIDE), dice.field(6, SIDE)) * 0.01
    grey, head = scene.dress(*photos(photo, source), source, view, points[photo], dice)
    grey = torch.where(kind == 0, scene.clutter(at, dice), grey)
    images = scene.photograph(grey, head, at, source, view, dice, blur=1.3)
    targets = torch.cat([shift.real, shift.imag, log_scale, roll, yaw * sign], dim=1)[..., 0]
    return images, targets, is_face.flatten(), near.flatten()


def main(london, labels, output, steps=12_000, batch=96):
    torch.manual_seed(0)
    layers, points = studio.portraits(london, np.load(labels))
    photos = Atlas(layers.reshape(-1, *layers.shape[2:]))
    points = torch.view_as_complex(torch.as_tensor(points).flatten(0, 1))
    scene = Scene(seed=0)
    network = nn.Sequential(
        fitting.LocalContrast(4),
        convolution(1, 16, 2, 5),
        convolution(16, 32, 2),
        convolution(32, 32),
        convolution(32, 64, 2),
        convolution(64, 64),
        convolution(64, 64, 2),
        nn.Flatten(),
        nn.Linear(1024, 128),
        nn.ReLU(),
        nn.Linear(128, 6),
    ).to(memory_format=torch.channels_last)

    replay = fitting.Replay(lambda count: make_batch(scene, photos, points, count), 100_000)

    def batch_loss():
        replay.add(int(batch) // 3)
        images, targets, is_face, near = replay.draw(int(batch))
        if torch.rand(()) < 0.5:
            images, targets = images.flip(2), targets * torch.tensor([-1, 1, 1, -1, -1])
        answers = network(images[:, None])
        errors = (answers[:, :5] - targets).abs() @ torch.tensor([4, 4, 2.5, 2, 0.6])
        faceness = functional.binary_cross_entropy_with_logits(answers[:, 5], is_face)
        return (errors * is_face * (1 + 1.5 * near)).mean() + faceness

    fitting.fit(network, batch_loss, int(steps), rate=4e-3)
    fitting.export(network, (1, SIDE, SIDE), output)


if __name__ == "__main__":
    main(*sys.argv[1:])
