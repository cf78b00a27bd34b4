"""The files that a command reads, and the guards that keep it from writing over them."""

import itertools
from collections.abc import Iterable
from pathlib import Path

from facegraph.base.files import StrPath
from facegraph.cli import terminal
from facegraph.errors import FacegraphError, PhotoError

_SQLITE_MAGIC = b"SQLite format 3\0"


def photos_in(paths: list[Path]) -> list[Path]:
    from facegraph.images.folders import find_photos

    photos = find_photos(paths, on_skip=terminal.skipped)
    if not photos:
        raise PhotoError(f"no photos in {', '.join(map(str, paths))}")
    return photos


def check_output(output: Path, inputs: Iterable[StrPath | None], *, is_picture: bool = False) -> None:
    """Refuse, before any work, to write over an input under any of its names, a gallery or a photo.

    The last two are what an output becomes when its name is forgotten, as in `--csv *.jpg`.
    """
    from facegraph.images import is_photo

    if output.exists() and not output.is_file():
        raise FacegraphError(f"{output} is not a plain file: name a file to write")
    if not output.exists():
        return
    if any(path and Path(path).exists() and output.samefile(path) for path in inputs):
        raise FacegraphError(f"{output} is an input of this command: name another file to write")
    with output.open("rb") as file:
        is_database = file.read(len(_SQLITE_MAGIC)) == _SQLITE_MAGIC
    if is_database or (not is_picture and is_photo(output)):
        raise FacegraphError(
            f"{output} is a {'database' if is_database else 'photo'}: name another file to write"
        )


def check_empty_folder(folder: Path) -> None:
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise FacegraphError(f"{folder} already holds something: name a new or empty folder")


def unused_path(folder: Path, stem: str, suffix: str) -> Path:
    """A name in `folder` that no file has yet: photos from several folders often share one."""
    names = itertools.chain([stem], (f"{stem}-{number}" for number in itertools.count(2)))
    return next(path for name in names if not (path := folder / f"{name}{suffix}").exists())
