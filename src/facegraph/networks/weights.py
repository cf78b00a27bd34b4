"""Where pulled weights live, and how they get there: from their makers or a folder, checked by SHA-256."""

import hashlib
import os
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from pathlib import Path

from facegraph.base.files import StrPath, private_file
from facegraph.base.options import Progress
from facegraph.errors import ModelError


@dataclass(frozen=True)
class WeightFile:
    """One file as its makers publish it; `size` and `sha256` are those of the unpacked bytes.

    `converter` is the module whose `prepare` makes it fit for onnxruntime.
    """

    name: str
    url: str
    size: int
    sha256: str
    licence: str
    converter: str

    @property
    def version(self) -> str:
        """Changes whenever the prepared network's output may."""
        return f"{self.sha256[:8]}-{import_module(self.converter).PREPARED_VERSION}"

    @property
    def pull_name(self) -> str:
        return "dlib" if self.name == DLIB.name else "pretrained"

    def prepared(self) -> Path | bytes:
        """The network for onnxruntime. A new facegraph prepares it again, from the file that was pulled."""
        path = self._prepared_path
        return path if path.is_file() else _prepared_once(self, path)

    def prepare(self) -> bytes:
        if not self.is_intact():
            raise ModelError(
                f"{home() / self.name} is missing or damaged. Run `facegraph models pull {self.pull_name}`."
            )
        content: bytes = import_module(self.converter).prepare((home() / self.name).read_bytes())
        # A folder that cannot be written only makes each start slower.
        with suppress(ModelError), private_file(self._prepared_path, ModelError) as file:
            file.write(content)
        return content

    def is_intact(self) -> bool:
        path = home() / self.name
        return path.is_file() and hashlib.sha256(path.read_bytes()).hexdigest() == self.sha256

    @property
    def _prepared_path(self) -> Path:
        return home() / f"{Path(self.name).stem}.{self.version}.onnx"


YUNET = WeightFile(
    name="face_detection_yunet_2023mar.onnx",
    url="https://huggingface.co/opencv/face_detection_yunet/resolve/"
    "3cc26e7f1014a5ee5d74a42acee58bafc9d0a310/face_detection_yunet_2023mar.onnx",
    size=232_589,
    sha256="8f2383e4dd3cfbb4553ea8718107fc0423210dc964f9f4280604804ed2552fa4",
    licence="MIT",
    converter="facegraph.networks.yunet_onnx",
)
SFACE = WeightFile(
    name="face_recognition_sface_2021dec_int8bq.onnx",
    url="https://huggingface.co/opencv/face_recognition_sface/resolve/"
    "3d7082438a6e4551e840c9b2bb60b71e8da4b524/face_recognition_sface_2021dec_int8bq.onnx",
    size=10_667_852,
    sha256="fb143eea07838aa532d1c95df5f69899974ea0140e1fba05e94204be13ed74ee",
    licence="Apache-2.0",
    converter="facegraph.networks.sface_onnx",
)
DLIB = WeightFile(
    name="dlib_face_recognition_resnet_model_v1.dat",
    url="https://github.com/davisking/dlib-models/raw/fd81b6308a6a73d4ce08859eb2f4b628a21e27a2/"
    "dlib_face_recognition_resnet_model_v1.dat.bz2",
    size=22_466_066,
    sha256="55533b28a95800a551ba546ba62fe69625c7e95a7061c338adffead08719da30",
    licence="public domain",
    converter="facegraph.networks.dlib_onnx",
)
PULLS = {"pretrained": (YUNET, SFACE), "dlib": (YUNET, DLIB)}


@cache
def _prepared_once(weight: WeightFile, path: Path) -> bytes:
    return weight.prepare()


def home() -> Path:
    """The folder of pulled weights: FACEGRAPH_HOME, else the user's data folder."""
    from platformdirs import user_data_path

    return Path(os.environ.get("FACEGRAPH_HOME") or user_data_path("facegraph", appauthor=False))


def is_pulled(name: str) -> bool:
    """Whether the weights of the model or network `name` are there."""
    return name in PULLS and all((home() / weight.name).is_file() for weight in PULLS[name])


def pull(name: str, source: StrPath | None = None, progress: Progress | None = None) -> Path:
    """Fetch the weights of the model `name` into `home()`, and return that folder.

    With `source`, the files come from that folder, plain or as .bz2, and the network is not touched.
    Intact files are kept, so pulling again resumes an interrupted pull and repairs a damaged one.
    """
    if name not in PULLS:
        raise ModelError(f"There is nothing to pull for {name!r}. Models to pull: {', '.join(PULLS)}.")
    folder = home()
    try:
        folder.mkdir(parents=True, exist_ok=True, mode=0o700)  # Fail before any download.
        for weight in PULLS[name]:
            if not weight.is_intact():
                content = _download(weight, name, progress) if source is None else _copy(weight, Path(source))
                with private_file(folder / weight.name, ModelError) as file:
                    file.write(content)
            weight.prepare()
    except OSError as error:
        raise ModelError(f"Cannot pull {name} into {folder}: {error}") from error
    return folder


def _download(weight: WeightFile, name: str, progress: Progress | None) -> bytes:
    from facegraph.networks.download import download

    try:
        content = download(weight.url, weight.name, weight.size, progress)
    except OSError as error:
        raise ModelError(
            f"Cannot download {weight.url}: {error}. Check the connection.", "pull_from", name=name
        ) from error
    return _unpack_and_check(weight, content, weight.url)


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
    if hashlib.sha256(content).hexdigest() != weight.sha256:
        raise ModelError(damaged)
    return content
