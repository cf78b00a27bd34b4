"""A face network as one of a model's experts: a face in, a unit vector out."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from facegraph.base.arrays import Bytes, Floats, Integers, unit_length
from facegraph.base.files import StrPath
from facegraph.base.runtime import Network
from facegraph.detection.face import Face
from facegraph.errors import ModelError
from facegraph.networks import alignment, weights
from facegraph.networks.alignment import ARCFACE_SIZE, arcface_chip, dlib_chip

_DLIB_OUTPUTS = 128
# dlib's outputs are meant for Euclidean distance. Seen from this far above their centre, angles follow it.
_VIEWING_HEIGHT = 1.0
# The turns, in degrees, over which the correction for a full profile comes in.
_PROFILE_YAWS = (55, 90)
# The correction is halved where the reference people hold this little contrast of pose (20 balanced photos).
_LEAST_POSE_CONTRAST = 5.0


class Kind(NamedTuple):
    """A row of the table of networks.

    Attributes
    ----------
    pulled
        Its published file, with checksum and licence; None for a user's own, which the model holds.
    euclidean
        Its outputs are meant for distances, not angles. They are averaged with the mirror image's and centred.
    """

    pulled: weights.WeightFile | None
    chip: Callable[[Face], Bytes]
    dimension: int = 0
    euclidean: bool = False


KINDS = {
    "sface": Kind(weights.SFACE, arcface_chip, 128),
    "dlib": Kind(weights.DLIB, dlib_chip, _DLIB_OUTPUTS + 1, euclidean=True),
    "file": Kind(None, arcface_chip),
}


@dataclass(frozen=True, eq=False)
class Embedder:
    """A network and the way its input is prepared. Make one with `named_embedder` or `onnx_embedder`.

    Attributes
    ----------
    name
        "sface", "dlib", or the name of the user's file.
    onnx : (bytes,) uint8, optional
        The user's whole network, so that a model outlives that file.
    mean, scale, bgr
        The network is given (pixel - mean) / scale, for pixels of 0 to 255, in RGB order unless `bgr`.
    centre, profile_shift : (128,), optional
        For dlib, from `fit_embedder`: a typical output, and how a person's moves from front to profile.
    kind
        Its row in `KINDS`.
    """

    name: str
    dimension: int
    onnx: Bytes | None = None
    mean: float = 0.0
    scale: float = 1.0
    bgr: bool = False
    centre: Floats | None = None
    profile_shift: Floats | None = None
    kind: str = "file"

    @property
    def version(self) -> str:
        """Changes with whatever its outputs depend on, outside the model file."""
        pulled = KINDS[self.kind].pulled
        return f"{alignment.VERSION} {pulled.version if pulled else ''}"

    def embed(self, faces: Sequence[Face]) -> Floats:
        """Return (n, dimension) float32 vectors of unit length, to be compared by their dot product."""
        return unit_length(self.outputs(faces))

    def outputs(self, faces: Sequence[Face]) -> Floats:
        """`embed` before it is scaled. A short output often means that the network saw no proper face."""
        kind = KINDS[self.kind]
        if not kind.euclidean:
            return self.run([kind.chip(face) for face in faces]).reshape(len(faces), self.dimension)
        outputs = _with_mirror_images(self, faces)
        if self.centre is not None and self.profile_shift is not None:
            outputs -= self.centre + np.outer(_profile_shares(faces), self.profile_shift)
        return np.hstack([outputs, np.full((len(faces), 1), _VIEWING_HEIGHT, np.float32)])

    def run(self, chips: Sequence[Bytes]) -> Floats:
        """The network's own outputs for aligned (height, width, 3) RGB chips."""
        inputs = (
            chip.transpose(2, 0, 1)[:: -1 if self.bgr else 1].astype(np.float32, order="C") for chip in chips
        )
        return np.array([self._network((planes - self.mean) / self.scale) for planes in inputs], np.float32)

    @cached_property
    def _network(self) -> Network:
        pulled = KINDS[self.kind].pulled
        source = pulled.prepared() if pulled else np.asarray(self.onnx).tobytes()
        try:
            return Network(source)
        except Exception as error:  # onnxruntime's errors share no narrower base.
            remedy = f" Run `facegraph models pull {pulled.pull_name}` again." if pulled else ""
            raise ModelError(f"The network {self.name} cannot be loaded: {error}{remedy}") from error

    def __getstate__(self) -> dict[str, Any]:
        # A loaded network cannot be pickled; a worker loads its own.
        return {field.name: getattr(self, field.name) for field in fields(self)}


def named_embedder(name: str) -> Embedder:
    """ "sface" or "dlib", which `facegraph models pull` fetches."""
    kind = KINDS.get(name)
    if kind is None or kind.pulled is None:
        raise ModelError(f"There is no network called {name!r}. Choose sface or dlib.")
    kind.pulled.prepared()  # Fail now, not after every photo has been read.
    return Embedder(name, kind.dimension, kind=name)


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
        output = untried.run([np.full((ARCFACE_SIZE, ARCFACE_SIZE, 3), 100, np.uint8)])
    except Exception as error:  # Nor do the errors of onnx and protobuf.
        raise ModelError(
            f"{path} is not an ONNX network that takes one float32 face of 1 x 3 x 112 x 112: {error}"
        ) from error
    if output.size < 2 or not np.isfinite(output).all():
        raise ModelError(f"{path} does not give an embedding: its first output is not a finite vector.")
    return replace(untried, dimension=output.size)


def fit_embedder(embedder: Embedder, faces: Sequence[Face], people: Integers) -> Embedder:
    """Learn the centre of dlib's outputs and their shift at profile. Other networks stay as they are."""
    if not KINDS[embedder.kind].euclidean:
        return embedder
    outputs, shares = _with_mirror_images(embedder, faces), _profile_shares(faces)
    # Only differences within a person count, so it does not matter who was photographed in profile.
    numbers = np.unique(people, return_inverse=True)[1]
    contrasts = shares - (np.bincount(numbers, shares) / np.bincount(numbers))[numbers]
    shift = contrasts @ outputs / (contrasts @ contrasts + _LEAST_POSE_CONTRAST)
    centre = outputs.mean(axis=0) - shares.mean() * shift
    return replace(embedder, centre=centre.astype(np.float32), profile_shift=shift.astype(np.float32))


def _with_mirror_images(embedder: Embedder, faces: Sequence[Face]) -> Floats:
    chips = [KINDS[embedder.kind].chip(face) for face in faces]
    means = (embedder.run(chips) + embedder.run([chip[:, ::-1] for chip in chips])) / 2
    return means.reshape(len(faces), _DLIB_OUTPUTS)


def _profile_shares(faces: Sequence[Face]) -> Floats:
    return np.interp([abs(face.yaw) for face in faces], _PROFILE_YAWS, (0, 1))
