"""Finding photos in folders, and people in a folder of folders."""

# ruff: noqa: PTH110, PTH112

import os
import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator
from os.path import exists, isdir  # These answer False where pathlib raises for want of permission.
from pathlib import Path

from facegraph.base.files import StrPath
from facegraph.base.marks import COPIES_MARKER
from facegraph.errors import PhotoError
from facegraph.images.reading import is_photo

# Told of each file that is passed over, and why.
OnSkip = Callable[[Path, str], None]

# A file named like this counts even when its content is no photo, so that reading it reports the damage.
_PHOTO_SUFFIX = re.compile(r"\.(avif|bmp|gif|hei[cf]|jfif|jp2|jpe?g|p[gp]m|png|tiff?|webp)", re.IGNORECASE)
_SYSTEM_NAMES = frozenset({".ds_store", "thumbs.db", "desktop.ini", "__macosx", "@eadir", COPIES_MARKER})


def find_photos(paths: StrPath | Iterable[StrPath], *, on_skip: OnSkip = lambda *_: None) -> list[Path]:
    """The files among `paths`, and the photos below the folders among them, in order of name.

    A path that is missing or cannot be listed is kept, so that reading it gives an error in its turn.
    """
    photos: list[Path] = []
    for path in map(Path, [paths] if isinstance(paths, str | os.PathLike) else paths):
        photos += _walk(path, set(path.resolve().parents), on_skip) if isdir(path) else [path]
    return photos


def find_people(folder: StrPath, *, on_skip: OnSkip = lambda *_: None) -> dict[str, list[Path]]:
    """The photos of each person, from one sub-folder a person. Names are in Unicode form NFC."""
    root = Path(folder)
    try:
        entries = _visible_entries(root, on_skip)
    except OSError as error:
        raise PhotoError(
            f"{root}: expected a folder with one sub-folder a person ({error.strerror})"
        ) from None
    people: dict[str, list[Path]] = {}
    for entry in entries:
        if not isdir(entry):
            on_skip(entry, "not in a person's sub-folder")
        elif photos := list(_walk(entry, {root.resolve(), *root.resolve().parents}, on_skip)):
            people.setdefault(unicodedata.normalize("NFC", entry.name), []).extend(photos)
        else:
            on_skip(entry, "holds no photos")
    return people


def _walk(folder: Path, visited: set[Path], on_skip: OnSkip) -> Iterator[Path]:
    """`visited` starts with the folders above, so that a link that points up brings in nobody else."""
    if folder.resolve() in visited:
        return
    visited.add(folder.resolve())
    try:
        entries = _visible_entries(folder, on_skip)
    except OSError:
        yield folder
        return
    for entry in entries:
        if isdir(entry) and exists(entry / COPIES_MARKER):
            on_skip(entry, "copies that facegraph made")
        elif isdir(entry):
            yield from _walk(entry, visited, on_skip)
        elif exists(entry) and not entry.is_file():
            on_skip(entry, "not a regular file")
        elif _PHOTO_SUFFIX.fullmatch(entry.suffix) or is_photo(entry):
            yield entry
        else:
            on_skip(entry, "not a photo")


def _visible_entries(folder: Path, on_skip: OnSkip) -> list[Path]:
    entries = []
    for entry in sorted(folder.iterdir(), key=lambda path: path.name):
        if entry.name.lower() in _SYSTEM_NAMES or entry.name.startswith("._"):
            continue
        if entry.name.startswith("."):
            on_skip(entry, "hidden")
        else:
            entries.append(entry)
    return entries
