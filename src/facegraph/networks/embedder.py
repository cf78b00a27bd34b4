"""A face network as one of a model's experts: a face in, a unit vector out."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import cv2
import numpy as np

from facegraph.base.arrays import Bytes, Floats, Integers, unit_length
from facegraph.base.files import StrPath
from facegraph.base.runtime import Network
from facegraph.base.supplied import SuppliedFunctions, name_of, patterned
from facegraph.detection.face import Face
from facegraph.errors import ModelError
from facegraph.networks import alignment, weights
from facegraph.networks.alignment import ARCFACE_SIZE, arcface_chip, dlib_chip

# From an aligned (112, 112, 3) uint8 RGB face to a vector.
EmbeddingFunction = Callable[[Bytes], Any]

_ARCFACE_LEVEL = 127.5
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
    "function": Kind(None, arcface_chip),
}
_supplied = SuppliedFunctions(patterned(ARCFACE_SIZE, ARCFACE_SIZE, 3))


@dataclass(frozen=True, eq=False)
class Embedder:
    """A network and the way its input is prepared. Make one with `as_embedder` or `onnx_embedder`.

    Attributes
    ----------
    name
        "sface", "dlib", or the name of the user's file or function.
    onnx : (bytes,) uint8, optional
        The user's whole network, so that a model outlives that file.
    mean, scale, bgr
        The network is given (pixel - mean) / scale, for pixels of 0 to 255, in RGB order unless `bgr`.
    centre, profile_shift : (128,), optional
        For dlib, from `fit_embedder`: a typical output, and how a person's moves from front to profile.
    kind
        Its row in `KINDS`.
    size
        The (height, width) of the face that a user's network takes.
    sample
        What a user's function made of a test pattern.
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
    size: tuple[int, int] = (ARCFACE_SIZE, ARCFACE_SIZE)
    sample: Floats | None = None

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
        if self.kind == "function":
            return np.array([_checked(self.name, self._function(chip), self.dimension) for chip in chips])
        if self.kind == "file":
            chips = [_resized(chip, *self.size) for chip in chips]
        return self._network.batch(chips, self._planes)

    def _planes(self, chip: Bytes) -> Floats:
        planes = chip.transpose(2, 0, 1)[:: -1 if self.bgr else 1].astype(np.float32, order="C")
        return planes if (self.mean, self.scale) == (0, 1) else (planes - self.mean) / self.scale

    @cached_property
    def _network(self) -> Network:
        pulled = KINDS[self.kind].pulled
        source = pulled.prepared() if pulled else np.asarray(self.onnx).tobytes()
        try:
            return Network(source)
        except Exception as error:  # onnxruntime's errors share no narrower base.
            remedy = f" Run `facegraph models pull {pulled.pull_name}` again." if pulled else ""
            raise ModelError(f"The network {self.name} cannot be loaded: {error}{remedy}") from error

    @cached_property
    def _function(self) -> EmbeddingFunction:
        if function := _supplied.find(np.asarray(self.sample)):
            return function
        raise ModelError(
            f"This model needs the embedding function {self.name!r}, and a model file holds no code. "
            "Use it from Python, after passing that same function to facegraph.networks.embedder.supply_embedder."
        )

    def __getstate__(self) -> dict[str, Any]:
        # A loaded network cannot be pickled, so a worker loads its own. A function travels with the model.
        function = {"_function": self._function} if self.kind == "function" else {}
        return {field.name: getattr(self, field.name) for field in fields(self)} | function


def as_embedder(network: Embedder | StrPath | EmbeddingFunction) -> Embedder:
    """The network that a name, an ONNX file or an `EmbeddingFunction` stands for."""
    if isinstance(network, Embedder):
        return network
    if isinstance(network, str) and network in KINDS and KINDS[network].pulled:
        return named_embedder(network)
    if isinstance(network, str | os.PathLike):
        return onnx_embedder(network)
    if not callable(network):
        raise ModelError(f"An embedder is a name, an ONNX file or a function, not {type(network).__name__}.")
    sample = _supplied.sample(network)
    _checked(name_of(network), sample, max(sample.size, 2))
    supply_embedder(network)
    embedder = Embedder(name_of(network), sample.size, kind="function", sample=sample)
    vars(embedder)["_function"] = network
    return embedder


