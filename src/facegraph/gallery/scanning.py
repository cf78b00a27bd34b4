"""A scan: list the files, know again those that only moved, read the rest, and note which are gone."""

import hashlib
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path
from sqlite3 import Connection

from facegraph.base.options import Progress
from facegraph.base.parallel import Workers
from facegraph.errors import FacegraphError, PhotoError
from facegraph.gallery import grouping, judging, recording
from facegraph.gallery.batches import batches, counting
from facegraph.gallery.binding import ModelBinding
from facegraph.gallery.inspection import Inspection, Job, inspect
from facegraph.gallery.listing import Listed, Unreadable, list_photos
from facegraph.gallery.results import Scanned
from facegraph.gallery.xmp import rdf
from facegraph.images import NamedBytes
from facegraph.images.folders import OnSkip
from facegraph.recognition.model import Model
from facegraph.store import photos, queries
from facegraph.store.database import Database

# A long scan groups its faces as it goes: once it has this many, and then whenever it has half as many again.
FIRST_GROUPING = 1000


@dataclass
class Scan:
    """One run over `roots`, each of which says whether its photos are crops. `again` reads every file afresh."""

    database: Database
    binding: ModelBinding
    roots: Mapping[str, bool]
    workers: Workers
    progress: Progress
    on_skip: OnSkip
    prune: bool = False
    again: bool = False
    _cropped: set[str] = field(default_factory=set)
    _unreadable: list[str] = field(default_factory=list)
    # A file that is to be read, and the photo that it is expected to hold.
    _expected: dict[str, int] = field(default_factory=dict)

    def run(self) -> Iterator[Scanned]:
        unseen = self._stamps()
        work: list[Listed] = []
        yield from self._list(unseen, work)
        yield from self._relink(work)
        if work:
            yield from self._read(work)
        if self.database.exists():
            # What lies in a folder that cannot be read is out of reach, but not gone.
            spared = tuple(self._unreadable) if self.prune else ()
            gone = (path for path in map(os.fsdecode, unseen) if not (path + os.sep).startswith(spared))
            yield from self._note_missing(gone)
            self._tidy()
            self._settle()

    def _stamps(self) -> dict[bytes, tuple[int, int, str, int, int]]:
        stamps: dict[bytes, tuple[int, int, str, int, int]] = {}
        if self.database.exists():
            with self.database.reading() as connection:
                for root in self.roots:
                    stamps |= photos.stamps_under(connection, root)
        return stamps

    def _list(
        self, unseen: dict[bytes, tuple[int, int, str, int, int]], work: list[Listed]
    ) -> Iterator[Scanned]:
        """Report the files that are as they were. They leave `unseen`, and so do the rest, which join `work`."""
        seen: set[str] = set()
        known_roots = self._known_roots()
        for root, cropped in self.roots.items():
            if not os.path.lexists(root) and root not in known_roots:
                yield Scanned(root, None, 0, PhotoError(f"{root}: there is no such file or folder"))
            for file in list_photos(root, unseen, self.database.path, self.on_skip):
                if file.path in seen:
                    continue
                seen.add(file.path)
                if isinstance(file, Unreadable):
                    self._unreadable.append(file.path + os.sep)
                    yield Scanned(file.path, None, 0, file.error)
                    continue
                before = unseen.pop(os.fsencode(file.path), None)
                if before and before[:3] == file.stamp and not before[3] and not self.again:
                    yield Scanned(file.path, "unchanged", before[4])
                else:
                    work.append(file)
                    if cropped:
                        self._cropped.add(file.path)

    def _known_roots(self) -> set[str]:
        """Those that were scanned before, and so may be on a disk that is unplugged."""
        if not self.database.exists():
            return set()
        with self.database.reading() as connection:
            absent = (root for root in self.roots if not os.path.lexists(root))
            return {root for root in absent if photos.stamps_under(connection, root)} | {
                *photos.folders(connection)
            }

    def _relink(self, work: list[Listed]) -> Iterator[Scanned]:
        """Take out of `work` the files whose content and names the gallery has, under any path."""
        if not work or self.again or not self.database.exists():
            return
        remaining, files = [], counting(work, self.progress, "Comparing files", len(work))
        for batch in batches((file, self._twin(file)) for file in files):
            linked = []
            for file, twin in batch:
                if twin and twin.stamp.sidecars == file.stamp.sidecars:
                    linked.append(twin._replace(path=file.path, stamp=file.stamp, missing=False))
                else:
                    remaining.append(file)
                    if twin:
                        self._expected[file.path] = twin.photo
            if linked:
                with self.database.writing() as connection:
                    held = (each for each in linked if photos.exists(connection, each.photo))
                    outcomes = [recording.link(connection, each) for each in held]
                yield from outcomes
        work[:] = remaining

    def _twin(self, file: Listed) -> photos.File | None:
        """A known file with the same content. Only a file whose size is known is read to find out."""
        with self.database.reading() as connection:
            before = photos.file_at(connection, file.path)
            if before and before.stamp[:2] == file.stamp[:2]:
                return before
            if before:
                self._expected[file.path] = before.photo
            if not photos.has_size(connection, file.stamp.size):
                return None
        try:
            with Path(file.path).open("rb") as content:
                digest = hashlib.file_digest(content, "sha256").digest()
        except OSError:
            return None
        if before and before.digest == digest:
            return before
        with self.database.reading() as connection:
            return photos.file_with(connection, file.stamp.size, digest)

    def _read(self, work: Sequence[Listed]) -> Iterator[Scanned]:
        model = self.binding.current()
        done = faces = 0
        next_grouping = FIRST_GROUPING
        with closing(self.workers.map(inspect, model, map(self._job, work))) as inspections:
            for batch in batches(
                counting(zip(work, inspections, strict=True), self.progress, "Scanning", len(work))
            ):
                outcomes = self._commit(model, batch)
                yield from outcomes
                done += len(batch)
                faces += sum(outcome.faces for outcome in outcomes)
                if faces >= next_grouping and done < len(work):
                    self._settle(to_come=faces * (len(work) - done) // done)
                    next_grouping = faces + max(FIRST_GROUPING, faces // 2)

    def _job(self, file: Listed) -> Job:
        known = None
        if photo := self._expected.get(file.path):
            with self.database.reading() as connection:
                known = recording.known_of(connection, photo) if photos.exists(connection, photo) else None
        return Path(file.path), list(map(_sidecar, file.sidecars)), known, file.path in self._cropped

    def _commit(
        self, model: Model, batch: Sequence[tuple[Listed, Inspection | FacegraphError | None]]
    ) -> list[Scanned]:
        outcomes = {}
        if read := [(file, seen) for file, seen in batch if isinstance(seen, Inspection)]:
            with self.binding.writing(model) as connection:
                self._keep_roots(connection)
                for file, seen in read:
                    outcomes[file] = recording.record(connection, model, file.path, file.stamp, seen)
        for file, failure in batch:
            if failure is None:
                self.on_skip(Path(file.path), "drawn by facegraph")
            elif isinstance(failure, FacegraphError):
                outcomes[file] = Scanned(file.path, None, 0, failure)
        return [outcomes[file] for file, _ in batch if file in outcomes]

    def _keep_roots(self, connection: Connection) -> None:
        for root, cropped in self._new_roots(connection).items():
            photos.add_folder(connection, root, cropped=cropped)

    def _new_roots(self, connection: Connection) -> dict[str, bool]:
        kept = photos.folders(connection)
        return {
            root: crops
            for root, crops in self.roots.items()
            if kept.get(root) != crops and Path(root).is_dir()
        }

    def _note_missing(self, paths: Iterable[str]) -> Iterator[Scanned]:
        for batch in batches(paths):
            with self.database.reading() as connection:
                files = [file for path in batch if (file := photos.file_at(connection, path))]
                outcomes = [
                    Scanned(file.path, "missing", photos.faces_in(connection, file.photo)) for file in files
                ]
            if changing := [file for file in files if self.prune or not file.missing]:
                with self.database.writing() as connection:
                    for file in (each for each in changing if each == photos.file_at(connection, each.path)):
                        if self.prune:
                            photos.drop_file(connection, file.path)
                        else:
                            photos.put_file(connection, file._replace(missing=True))
                        photos.refresh(connection, file.photo)
            yield from outcomes

    def _tidy(self) -> None:
        with self.database.reading() as connection:
            if not (
                self.prune
                or self._new_roots(connection)
                or recording.replaced_photos(connection, prune=False)
            ):
                return
        with self.database.writing() as connection:
            recording.retire_replaced_photos(connection, prune=self.prune)
            self._keep_roots(connection)
            if self.prune:
                queries.note_erasure(connection)
                for root in (root for root in self.roots if not os.path.lexists(root)):
                    photos.drop_folder(connection, root)

    def _settle(self, to_come: int = 0) -> None:
        grouping.group_new_faces(self.database, self.binding, self.progress, to_come)
        judging.settle(self.database, self.binding, new_faces=True)


def _sidecar(path: str) -> NamedBytes | PhotoError:
    try:
        return NamedBytes.of(rdf.read_file(path), path)
    except PhotoError as error:
        return error
