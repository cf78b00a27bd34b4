"""Train the patch network of the default recipe (`facegraph.reference.default.patch_graph`).

    python tools/train_patch_network.py FACES labels.npz src/facegraph/data/patches.onnx

It describes each of a face's twelve rows so that London's reference half, and synthetic people blended from them,
keep their description from front to profile. Those people are alike and few, so the same description must also
predict the published labels of FairFace's first 5,000 photos, however they are turned and lit. The layer that
predicts them is thrown away.
"""

import csv
import sys
from pathlib import Path

import fitting
import numpy as np
import studio
import torch
from blending import Population
from casual import SIDE, Photographer
from fitting import convolution
from muon import Muon
from synthetic import Dice, Scene, mirror, window
from torch import nn
from torch.nn import functional

from facegraph.detection import Face
from facegraph.evaluation.datasets import LabelledPhoto
from facegraph.evaluation.protocols import PhotoSet, london_half
from facegraph.evaluation.subjects import find_subjects
from facegraph.features.patch_network import SHIPPED_CELLS
from facegraph.features.patches import cell_map, mirror_cell_map

ROWS, ROW_DIMENSION, BANDS = SHIPPED_CELLS // 2, 21, 4
LABELS = {"age": 9, "gender": 2, "race": 7}
COPIES, BLENDED_PEOPLE = 12, 8000
# A batch: real and blended people, with four photos each, and casual faces.
REAL, BLENDED, PHOTOS_A_PERSON, CASUAL = 12, 27, 4, 100
TEMPERATURE = 0.09
LEVELS = 32  # Maps are kept in 8 bits, at this many levels to 1.


class Place(nn.Module):
    """Tell each patch where it lies."""

    def __init__(self, channels):
        super().__init__()
        self.offsets = nn.Parameter(torch.randn(1, channels, ROWS, ROWS) * 0.1)

    def forward(self, maps):
        return maps + self.offsets.to(maps.dtype)


class Residual(nn.Module):
    def __init__(self, channels):
        super().__init__()
        self.change = convolution(channels, channels)

    def forward(self, maps):
        return maps + self.change(maps)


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


def looking_right(faces):
    crops = [face.crop[:, ::-1] if face.yaw < 0 else face.crop for face in faces]
    return np.array(crops), np.abs([face.yaw for face in faces])


def casual_faces(fairface):
    """FairFace's first 5,000 faces, as far as they are surely framed, and their (n, 3) labels."""
    with (fairface / "fairface_label_val.csv").open() as table:
        rows = [row for row in csv.DictReader(table) if int(Path(row["file"]).stem) <= 5000]
    photos = PhotoSet(tuple(LabelledPhoto(fairface / row["file"], "") for row in rows), cropped=True)
    faces = find_subjects(photos, "viola-jones")
    kept = [place for place, face in enumerate(faces) if isinstance(face, Face) and face.confidence > 0.8]
    labels = np.column_stack(
        [np.unique([row[name] for row in rows], return_inverse=True)[1] for name in LABELS]
    )
    return [faces[place] for place in kept], labels[kept]


def blended_people(scene, population, count):
    """Return (count, 4, 100, 100): four casual photos of each of `count` new people."""
    dice = Dice(count * PHOTOS_A_PERSON)
    at = (window(SIDE, 1.0) - dice.point(0.015)) * torch.exp(dice.normal(0.035) + 1j * dice.normal(0.035))
    at = scene.crop_tightly(
        mirror(at, (1 - 2 * dice.chance(0.5)) * torch.exp(dice.normal(0.015))), dice, 0.25
    )
    pose = torch.tensor([0, 1, 2, 2, 2, 2, 3, 4])[dice.index(8)]
    view = pose + 5 * dice.index(2)
    source, _ = scene.turn(at, pose, dice)
    source = source + torch.complex(dice.field(6, SIDE), 1.5 * dice.field(6, SIDE)) * 0.004
    grey, head, plain = population.render(count, PHOTOS_A_PERSON, source, view)
    grey, head = scene.dress(grey, head, plain, pose, population.points[view], dice, amount=0.5)
    photos = (scene.photograph(grey, head, at, plain, pose, dice, blur=1.3) * 255).round().byte().numpy()
    return photos.reshape(PHOTOS_A_PERSON, count, SIDE, SIDE).swapaxes(0, 1)


