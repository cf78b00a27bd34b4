"""The faces that the matching benchmarks share, found by the builtin model's detector."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from unittest import mock

import cv2
import numpy as np

from facegraph.detection.face import Face
from facegraph.evaluation.datasets import LabelledPhoto
from facegraph.evaluation.protocols import PhotoSet, load_reference_set, load_test_set
from facegraph.evaluation.subjects import find_subjects
from facegraph.matching.default import learnt, views
from facegraph.matching.default.cells import NODES

Found = list[tuple[LabelledPhoto, Face | None]]


@dataclass(frozen=True)
class Faces:
    folder: Path
    cache: Path | None

    def test(self, protocol: str, keep: Callable[[LabelledPhoto], bool] = lambda _: True) -> Found:
        photos = load_test_set(protocol, self.folder / protocol)
        return self._find(replace(photos, photos=tuple(filter(keep, photos.photos))))

    def reference(self, protocol: str) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Crops, people and yaws."""
        found = self._find(load_reference_set(protocol, self.folder / protocol))
        rows = [(face.crop, photo.person, face.yaw) for photo, face in found if face]
        crops, people, yaws = map(np.array, zip(*rows, strict=True))
        return crops, np.unique(people, return_inverse=True)[1], yaws

    def _find(self, photos: PhotoSet) -> Found:
        faces = find_subjects(photos, "viola-jones", cache=self.cache)
        return [
            (p, face if isinstance(face, Face) else None)
            for p, face in zip(photos.photos, faces, strict=True)
        ]


def dis_flow() -> Callable[[np.ndarray, np.ndarray], np.ndarray]:
    """OpenCV's DIS, medium preset, giving (row, column) flows."""
    dis = cv2.DISOpticalFlow_create(cv2.DISOPTICAL_FLOW_PRESET_MEDIUM)
    return lambda source, target: dis.calc(source, target, None)[..., ::-1]


@dataclass(frozen=True, eq=False)
class _CropInView(views.FaceInView):
    crop: np.ndarray


@contextmanager
def expert_flow(flow: Callable[[np.ndarray, np.ndarray], np.ndarray]) -> Iterator[None]:
    """Have the default expert learn and score through another flow between the same aligned, turned crops."""
    show = views.View.show

    def show_with_crop(view: views.View, crop: np.ndarray, towards: views.View) -> _CropInView:
        return _CropInView(**vars(show(view, crop, towards)), crop=crop)

    def matched_nodes(source: _CropInView, target: _CropInView) -> np.ndarray:
        return NODES + flow(source.crop, target.crop)[tuple(NODES.T)]

    with (
        mock.patch.object(views.View, "show", show_with_crop),
        mock.patch.object(learnt, "matched_nodes", matched_nodes),
    ):
        yield
