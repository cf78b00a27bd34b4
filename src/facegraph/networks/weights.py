"""Where pulled weights live, and how they get there: from their makers or a folder, checked by SHA-256."""

import hashlib
import os
from dataclasses import dataclass
from pathlib import Path

from facegraph.base.files import StrPath, private_file
from facegraph.base.options import Progress
from facegraph.errors import ModelError

_TIMEOUT_SECONDS = 30
_CHUNK_BYTES = 1 << 18
# What `pull` makes of the published files.
_YUNET_ONNX = "face_detection_yunet_2023mar.any_size.onnx"
_DLIB_ONNX = "dlib_face_recognition_resnet_model_v1.onnx"


@dataclass(frozen=True)
class WeightFile:
    """One file as its makers publish it; `size` and `sha256` are those of the unpacked bytes."""

    name: str
    url: str
    size: int
    sha256: str


YUNET = WeightFile(
    name="face_detection_yunet_2023mar.onnx",
    url="https://huggingface.co/opencv/face_detection_yunet/resolve/main/face_detection_yunet_2023mar.onnx",
    size=232_589,
    sha256="8f2383e4dd3cfbb4553ea8718107fc0423210dc964f9f4280604804ed2552fa4",
)
DLIB = WeightFile(
    name="dlib_face_recognition_resnet_model_v1.dat",
    url="https://github.com/davisking/dlib-models/raw/fd81b6308a6a73d4ce08859eb2f4b628a21e27a2/"
    "dlib_face_recognition_resnet_model_v1.dat.bz2",
    size=22_466_066,
    sha256="55533b28a95800a551ba546ba62fe69625c7e95a7061c338adffead08719da30",
)
WEIGHTS = {"pretrained": (YUNET, DLIB)}


def home() -> Path:
    """The folder of pulled weights: FACEGRAPH_HOME, else the user's data folder."""
    from platformdirs import user_data_path

    return Path(os.environ.get("FACEGRAPH_HOME") or user_data_path("facegraph", appauthor=False))


def is_pulled(name: str) -> bool:
    """Whether the weights of the model `name` are ready for use."""
    return name in WEIGHTS and all((home() / file).is_file() for file in (_YUNET_ONNX, _DLIB_ONNX))


def yunet_path() -> Path:
    """The YuNet detector, as prepared by `pull`."""
    return _pulled(_YUNET_ONNX)


def dlib_path() -> Path:
    """dlib's face network, as converted to ONNX by `pull`."""
    return _pulled(_DLIB_ONNX)


def pull(name: str, source: StrPath | None = None, progress: Progress | None = None) -> Path:
    """Fetch the weights of the model `name` into `home()`, and return that folder.

    With `source`, the files come from that folder, plain or as .bz2, and the network is not touched.
    Intact files are kept, so pulling again resumes an interrupted pull and repairs a damaged one.
    """
    from facegraph.networks.dlib_onnx import convert_to_onnx
    from facegraph.networks.yunet_onnx import for_any_size

    if name not in WEIGHTS:
        raise ModelError(f"There is nothing to pull for {name!r}. Models to pull: {', '.join(WEIGHTS)}.")
    folder = home()
    try:
        folder.mkdir(parents=True, exist_ok=True, mode=0o700)  # Fail before any download.
        for weight in WEIGHTS[name]:
            target = folder / weight.name
            if not (target.is_file() and _is_intact(weight, target.read_bytes())):
                content = _download(weight, progress) if source is None else _copy(weight, Path(source))
                with private_file(target, ModelError) as file:
                    file.write(content)
        for weight, convert, converted in (
            (YUNET, for_any_size, _YUNET_ONNX),
            (DLIB, convert_to_onnx, _DLIB_ONNX),
        ):
            with private_file(folder / converted, ModelError) as file:
                file.write(convert((folder / weight.name).read_bytes()))
    except OSError as error:
        raise ModelError(f"Cannot pull {name} into {folder}: {error}") from error
    return folder


def _pulled(file_name: str) -> Path:
    path = home() / file_name
    if not path.is_file():
        raise ModelError(f"{path} is missing. Run `facegraph models pull pretrained`.")
    return path


def _download(weight: WeightFile, progress: Progress | None) -> bytes:
    from http.client import HTTPException
    from urllib.request import urlopen

    received = bytearray()
    try:
        with urlopen(weight.url, timeout=_TIMEOUT_SECONDS) as response:
            total = response.length or weight.size
            # More bytes than the file has cannot pass the checksum, so stop reading there.
            while len(received) <= weight.size and (chunk := response.read(_CHUNK_BYTES)):
                received += chunk
                if progress:
                    progress(weight.name, min(len(received), total), total)
    except (OSError, HTTPException) as error:
        raise ModelError(
            f"Cannot download {weight.url}: {error}. Check the connection, or fetch the file on another "
            "machine and run `facegraph models pull pretrained --from DIR`."
        ) from error
    return _unpack_and_check(weight, bytes(received), weight.url)


def _copy(weight: WeightFile, folder: Path) -> bytes:
    for path in (folder / weight.name, folder / f"{weight.name}.bz2"):
        if path.is_file():
            with path.open("rb") as file:
                return _unpack_and_check(weight, file.read(weight.size + 1), str(path))
    raise ModelError(f"{folder} does not hold {weight.name}. Its makers publish it at {weight.url}")


def _unpack_and_check(weight: WeightFile, content: bytes, origin: str) -> bytes:
    import bz2

    damaged = f"{origin} is corrupt or another version: its SHA-256 is not {weight.sha256}. It was not kept."
    if origin.endswith(".bz2"):
        try:
            content = bz2.BZ2Decompressor().decompress(content, max_length=weight.size + 1)
        except OSError as error:
            raise ModelError(damaged) from error
    if not _is_intact(weight, content):
        raise ModelError(damaged)
    return content


def _is_intact(weight: WeightFile, content: bytes) -> bool:
    return hashlib.sha256(content).hexdigest() == weight.sha256
