"""How right the dense matcher is. A photo in which no face is found counts as a wrong answer."""

import re
from collections.abc import Callable, Iterator
from contextlib import nullcontext

import cv2
import numpy as np
from matching_faces import Faces, Found, dis_flow, expert_flow

from facegraph.detection.face import Face
from facegraph.evaluation.datasets import LabelledPhoto
from facegraph.matching import PRESETS, register, visible_part
from facegraph.matching.expert import DenseExpert, fit_dense_expert
from facegraph.matching.pairs import pose_key
from facegraph.matching.printed import fit_printed_scorer, printed_preset
from facegraph.matching.pyramid import pixel_grid, sample
from facegraph.matching.sampling import ReferenceFaces

Rows = Iterator[list[str]]
PROTOCOLS = ("london", "pointing04")
SCALES = (0.75, 0.85, 1.0, 1.15, 1.3)
ABLATION_PEOPLE = 15

PAPER = PRESETS["him2009"]
VARIANTS = {
    "four levels, quadratic": PAPER,
    "one level, quadratic": printed_preset(one_level=True),
    "four levels, hard": printed_preset(hard=True),
}


def warps(faces: Faces) -> Rows:
    """Mean error in pixels, on the face and over every pixel that stays in view."""
    crops = [face.crop for photo, face in faces.test("london", lambda photo: photo.in_gallery) if face][:12]
    flows = {name: lambda a, b, name=name: register(a, b, preset=name).flow for name in PRESETS} | {
        "DIS": dis_flow()
    }
    pixels = pixel_grid(crops[0].shape)
    yield ["scale", *map(str, SCALES)]
    for name, flow in flows.items():
        random, row = np.random.default_rng(0), [name]
        for scale in SCALES:
            errors = []
            for crop in crops:
                ripple = 2 * np.sin(pixels[..., ::-1] * 2 * np.pi / 100 + random.uniform(0, 2 * np.pi, 2))
                points = 49.5 + (pixels - 49.5) * scale + ripple + random.uniform(-3, 3, 2)
                error = np.linalg.norm(
                    pixels + flow(sample(crop, points, cv2.INTER_CUBIC), crop) - points, axis=-1
                )
                in_view = ((points >= 0) & (points <= 99)).all(-1)
                on_face = (((points - (54, 49.5)) / (40, 32)) ** 2).sum(-1) < 1
                errors.append((error[on_face].mean(), error[in_view].mean()))
            row.append("{:.2f} / {:.2f}".format(*np.mean(errors, axis=0)))
        yield row


def rank1(faces: Faces) -> Rows:
    """The default expert on the whole protocols, then with its pair's flow replaced, learning included."""
    flows = {"default": None, "DIS": dis_flow(), "no flow": lambda source, _: np.zeros((*source.shape, 2))}
    for protocol in PROTOCOLS:
        found, reference = faces.test(protocol), faces.reference(protocol)
        conditions = np.array([photo.condition for photo, _ in found if not photo.in_gallery])
        groups = {condition: conditions == condition for condition in sorted(set(conditions), reverse=True)}
        yield [protocol, *groups, f"no face: {sum(face is None for _, face in found)} of {len(found)}"]
        for name, flow in flows.items():
            with expert_flow(flow) if flow else nullcontext():
                hits = _hits(found, fit_dense_expert(*reference).score)
            yield [name, *(f"{100 * hits[chosen].mean():.1f}" for chosen in groups.values())]


def ablations(faces: Faces) -> Rows:
    """On 15 people of each set, with London's reference half: by pan at no tilt, and by tilt at no pan."""
    london = sorted({photo.person for photo, _ in faces.test("london", lambda photo: photo.in_gallery)})
    sets = [
        faces.test("london", lambda photo: photo.person in london[:ABLATION_PEOPLE]),
        faces.test("pointing04", lambda photo: _view(photo) is not None),
    ]
    views = np.array([_view(photo) for found in sets for photo, _ in found if not photo.in_gallery])
    groups = {view: views == view for view in sorted(set(views))}
    reference = faces.reference("london")

    def row(name: str, hits: np.ndarray) -> list[str]:
        return [name, *(f"{100 * hits[chosen].mean():.0f}" for chosen in groups.values())]

    yield ["", *(f"{view} ({chosen.sum()})" for view, chosen in groups.items())]
    for name, preset in VARIANTS.items():
        drawn = ReferenceFaces(*reference, seed=0)
        score = _texture_and_sum(DenseExpert(tuple(drawn.poses), fit_printed_scorer(drawn, preset), {}))
        hits = np.concatenate([_hits(found, score) for found in sets])
        yield row(f"{name}, texture", hits[:, 0])
        yield row(f"{name}, texture + structure", hits[:, 1])
    default = fit_dense_expert(*reference)
    yield row("default expert", np.concatenate([_hits(found, default.score) for found in sets]))

    fronts = {photo.person: face for photo, face in sets[0] if photo.in_gallery}
    turned = [(fronts[p.person], face) for p, face in sets[0] if p.condition == "three-quarter" and face]
    chosen = [
        visible_part(a.crop, b.crop, preset=PAPER) == ("left" if b.yaw > 0 else "right") for a, b in turned
    ]
    yield [f"least energy picks the half that the yaw does: {sum(chosen)} of {len(chosen)} three-quarters"]


def _texture_and_sum(expert: DenseExpert) -> Callable[[Face, list[Face]], np.ndarray]:
    """Both of the paper's scores from one match."""

    def score(probe: Face, gallery: list[Face]) -> np.ndarray:
        pairs = [expert.arrange(face, probe) for face in gallery]
        weights = [expert.scorer.weights[pose_key(source.pose, target.pose)] for source, target in pairs]
        return -np.cumsum(np.array([expert.scorer.distances(*pair) for pair in pairs]) * weights, axis=1)

    return score


def _view(photo: LabelledPhoto) -> str | None:
    """The column of the ablations that a photo belongs to, if any."""
    if not (angles := re.search(r"([+-]\d+)([+-]\d+)$", photo.path.stem)):
        return f"london {photo.condition}"
    tilt, pan = (abs(int(angle)) for angle in angles.groups())
    if tilt == 0 and pan % 30 == 0:
        return f"pan {pan}"
    return f"tilt {tilt}" if pan == 0 else None


def _hits(found: Found, score: Callable[[Face, list[Face]], np.ndarray]) -> np.ndarray:
    """For each probe, and each column of `score`, whether its own person alone scores highest."""
    gallery = {photo.person: face for photo, face in found if photo.in_gallery and face}
    people, enrolled = np.array(list(gallery)), list(gallery.values())
    hits = []
    for photo, face in found:
        if not photo.in_gallery:
            own = people == photo.person
            scores = score(face, enrolled) if face and own.any() else None
            hits.append(False if scores is None else scores[own][0] > scores[~own].max(0))
    return np.array(np.broadcast_arrays(*hits))