def as_maps(people):
    """(people, photos, 9, cells, cells) int8, from each person's photos."""
    maps = ([cell_map(photo, SHIPPED_CELLS) for photo in photos] for photos in people)
    return np.array([np.clip(np.rint(np.array(each) * LEVELS), -127, 127).astype(np.int8) for each in maps])


def contrast_loss(vectors, temperature):
    """Each true pair should outscore all the strangers in the batch. `vectors` are (..., photos, d)."""
    vectors = functional.normalize(vectors, dim=-1)
    scores = vectors @ vectors.mT / temperature
    people = torch.arange(scores.shape[-1]) // PHOTOS_A_PERSON
    same = people[:, None] == people
    strangers = scores.masked_fill(same, -1e4).logsumexp(-1, keepdim=True)
    return functional.softplus(strangers - scores)[..., same & ~torch.eye(len(same), dtype=torch.bool)].mean()


def train(real, blended, casual, labels, steps):
    random = np.random.default_rng(0)
    network = nn.Sequential(
        nn.Conv2d(9, 64, 4, 2, 1, bias=False),
        nn.BatchNorm2d(64),
        Place(64),
        nn.ReLU(),
        convolution(64, 96),
        Residual(96),
        SumAlongRows(96),
        nn.BatchNorm1d(ROWS * ROW_DIMENSION),
    ).to(memory_format=torch.channels_last)
    guess_labels = nn.Linear(ROWS * ROW_DIMENSION, sum(LABELS.values()))

    def draw(maps, people, photos):
        chosen = random.choice(len(maps), people, replace=False)
        views = random.random((people, maps.shape[1])).argsort()[:, :photos]
        return maps[chosen[:, None], views].reshape(-1, *maps.shape[2:]), chosen

    def batch_loss():
        strangers, chosen = draw(casual, CASUAL, 1)
        maps = np.concatenate(
            [strangers, draw(real, REAL, PHOTOS_A_PERSON)[0], draw(blended, BLENDED, PHOTOS_A_PERSON)[0]]
        )
        mirrored = random.random(len(maps)) < 0.5
        maps[mirrored] = mirror_cell_map(maps[mirrored])
        with torch.autocast("cpu"):
            vectors = network(
                torch.as_tensor(maps).contiguous(memory_format=torch.channels_last) / LEVELS
            ).float()
        guesses = guess_labels(vectors[:CASUAL]).split(list(LABELS.values()), dim=1)
        truths = torch.as_tensor(labels[chosen]).T
        # Each band of rows must tell people apart by itself, or hair would do most of the work.
        bands = vectors[CASUAL:].unflatten(1, (BANDS, -1)).transpose(0, 1)
        return (
            contrast_loss(vectors[CASUAL:], TEMPERATURE)
            + 0.3 * contrast_loss(bands, 1.3 * TEMPERATURE)
            + sum(
                functional.cross_entropy(*each, label_smoothing=0.05)
                for each in zip(guesses, truths, strict=True)
            )
        )

    both = nn.ModuleList([network, guess_labels])
    weights = {name: each for name, each in both.named_parameters() if each.ndim > 2}
    matrices = [weights[name] for name in weights if "offsets" not in name and "gates" not in name]
    fitting.fit(both, batch_loss, steps, rate=6e-3, apart=Muon(matrices, rate=0.03, decay=0.05))
    return network


def main(faces, framing, output, steps=3200):
    torch.manual_seed(0)
    casual, labels = casual_faces(Path(faces, "fairface"))
    london = find_subjects(PhotoSet(tuple(london_half(Path(faces, "london"), start=0))), "viola-jones")
    photograph = Photographer(*looking_right(casual + london), seed=0)

    def copies(originals, far_turns):
        for crop, yaw in zip(*looking_right(originals), strict=True):
            yield [photograph(crop, yaw, far_turns=far_turns) for _ in range(COPIES)]

    scene = Scene(seed=0)
    population = Population(*studio.portraits(Path(faces, "london"), np.load(framing)), scene)
    blended = as_maps(
        person for _ in range(BLENDED_PEOPLE // 8) for person in blended_people(scene, population, 8)
    )
    real = as_maps(copies(london, 0.05)).reshape(-1, 10 * COPIES, *blended.shape[2:])
    network = train(real, blended, as_maps(copies(casual, 0.3)), labels, int(steps))
    fitting.export(network, blended.shape[2:], output)


if __name__ == "__main__":
    main(*sys.argv[1:])
