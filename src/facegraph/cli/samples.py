"""The demo's photos: two shipped portraits, and synthetic turned and relit copies of them."""

from importlib.resources import files
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from facegraph.base.arrays import Bytes
from facegraph.cli.pictures import save_jpeg
from facegraph.images import read_photo

# Each portrait's file, and the square around its face as (left, top, side).
_PORTRAITS = {
    "Grace Hopper": ("grace_hopper.jpg", (52, 10, 420)),
    "Eileen Collins": ("eileen_collins.jpg", (104, 0, 240)),
}
_SIZE = 400
_TURN_DEGREES = 10


def write_samples(folder: Path) -> tuple[dict[str, list[Path]], dict[str, list[Path]]]:
    """Write people/ and photos/ into `folder`. Returns the photos to enrol, and those to identify."""
    known: dict[str, list[Path]] = {}
    probes: dict[str, list[Path]] = {}
    relit = []
    for name, (file, (left, top, side)) in _PORTRAITS.items():
        whole = read_photo((files("facegraph") / "data/portraits" / file).read_bytes())
        head = np.asarray(Image.fromarray(whole[top : top + side, left : left + side]).resize((_SIZE, _SIZE)))
        relit.append(_relit(head))
        first_name = name.split()[0].lower()
        known[name] = [_saved(head, folder / "people" / name / "portrait.jpg")]
        probes[name] = [
            _saved(_turned(head), folder / "photos" / f"{first_name}-turned-synthetic.jpg"),
            _saved(relit[-1], folder / "photos" / f"{first_name}-relit-synthetic.jpg"),
        ]
    _saved(np.hstack(relit), folder / "photos" / "together-synthetic.jpg")
    return known, probes


def _turned(head: Bytes) -> Bytes:
    """Wrap the picture round an upright cylinder and turn that, which is roughly what a head does."""
    rows, columns = np.meshgrid(*[np.arange(_SIZE, dtype=np.float32)] * 2, indexing="ij")
    across = (columns - _SIZE / 2) / (_SIZE * 0.3)
    shift = np.sin(np.radians(_TURN_DEGREES)) * _SIZE * 0.3 * np.cos(np.clip(across, -1, 1) * np.pi / 2) ** 2
    source_columns = (columns - shift).astype(np.float32)
    return np.asarray(cv2.remap(head, source_columns, rows, cv2.INTER_CUBIC, borderMode=cv2.BORDER_REFLECT))


def _relit(head: Bytes) -> Bytes:
    """As if by a warm lamp on the left."""
    light = np.linspace(1.4, 0.35, _SIZE)[:, None] * (1.05, 0.97, 0.85)
    return np.asarray(np.clip(head * light, 0, 255), dtype=np.uint8)


def _saved(picture: Bytes, path: Path) -> Path:
    save_jpeg(Image.fromarray(picture), path)
    return path
