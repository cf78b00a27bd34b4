"""Verifying two photos and keeping the evidence."""

import os
from dataclasses import dataclass
from pathlib import Path

from facegraph.base.files import StrPath, private_file
from facegraph.base.options import DEFAULT_FMR, Method
from facegraph.errors import FacegraphError
from facegraph.evidence.findings import Findings
from facegraph.images import Photo
from facegraph.recognition.calibration import threshold
from facegraph.recognition.catalog import load_model
from facegraph.recognition.model import Model
from facegraph.recognition.verification import FaceChoice, compare, find_pair

_NEAREST_PEOPLE = 5


@dataclass(frozen=True, eq=False)
class Explanation(Findings):
    """Findings that can be drawn. `inputs` are the files that `save` will not write over."""

    inputs: tuple[Path, ...] = ()

    def png(self) -> bytes:
        from facegraph.evidence.poster import poster

        return poster(self)

    def html(self) -> str:
        """One page that loads nothing else."""
        from facegraph.evidence.page import page

        return page(self)

    def save(self, path: StrPath) -> None:
        """Write a .png or .html file, readable by its owner alone."""
        path = Path(path)
        if path.suffix.lower() not in (".png", ".html"):
            raise FacegraphError(f"{path}: name a file that ends in .png or .html")
        if path.exists() and any(photo.exists() and path.samefile(photo) for photo in self.inputs):
            raise FacegraphError(f"{path} is one of the two photos: name another file to write")
        content = self.png() if path.suffix.lower() == ".png" else self.html().encode()
        with private_file(path) as file:
            file.write(content)


def explain(
    a: Photo,
    b: Photo,
    *,
    model: Model | StrPath | None = None,
    cropped: bool = False,
    face: FaceChoice = None,
    method: Method = "auto",
    fmr: float = DEFAULT_FMR,
) -> Explanation:
    """Verify two photos as `verify` does, with the same options, and gather the evidence for the answer."""
    model = load_model(model)
    faces, counts = find_pair(model, a, b, cropped=cropped, face=face)
    margin = float(model.setting_margin(faces[0].tint, faces[1].tint))
    stranger_scores, true_scores = model.score_samples(faces[0].yaw, faces[1].yaw, method)
    return Explanation(
        compare(model, *faces, counts=counts, method=method, fmr=fmr),
        faces,
        model.dense.correspond(*faces),
        float(threshold(fmr)) + margin,
        margin,
        stranger_scores + margin,
        true_scores + margin,
        nearest=tuple(model.nearest_nodes(chosen, _NEAREST_PEOPLE) for chosen in faces),
        inputs=tuple(Path(photo).absolute() for photo in (a, b) if isinstance(photo, str | os.PathLike)),
    )
