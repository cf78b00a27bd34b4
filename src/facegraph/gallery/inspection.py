"""A worker's part of a scan: from one file to its fingerprints, faces and names. It never sees the gallery."""

import hashlib
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from facegraph.base.arrays import Bytes
from facegraph.base.marks import maker
from facegraph.detection.canvas import resize, to_grey
from facegraph.detection.face import Box
from facegraph.errors import PhotoError
from facegraph.gallery.areas import TURNS, Area, pair_up
from facegraph.gallery.metadata import date_in, read_metadata
from facegraph.gallery.xmp import rdf
from facegraph.gallery.xmp.regions import Region, Shape, named_regions
from facegraph.images import NamedBytes, decoded
from facegraph.recognition.described import DescribedFace
from facegraph.recognition.model import Model
from facegraph.store.crops import StoredFace, pack_small
from facegraph.store.photos import Picture

_ROWS_HASHED = 256
_SKETCH_SIDE = 8
_SAME_PICTURE = 0.99  # The correlation of two sketches.
_ONE_FACE = 0.4  # Regions that agree this much are two names for one face.
_REGION_MARGIN = 1.3


class Known(NamedTuple):
    """The picture that a file is expected to hold, and where its faces are. If it does, no search is needed."""

    pixels: bytes
    faces: list[Area]


class Found(NamedTuple):
    box: Box
    crop: StoredFace
    template: bytes
    reason: str | None


class Inspection(NamedTuple):
    """`faces` are only those not known yet, unless the photo was `searched`. `trouble` is with its XMP."""

    digest: bytes
    picture: Picture
    orientation: int
    taken: str | None
    searched: bool
    faces: list[Found]
    regions: list[Region]
    trouble: PhotoError | None


# The photo, its sidecars' contents or errors, what is known of it, and whether it is a crop. A plain tuple,
# so that a cluster sends the file's content in place of its path.
Job = tuple[Path | NamedBytes, list[NamedBytes | PhotoError], Known | None, bool]


def inspect(model: Model, job: Job) -> Inspection | None:
    """None for a picture that facegraph drew."""
    source, sidecars, known, cropped = job
    content = source if isinstance(source, NamedBytes) else NamedBytes.read(source)
    if maker(content):
        return None
    with decoded(content) as pixels:
        return _inspect(model, content, pixels, sidecars, known, cropped=cropped)


def _inspect(
    model: Model,
    content: NamedBytes,
    pixels: Bytes,
    sidecars: Sequence[NamedBytes | PhotoError],
    known: Known | None,
    *,
    cropped: bool,
) -> Inspection:
    picture = _fingerprint(pixels)
    _, _, width, height = picture
    if known and known.pixels == picture.pixels:
        searched, faces, areas = False, [], known.faces
    else:
        searched, faces = True, model.analyse(pixels, cropped)
        areas = [Area.of(face.box, width, height) for face in faces]

    metadata = read_metadata(content)
    embedded = [NamedBytes.of(metadata.packet, content.name)] if metadata.packet else []
    shape = Shape(width, height, metadata.orientation)
    regions, dates, troubles = [], [], []
    for text in (*sidecars, *embedded):
        try:
            if isinstance(text, PhotoError):
                raise text
            packet = rdf.parse(text, text.name)
            regions += named_regions(packet, shape, areas, text.name)
            dates.append((text not in embedded and date_in(packet)) or metadata.taken or date_in(packet))
        except PhotoError as error:
            troubles.append(PhotoError(f"{error.cause}, so no names were read from it"))
    regions = _one_a_face(regions)
    paired = pair_up([region.area for region in regions], areas)
    for at, region in enumerate(regions):
        if at not in paired:
            faces += _face_in(model, pixels, region.area.box(width, height))

    found = []
    for face in faces:
        (template,) = model.pack(face.template)
        found.append(Found(face.box, pack_small(face, template, model), template, face.reason))
    taken = next(filter(None, dates), metadata.taken)
    digest = hashlib.sha256(content).digest()
    return Inspection(
        digest, picture, shape.orientation, taken, searched, found, regions, next(iter(troubles), None)
    )


def turn_between(old: Picture, new: Picture) -> int | None:
    """The orientation that turns one picture into the other, if they are one but for size, tone or quality."""
    before, after = (np.frombuffer(each.sketch, np.uint8).reshape(_SKETCH_SIDE, -1) for each in (old, new))
    if not (before.std() and after.std()):
        return None
    likeness = {}
    for orientation, (swap, mirror_x, mirror_y) in TURNS.items():
        turned = (before.T if swap else before)[:: -1 if mirror_y else 1, :: -1 if mirror_x else 1]
        likeness[orientation] = np.corrcoef(turned.ravel(), after.ravel())[0, 1]
    best = max(likeness, key=likeness.__getitem__)
    return best if likeness[best] >= _SAME_PICTURE else None


def _fingerprint(pixels: Bytes) -> Picture:
    """From some hundreds of whole rows: hashing every pixel would add a third to the time of decoding."""
    height, width = pixels.shape[:2]
    rows = np.ascontiguousarray(pixels[:: max(height // _ROWS_HASHED, 1)])
    digest = hashlib.sha256(f"{width} {height}".encode())
    digest.update(rows.data)
    grey = np.ascontiguousarray(to_grey(rows)[:, :: max(width // _ROWS_HASHED, 1)])
    return Picture(digest.digest()[:16], resize(grey, _SKETCH_SIDE, _SKETCH_SIDE).tobytes(), width, height)


def _one_a_face(regions: Sequence[Region]) -> list[Region]:
    """The confirmed regions, and of those that mark one face the first."""
    guesses = [region for region in regions if not region.confirmed]
    kept: list[Region] = []
    # A name that facegraph only copied gives way to the place that it came from.
    for region in sorted(regions, key=lambda region: region.source == "copied"):
        rivals = (each.area.agreement(region.area) > _ONE_FACE * (each.name != region.name) for each in kept)
        if not any(rivals) and not any(map(region.repeats, guesses)):
            kept.append(region)
    return kept


def _face_in(model: Model, pixels: Bytes, box: Box) -> list[DescribedFace]:
    """The face that somebody marked where the detector found none."""
    x, y, width, height = box
    reach = _REGION_MARGIN * max(width, height) / 2
    rows, columns = (
        slice(max(int(centre - reach), 0), int(centre + reach) + 1)
        for centre in (y + height / 2, x + width / 2)
    )
    window = pixels[rows, columns]
    return [replace(face, box=box, frame=None) for face in model.analyse(window, True)]
