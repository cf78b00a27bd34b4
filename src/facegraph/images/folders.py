"""Finding photos in folders, and people in a folder of folders."""

# ruff: noqa: PTH110, PTH112, PTH118

import os
import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator
from os.path import exists, isdir, realpath  # Unlike pathlib, these never raise for want of permission.
from pathlib import Path

from facegraph.base.files import StrPath
from facegraph.base.marks import COPIES_MARKER
from facegraph.errors import PhotoError
from facegraph.images.reading import is_photo

# Told of each file that is passed over, and why.
OnSkip = Callable[[Path, str], None]
Listing = list[os.DirEntry[str]] | OSError

# A file named like this counts even when its content is no photo, so that reading it reports the damage.
_PHOTO_NAME = re.compile(
    r"\.(avif|bmp|gif|hei[cf]|hif|jfif|jp2|jpe?g|jxl|p[gp]m|png|tiff?|webp"
    r"|3fr|arw|cr[23w]|dcr|dng|erf|iiq|kdc|mef|mos|mrw|nef|nrw|orf|pef|raf|rw[2l]|sr[2fw]|x3f)\Z",
    re.IGNORECASE,
)
# What systems, network drives and photo managers keep beside photos: thumbnails, and photos that were deleted.
_SYSTEM_NAMES = frozenset(
    {".ds_store", "thumbs.db", "desktop.ini", "__macosx", "@eadir", "#recycle", "@recycle", "$recycle.bin"}
    | {"system volume information", "lost+found", COPIES_MARKER}
)


def find_photos(paths: StrPath | Iterable[StrPath], *, on_skip: OnSkip = lambda *_: None) -> list[Path]:
    """The files among `paths`, and the photos below the folders among them, in order of name.

    A path that is missing or cannot be listed is kept, so that reading it gives an error in its turn.
    """
    photos: list[Path] = []
    for path in map(Path, [paths] if isinstance(paths, str | os.PathLike) else paths):
        photos += _photos_below(path, _folders_above(path), on_skip) if isdir(path) else [path]
    return photos


def find_people(folder: StrPath, *, on_skip: OnSkip = lambda *_: None) -> dict[str, list[Path]]:
    """The photos of each person, from one sub-folder a person. Names are in Unicode form NFC."""
    root = Path(folder)
    try:
        entries = _visible_entries(os.fspath(root), on_skip)
    except OSError as error:
        raise PhotoError(
            f"{root}: expected a folder with one sub-folder a person ({error.strerror})"
        ) from None
    people: dict[str, list[Path]] = {}
    for entry in map(Path, entries):
        if not isdir(entry):
            on_skip(entry, "not in a person's sub-folder")
        elif photos := _photos_below(entry, _folders_above(root) | {realpath(root)}, on_skip):
            people.setdefault(unicodedata.normalize("NFC", entry.name), []).extend(photos)
        else:
            on_skip(entry, "holds no photos")
    return people


def walk_folders(root: str, *, on_skip: OnSkip = lambda *_: None) -> Iterator[tuple[str, Listing]]:
    """Each folder from `root` down, once, with its visible files in order of name, or why it has no listing.

    It opens no file and asks for no file's status, so it keeps up with a library of any size.
    """
    return _walk(root, _folders_above(Path(root)), on_skip)


def has_photo_suffix(name: str) -> bool:
    return _PHOTO_NAME.search(name) is not None


def _photos_below(root: Path, visited: set[str], on_skip: OnSkip) -> list[Path]:
    photos = []
    for folder, files in _walk(os.fspath(root), visited, on_skip):
        if isinstance(files, OSError):
            photos.append(Path(folder))
            continue
        for file in map(Path, files):
            if has_photo_suffix(file.name) or is_photo(file):
                photos.append(file)
            elif file.suffix.lower() != ".xmp":  # A library has a sidecar for each photo.
                on_skip(file, "not a photo")
    return sorted(photos, key=lambda photo: photo.parts)


def _walk(folder: str, visited: set[str], on_skip: OnSkip) -> Iterator[tuple[str, Listing]]:
    """`visited` starts with the folders above, so that a link that points up brings in nobody else."""
    if (real := realpath(folder)) in visited:
        return
    visited.add(real)
    try:
        entries = _visible_entries(folder, on_skip)
    except OSError as error:
        yield folder, error
        return
    files, below = [], []
    for entry in entries:
        # A listing gives the kind of all but links, which may lead nowhere or in a circle.
        is_link = entry.is_symlink()
        if isdir(entry) if is_link else entry.is_dir():
            below.append(entry.path)
        elif (is_link and not exists(entry)) or entry.is_file():
            files.append(entry)
        else:
            on_skip(Path(entry), "not a regular file")
    yield folder, files
    for path in below:
        if exists(os.path.join(path, COPIES_MARKER)):
            on_skip(Path(path), "copies that facegraph made")
        else:
            yield from _walk(path, visited, on_skip)


def _folders_above(folder: Path) -> set[str]:
    return set(map(os.fspath, Path(realpath(folder)).parents))


def _visible_entries(folder: str, on_skip: OnSkip) -> list[os.DirEntry[str]]:
    with os.scandir(folder) as listing:
        entries = sorted(listing, key=lambda entry: entry.name)
    visible = []
    for entry in entries:
        if entry.name.lower() in _SYSTEM_NAMES or entry.name.startswith("._"):
            continue
        if entry.name.startswith("."):
            on_skip(Path(entry), "hidden")
        else:
            visible.append(entry)
    return visible
