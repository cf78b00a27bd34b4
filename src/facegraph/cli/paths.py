"""The files that a command reads, and the guards that keep it from writing over anything of value."""

import os
from collections.abc import Callable, Iterable
from pathlib import Path

from facegraph.base.files import StrPath
from facegraph.base.marks import head, maker
from facegraph.cli import terminal
from facegraph.errors import FacegraphError, PhotoError

# Whether an existing file is an earlier output of the command that is about to replace it.
IsOwn = Callable[[Path], bool]

_SQLITE_MAGIC = b"SQLite format 3\0"


def photos_in(paths: list[Path]) -> list[Path]:
    """The photos to work on. Copies with boxes drawn on them count only if they are named one by one."""
    from facegraph.images.folders import find_photos

    named, photos = set(paths), []
    for photo in find_photos(paths, on_skip=terminal.skipped):
        if photo in named or maker(photo) not in ("identify", "explain"):
            photos.append(photo)
        else:
            terminal.skipped(photo, "drawn by facegraph")
    if not photos:
        raise PhotoError(f"no photos in {', '.join(map(str, paths))}")
    return photos


def made_by(command: str) -> IsOwn:
    """Pictures and pages that bear `marks.mark(command)`."""
    return lambda path: maker(path) == command


def is_model(path: Path) -> bool:
    start = head(path)
    return start.startswith(b"PK") and b'"facegraph-model"' in start


def check_output(
    output: Path,
    inputs: Iterable[StrPath | None],
    own: IsOwn,
    *,
    overwrite: bool = False,
) -> None:
    """Refuse, before any work, a file that cannot be written or that is not the command's to replace.

    Not even `overwrite` replaces a gallery, or an input under any of its names.
    """
    check_writable(output, Path(os.path.realpath(output)).parent)
    if not output.exists():
        return
    if not output.is_file():
        raise FacegraphError(f"{output} is not a plain file: name a file to write")
    if any(path and os.path.exists(path) and output.samefile(path) for path in inputs):  # noqa: PTH110
        raise FacegraphError(f"{output} is an input of this command: name another file to write")
    if head(output).startswith(_SQLITE_MAGIC):
        raise FacegraphError(f"{output} is a database: name another file to write")
    if not (overwrite or output.stat().st_size == 0 or own(output)):
        raise FacegraphError(
            f"{output} is not an earlier output of this command: name another file, or add --overwrite"
        )


def check_writable(output: Path, folder: Path) -> None:
    """Raise, naming `output`, unless files can be made in `folder`, which need not exist yet."""
    nearest = next(each for each in (folder, *folder.parents) if os.path.lexists(each))
    if not nearest.is_dir():
        raise FacegraphError(f"{output} cannot be written: {nearest} is not a folder")
    if not os.access(nearest, os.W_OK | os.X_OK):
        raise FacegraphError(f"{output} cannot be written: no permission to write in {nearest}")


def check_empty_folder(folder: Path) -> None:
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise FacegraphError(f"{folder} already holds something: name a new or empty folder")
