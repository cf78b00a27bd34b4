"""A folder that a command fills with copies of photos."""

import filecmp
import hashlib
import itertools
import os
import shutil
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from facegraph.base.files import private_file
from facegraph.base.marks import COPIES_MARKER, head, mark
from facegraph.cli import terminal
from facegraph.cli.paths import check_writable
from facegraph.errors import FacegraphError

if TYPE_CHECKING:
    from PIL import Image

_NAME_BYTES = 255
_MARKER_TEXT = b"facegraph passes over this folder of copies. Delete this file to have it read.\n"


class Copies:
    """Writes into `folder`, where a name that another file has gets a number.

    A second run adds nothing that is there already. A copy that fails is reported and counted in `failures`,
    and the batch goes on. `inputs` are the folders that were searched for the photos.
    """

    def __init__(self, folder: Path, command: str, inputs: Iterable[Path] = ()) -> None:
        check_writable(folder, folder)
        self.folder, self.failures = folder, 0
        self._command = command
        self._taken: set[Path] = set()
        self._last_number: dict[Path, int] = {}
        # A folder that holds anything else is never marked: that would hide the user's own photos.
        self._needs_marker = not any(folder.glob("*")) and any(
            path.resolve() in folder.resolve().parents for path in inputs
        )

    def copy(self, photo: Path, subfolder: str = "") -> None:
        """Copy a photo byte for byte, with its date."""
        with self.reporting_failure():
            name = self._name(photo, subfolder, photo.suffix, lambda old: filecmp.cmp(photo, old, False))
            if name.exists():
                return
            with photo.open("rb") as original, private_file(name) as file:
                shutil.copyfileobj(original, file)
            dates = photo.stat()
            os.utime(name, ns=(dates.st_atime_ns, dates.st_mtime_ns))

    def draw(self, picture: "Image.Image", photo: Path, subfolder: str = "") -> None:
        """Save a picture made from `photo` as a JPEG, in place of the one that an earlier run made from it."""
        with self.reporting_failure():
            source = hashlib.sha256(os.fsencode(photo.resolve())).hexdigest()[:16]
            comment = f"{mark(self._command)} from {source}".encode()
            name = self._name(photo, subfolder, ".jpg", lambda old: comment in head(old))
            with private_file(name) as file:
                picture.save(file, "JPEG", quality=92, comment=comment)

    @contextmanager
    def reporting_failure(self) -> Iterator[None]:
        """Also for the work that leads up to a copy, such as reading the photo again."""
        try:
            yield
        except (FacegraphError, OSError) as error:
            self.failures += 1
            terminal.error(error)

    def _name(self, photo: Path, subfolder: str, suffix: str, is_same: Callable[[Path], bool]) -> Path:
        if self._needs_marker:
            self._needs_marker = False
            with private_file(self.folder / COPIES_MARKER) as marker:
                marker.write(_MARKER_TEXT)
        plain = self.folder / subfolder / _fitted(photo.stem, suffix)
        # Going on from the last number keeps a thousand photos of one name from taking quadratic time.
        for number in itertools.count(self._last_number.get(plain, 0) + 1):
            name = plain if number == 1 else plain.with_name(_fitted(photo.stem, f"-{number}{suffix}"))
            if name not in self._taken and (not os.path.lexists(name) or (name.is_file() and is_same(name))):
                break
        self._last_number[plain] = number
        self._taken.add(name)
        return name


def _fitted(stem: str, ending: str) -> str:
    """A file name with its stem cut, between characters, to the length that drives allow."""
    while stem and len(os.fsencode(stem + ending)) > _NAME_BYTES:
        stem = stem[:-1]
    return stem + ending
