"""A face network as one of a model's experts: a face in, a unit vector out."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from facegraph.base.arrays import Bytes, Floats, Integers, unit_length
from facegraph.base.files import StrPath
from facegraph.base.runtime import Network
from facegraph.detection.face import Face
from facegraph.errors import ModelError
from facegraph.networks.alignment import ARCFACE_SIZE, arcface_chip, dlib_chip
from facegraph.networks.weights import dlib_path

_DLIB_OUTPUTS = 128
# dlib's outputs are meant for Euclidean distance. Seen from this far above their centre, angles follow it.
_VIEWING_HEIGHT = 1.0
# The turns, in degrees, over which the correction for a full profile comes in.
_PROFILE_YAWS = (55, 90)
# The correction is halved where the reference people hold this little contrast of pose (20 balanced photos).
_LEAST_POSE_CONTRAST = 5.0


@dataclass(frozen=True, eq=False)
class Embedder:
    """A network and the way its input is prepared. Make one with `dlib_embedder` or `onnx_embedder`.

    Attributes
    ----------
    name
        "dlib", or the name of the user's file.
    onnx : (bytes,) uint8, optional
        The user's whole network, so that a model outlives that file. None for dlib's, which is pulled.
    mean, scale, bgr
        The network is given (pixel - mean) / scale, for pixels of 0 to 255, in RGB order unless `bgr`.
    centre, profile_shift : (128,), optional
        For dlib, from `fit_embedder`: a typical output, and how a person's moves from front to profile.
    """

    name: str
    dimension: int
    onnx: Bytes | None = None
    mean: float = 0.0
    scale: float = 1.0
    bgr: bool = False
    centre: Floats | None = None
    profile_shift: Floats | None = None

    def embed(self, faces: Sequence[Face]) -> Floats:
        """Return (n, dimension) float32 vectors of unit length, to be compared by their dot product."""
        if self.onnx is not None:
            outputs = np.array([self.run(arcface_chip(face)) for face in faces], np.float32)
            return unit_length(outputs.reshape(len(faces), self.dimension))
        outputs = _dlib_outputs(self, faces)
        if self.centre is not None and self.profile_shift is not None:
            outputs -= self.centre + np.outer(_profile_shares(faces), self.profile_shift)
        height = np.full((len(faces), self.dimension - _DLIB_OUTPUTS), _VIEWING_HEIGHT, np.float32)
        return unit_length(np.hstack([outputs, height]))

    def run(self, chip: Bytes) -> Floats:
        """The network's own output for one aligned (height, width, 3) RGB chip."""
        planes = chip.transpose(2, 0, 1)[:: -1 if self.bgr else 1].astype(np.float32, order="C")
        return self._network((planes - self.mean) / self.scale)

    @cached_property
    def _network(self) -> Network:
        source = dlib_path() if self.onnx is None else self.onnx.tobytes()
        try:
            return Network(source)
        except Exception as error:  # onnxruntime's errors share no narrower base.
            remedy = " Run `facegraph models pull pretrained` again." if self.onnx is None else ""
            raise ModelError(f"The network {self.name} cannot be loaded: {error}{remedy}") from error

    def __getstate__(self) -> dict[str, Any]:
        # A loaded network cannot be pickled; a worker loads its own.
        return {field.name: getattr(self, field.name) for field in fields(self)}


def dlib_embedder() -> Embedder:
    """dlib's face network, which `facegraph models pull pretrained` fetches."""
    dlib_path()  # Fail now, not after every photo has been read.
    return Embedder("dlib", dimension=_DLIB_OUTPUTS + 1)


def onnx_embedder(path: StrPath, *, mean: float = 127.5, scale: float = 127.5, bgr: bool = False) -> Embedder:
    """A network that takes one (1, 3, 112, 112) face, aligned by five points as for ArcFace.

    The network is given (pixel - mean) / scale. The defaults suit ArcFace; SFace needs mean 0 and scale 1.
    """
    import onnx

    if not (np.isfinite([mean, scale]).all() and scale > 0):
        raise ModelError(f"The input's mean must be finite and its scale above 0, not {mean} and {scale}.")
    try:
        # Loading and saving again takes in any weights that lie in files beside it.
        content = np.frombuffer(onnx.load(path, format="protobuf").SerializeToString(), np.uint8)
        untried = Embedder(Path(path).name, 0, content, float(mean), float(scale), bgr)
        output = untried.run(np.full((ARCFACE_SIZE, ARCFACE_SIZE, 3), 100, np.uint8))
    except Exception as error:  # Nor do the errors of onnx and protobuf.
        raise ModelError(
            f"{path} is not an ONNX network that takes one float32 face of 1 x 3 x 112 x 112: {error}"
        ) from error
    if output.size < 2 or not np.isfinite(output).all():
        raise ModelError(f"{path} does not give an embedding: its first output is not a finite vector.")
    return replace(untried, dimension=output.size)


def fit_embedder(embedder: Embedder, faces: Sequence[Face], people: Integers) -> Embedder:
    """Learn the centre of dlib's outputs and their shift at profile. Other networks stay as they are."""
    if embedder.onnx is not None:
        return embedder
    outputs, shares = _dlib_outputs(embedder, faces), _profile_shares(faces)
    # Only differences within a person count, so it does not matter who was photographed in profile.
    numbers = np.unique(people, return_inverse=True)[1]
    contrasts = shares - (np.bincount(numbers, shares) / np.bincount(numbers))[numbers]
    shift = contrasts @ outputs / (contrasts @ contrasts + _LEAST_POSE_CONTRAST)
    centre = outputs.mean(axis=0) - shares.mean() * shift
    return replace(embedder, centre=centre.astype(np.float32), profile_shift=shift.astype(np.float32))


def _dlib_outputs(embedder: Embedder, faces: Sequence[Face]) -> Floats:
    outputs = np.empty((len(faces), _DLIB_OUTPUTS), np.float32)
    for row, face in enumerate(faces):
        chip = dlib_chip(face)
        outputs[row] = np.mean([embedder.run(view) for view in (chip, chip[:, ::-1])], axis=0)
    return outputs


def _profile_shares(faces: Sequence[Face]) -> Floats:
    return np.interp([abs(face.yaw) for face in faces], _PROFILE_YAWS, (0, 1))
