"""Verifying many pairs of files, with each distinct photo read and described once."""

from collections import Counter
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from facegraph.base.arrays import Floats
from facegraph.base.options import DEFAULT_FMR, Method, Progress
from facegraph.base.parallel import Workers
from facegraph.detection.face import Face
from facegraph.errors import FacegraphError
from facegraph.images import Photo, photo_label
from facegraph.recognition.choice import choose_face
from facegraph.recognition.model import Model
from facegraph.recognition.results import Verification
from facegraph.recognition.verification import FaceChoice, choose_pair, compare


@dataclass(frozen=True)
class _Described:
    """A photo's faces, and the templates of those that a pair might choose."""

    label: str
    faces: list[Face]
    templates: dict[Face, Floats]


_Outcome = _Described | FacegraphError


def verify_pairs(
    pairs: Sequence[tuple[Path, Path]],
    *,
    model: Model,
    cropped: bool = False,
    face: FaceChoice = None,
    method: Method = "auto",
    fmr: float = DEFAULT_FMR,
    workers: Workers | None = None,
    progress: Progress | None = None,
) -> Generator[Verification | FacegraphError, None, None]:
    """Yield what `verify` would answer or raise for each pair, in order."""
    workers = workers or Workers()
    uses = Counter(path for pair in pairs for path in pair)
    describe = partial(_describe, cropped=cropped, face=face)
    decide = partial(_decide, face=face, method=method, fmr=fmr)
    with closing(
        workers.map(describe, model, list(uses), progress=progress, stage="Describing")
    ) as described:
        yield from Workers(workers.jobs).map(decide, model, _paired(pairs, uses, described))


def _paired(
    pairs: Sequence[tuple[Path, Path]], uses: Counter[Path], described: Iterator[_Outcome]
) -> Iterator[tuple[_Outcome, _Outcome]]:
    """`described` comes in order of first use. A photo is held only until its last."""
    held: dict[Path, _Outcome] = {}
    for a, b in pairs:
        for path in (a, b):
            if path not in held:
                held[path] = next(described)
        yield held[a], held[b]
        for path in (a, b):
            uses[path] -= 1
            if not uses[path]:
                del held[path]


def _describe(model: Model, photo: Photo, *, cropped: bool, face: FaceChoice) -> _Described:
    label, faces = photo_label(photo), model.find_faces(photo, cropped=cropped)
    numbers = face if isinstance(face, tuple) else (face,)
    subject = choose_face(faces, None, label)
    wanted = [each for number, each in enumerate(faces, 1) if each is subject or number in numbers]
    return _Described(label, faces, dict(zip(wanted, model.describe(wanted), strict=True)))


def _decide(
    model: Model, pair: tuple[_Outcome, _Outcome], *, face: FaceChoice, method: Method, fmr: float
) -> Verification | FacegraphError:
    a, b = pair
    if isinstance(a, FacegraphError):
        return a
    if isinstance(b, FacegraphError):
        return b
    face_a, face_b = choose_pair([a.faces, b.faces], (a.label, b.label), face)
    templates = np.stack([a.templates[face_a], b.templates[face_b]])
    counts = (len(a.faces), len(b.faces))
    return compare(model, face_a, face_b, templates=templates, counts=counts, method=method, fmr=fmr)
