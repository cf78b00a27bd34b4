"""A face network as one of a model's experts: a face in, a unit vector out."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from facegraph.arrays import Bytes, Floats, unit_length
from facegraph.detection.face import Face
from facegraph.errors import ModelError
from facegraph.files import StrPath
from facegraph.networks.alignment import ARCFACE_SIZE, arcface_chip, dlib_chip
from facegraph.networks.weights import dlib_path
from facegraph.runtime import Network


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
    """

    name: str
    dimension: int
    onnx: Bytes | None = None
    mean: float = 0.0
    scale: float = 1.0
    bgr: bool = False

    def embed(self, faces: Sequence[Face]) -> Floats:
        """Return (n, dimension) float32 vectors of unit length, to be compared by their dot product."""
        cut_chip = dlib_chip if self.onnx is None else arcface_chip
        outputs = np.array([self.run(cut_chip(face)) for face in faces], np.float32)
        return unit_length(outputs.reshape(len(faces), self.dimension))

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
    return Embedder("dlib", dimension=128)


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
