"""The photos below a folder with their sidecars, at tens of thousands a second and without reading any."""

# ruff: noqa: PTH112, PTH113, PTH116, PTH118, PTH119, PTH121, PTH122

import os
from collections.abc import Container, Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from facegraph.errors import PhotoError
from facegraph.images import is_photo
from facegraph.images.folders import OnSkip, has_photo_suffix, walk_folders
from facegraph.store.photos import Stamp

_SUFFIXES = (".xmp", ".XMP")


class Listed(NamedTuple):
    path: str
    stamp: Stamp
    sidecars: tuple[str, ...]


class Unreadable(NamedTuple):
    path: str
    error: PhotoError


def list_photos(
    root: str, known: Container[bytes], gallery: Path, on_skip: OnSkip
) -> Iterator[Listed | Unreadable]:
    """`known` are files that are photos, whatever they are called."""
    if not os.path.isdir(root):
        if os.path.isfile(root) and not os.path.basename(root).startswith(gallery.name):
            yield list_one(root)
        elif os.path.lexists(root):
            yield Unreadable(root, PhotoError(f"{root}: not a photo or a folder that can be read"))
        return
    # Closing any descriptor of the gallery would drop this process's locks on it.
    own = (gallery.name, f"{gallery.name}-journal")
    for folder, entries in walk_folders(root, on_skip=on_skip):
        if isinstance(entries, OSError):
            yield _unreadable(folder, entries)
            continue
        sidecars = {entry.name: entry.path for entry in entries if entry.name.endswith(_SUFFIXES)}
        for entry in entries:
            name, path = entry.name, entry.path
            if name in sidecars or name in own:
                continue
            if not (has_photo_suffix(name) or os.fsencode(path) in known or is_photo(Path(path))):
                on_skip(Path(path), "not a photo")
                continue
            try:
                its = (
                    tuple(sidecars[each] for each in _sidecar_names(name) if each in sidecars)
                    if sidecars
                    else ()
                )
                yield _listed(path, entry.stat(), its)
            except OSError as error:
                yield _unreadable(path, error)


def list_one(path: str) -> Listed | Unreadable:
    try:
        folder, name = os.path.split(path)
        present: list[str] = []
        for each in (os.path.join(folder, each) for each in _sidecar_names(name)):
            # A drive that ignores case answers to both spellings.
            if os.path.isfile(each) and not any(os.path.samefile(each, other) for other in present):
                present.append(each)
        return _listed(path, os.stat(path), tuple(present))
    except OSError as error:
        return _unreadable(path, error)


def _sidecar_names(name: str) -> list[str]:
    """As digiKam, darktable and Immich name them, and then as Adobe's programs do."""
    return [
        stem + suffix for stem in dict.fromkeys((name, os.path.splitext(name)[0])) for suffix in _SUFFIXES
    ]


def _listed(path: str, status: os.stat_result, sidecars: tuple[str, ...]) -> Listed:
    stamps = []
    for sidecar in sidecars:
        with suppress(OSError):
            its = os.stat(sidecar)
            stamps.append(f"{its.st_size}@{its.st_mtime_ns}")
    return Listed(path, Stamp(status.st_size, status.st_mtime_ns, " ".join(stamps)), sidecars)


def _unreadable(path: str, error: OSError) -> Unreadable:
    return Unreadable(path, PhotoError(f"{path}: cannot be read ({(error.strerror or str(error)).lower()})"))