def supply_embedder(function: EmbeddingFunction) -> None:
    """Hand over the function that a saved model was trained with, before using that model."""
    _supplied.add(function)


def named_embedder(name: str) -> Embedder:
    """ "sface" or "dlib", which `facegraph models pull` fetches."""
    kind = KINDS.get(name)
    if kind is None or kind.pulled is None:
        raise ModelError(f"There is no network called {name!r}. Choose sface or dlib.")
    kind.pulled.prepared()  # Fail now, not after every photo has been read.
    return Embedder(name, kind.dimension, kind=name)


def onnx_embedder(
    path: StrPath, *, mean: float | None = None, scale: float | None = None, bgr: bool = False
) -> Embedder:
    """A network that takes one face, aligned by five points as for ArcFace. Its file says how large, and how.

    The network is given (pixel - mean) / scale. Both are 127.5, as for ArcFace, unless the network begins by
    scaling its own input.
    """
    import onnx

    from facegraph.networks.onnx_input import adapt

    if not (np.isfinite([mean or 0, scale or 0]).all() and (scale is None or scale > 0)):
        raise ModelError(f"The input's mean must be finite and its scale above 0, not {mean} and {scale}.")
    if not Path(path).is_file():
        raise ModelError(
            f"{path} is not an ONNX network: there is no such file. The named ones are sface and dlib."
        )
    try:
        # Loading and saving again takes in any weights that lie in files beside it.
        content, size, levels = adapt(onnx.load(path, format="protobuf"))
        usual_mean, usual_scale = levels or (_ARCFACE_LEVEL, _ARCFACE_LEVEL)
        scaling = float(usual_mean if mean is None else mean), float(scale or usual_scale)
        untried = Embedder(Path(path).name, 0, np.frombuffer(content, np.uint8), *scaling, bgr, size=size)
        output = untried.run([patterned(ARCFACE_SIZE, ARCFACE_SIZE, 3)])
    except Exception as error:  # Nor do the errors of onnx and protobuf.
        raise ModelError(
            f"{path} is not an ONNX network that takes one picture of a face: {error}"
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


def _resized(chip: Bytes, height: int, width: int) -> Bytes:
    """A narrower network sees the middle of the chip, as 112 x 96 ones were trained to."""
    if chip.shape[:2] == (height, width):
        return chip
    margin = round(len(chip) * (1 - width / height) / 2)
    middle = (
        chip[:, margin:-margin] if margin > 0 else np.pad(chip, ((0, 0), (-margin, -margin), (0, 0)), "edge")
    )
    how = cv2.INTER_AREA if height < len(chip) else cv2.INTER_CUBIC
    return np.asarray(cv2.resize(middle, (width, height), interpolation=how))


def _checked(name: str, output: Any, dimension: int) -> Floats:
    vector = np.asarray(output, np.float32).ravel()
    if vector.size != dimension or not np.isfinite(vector).all():
        raise ModelError(
            f"The function {name!r} must return equally many finite numbers for every face, two or more."
        )
    return vector


def _with_mirror_images(embedder: Embedder, faces: Sequence[Face]) -> Floats:
    chips = [KINDS[embedder.kind].chip(face) for face in faces]
    means = (embedder.run(chips) + embedder.run([chip[:, ::-1] for chip in chips])) / 2
    return means.reshape(len(faces), _DLIB_OUTPUTS)


def _profile_shares(faces: Sequence[Face]) -> Floats:
    return np.interp([abs(face.yaw) for face in faces], _PROFILE_YAWS, (0, 1))
