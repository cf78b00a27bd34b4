"""The photo library as its users see it: the half of `Gallery` that deals with scanned photos."""

import os
import threading
from collections.abc import Callable, Collection, Generator, Iterable, Iterator
from contextlib import contextmanager
from sqlite3 import Connection
from typing import TYPE_CHECKING, Any, TypeVar

from facegraph.base.files import StrPath
from facegraph.base.options import Progress
from facegraph.base.parallel import Workers
from facegraph.base.wording import counted
from facegraph.errors import FacegraphError, GalleryError
from facegraph.gallery import history, judging, naming
from facegraph.gallery.binding import ModelBinding
from facegraph.gallery.browsing import View
from facegraph.gallery.history import Change, History, Undo
from facegraph.gallery.naming import Id
from facegraph.gallery.results import (
    Group,
    LibraryFace,
    LibraryPhoto,
    Page,
    Person,
    Scanned,
    Sidecar,
    State,
    Summary,
)
from facegraph.store import names, photos, queries, sightings
from facegraph.store.database import Database
from facegraph.store.errors import NotEnrolledError, NotFoundError
from facegraph.store.sightings import Standing

if TYPE_CHECKING:
    from facegraph.images.folders import OnSkip

Result = TypeVar("Result")


def _quietly(*_: object) -> None:
    pass


class Library:
    """Lists come as a `Page`: `limit` items from `offset` on, or all. An id is 123 for a face, "g7" for a group.

    Attributes
    ----------
    behind
        Why the last answer did not yet reflect the latest names, such as a missing model; otherwise None.
    """

    def __init__(self, database: Database, binding: ModelBinding) -> None:
        self._database = database
        self._binding = binding
        self.behind: FacegraphError | None = None
        self._history = History()
        self._changes = threading.RLock()  # Keeps the history in the order of the commits.

    def scan(
        self,
        paths: StrPath | Iterable[StrPath] | None = None,
        *,
        cropped: bool = False,
        prune: bool = False,
        again: bool = False,
        workers: Workers | None = None,
        progress: Progress | None = None,
        on_skip: "OnSkip" = _quietly,
    ) -> Generator[Scanned, None, None]:
        """Index the photos at and below `paths`, or in the folders scanned before. Changes no photo.

        Yields each file's outcome once it is on disk, and does its work only while it is being iterated.
        `prune` erases the photos that are missing, with their names. `again` also reads unchanged files.
        """
        from facegraph.gallery.scanning import Scan

        roots = self._folders()
        if paths is not None:
            given = [paths] if isinstance(paths, str | os.PathLike) else paths
            absolute = (os.path.abspath(path) for path in given)  # noqa: PTH100  Links keep their names.
            roots = {root: cropped or roots.get(root, False) for root in absolute}
        elif not roots:
            raise GalleryError(f"No folder has been scanned into {self._database.path} yet. Name one.")
        scan = Scan(
            self._database,
            self._binding,
            roots,
            workers or Workers(),
            progress or _quietly,
            on_skip,
            prune,
            again,
        )
        yield from scan.run()

    def folders(self) -> list[str]:
        """The folders that have been scanned."""
        return list(self._folders())

    def summary(self) -> Summary:
        return self._read(lambda view, _: view.summary(), Summary())

    def persons(self, *, offset: int = 0, limit: int | None = None) -> Page[Person]:
        """Everyone, in order of name, with their numbers of faces and photos."""
        return self._read(lambda view, _: view.persons(), Page(), offset, limit)

    def person(self, name: str) -> Person:
        return self._read(
            lambda view, rows: view.persons(queries.require_person(rows, name))[0], _nobody(name)
        )

    def faces(
        self,
        name: str | None = None,
        *,
        states: State | Collection[State] = ("confirmed", "recognised"),
        offset: int = 0,
        limit: int | None = None,
    ) -> Page[LibraryFace]:
        """One person's faces, or everybody's, in these states: the confirmed first, then by falling score."""

        def read(view: View, connection: Connection) -> Page[LibraryFace]:
            person = None if name is None else queries.require_person(connection, name)
            return view.faces(person, [states] if isinstance(states, str) else states)

        return self._read(read, Page() if name is None else _nobody(name), offset, limit)

    def groups(
        self, *, min_size: int = 1, faces_each: int | None = None, offset: int = 0, limit: int | None = None
    ) -> Page[Group]:
        """The faces that are neither confirmed nor recognised, by person, largest group first."""
        return self._read(lambda view, _: view.groups(min_size, faces_each), Page(), offset, limit)

    def group_members(self) -> dict[str, list[dict[str, Any]]]:
        """Every group, in half the time that `groups` takes: its id, and each face's `id`, `path` and `box`."""
        return self._read(lambda view, _: view.group_members(), {})

    def group(self, id: Id, *, offset: int = 0, limit: int | None = None) -> Page[LibraryFace]:
        _, number = naming.parse_id(id)
        return self._read(lambda view, _: view.group(number), _no("group", id), offset, limit)

    def find(
        self,
        names: str | Iterable[str] = (),
        *,
        any_of: bool = False,
        suggested: bool = False,
        newest_first: bool = False,
        offset: int = 0,
        limit: int | None = None,
    ) -> Page[LibraryPhoto]:
        """The photos with all of these people, or `any_of` them, oldest first. With no names, every photo."""
        wanted = [names] if isinstance(names, str) else list(names)

        def read(view: View, connection: Connection) -> Page[LibraryPhoto]:
            people = [queries.require_person(connection, name) for name in wanted]
            return view.find(people, any_of=any_of, suggested=suggested, newest_first=newest_first)

        return self._read(read, _nobody(wanted[0]) if wanted else Page(), offset, limit)

    def photo(self, id: int) -> LibraryPhoto:
        """A scanned photo with all its faces."""
        return self._read(lambda view, _: view.photo(_number(id, "photo")), _no("photo", id))

    def face(self, id: int) -> LibraryFace:
        found: list[LibraryFace] = self._read(lambda view, _: view.describe([_number(id, "face")]), [])
        if not found:
            raise _no("face", id)
        return found[0]

    def crop(self, id: int) -> bytes:
        """A face's 160 x 160 picture: a JPEG if it was scanned, a PNG if it was enrolled."""
        if self._database.exists():
            with self._database.reading() as connection:
                if crop := queries.crop(connection, _number(id, "face")):
                    return crop.portrait
        raise _no("face", id)

    def name(self, name: str, ids: Id | Iterable[Id]) -> int:
        """Confirm faces as this person, who may be new, and judge the rest again. Returns how many changed."""
        with self._changing() as (connection, remember):
            chosen = naming.choose(connection, ids)
            person = queries.find_person(connection, name := names.normal_name(name))
            name = queries.name_of(connection, person) if person else names.new_name(name)
            faces = naming.to_name(connection, chosen, name)
            held = set(queries.origins(connection, person).values()) if chosen.enrolled else set()
            enrolled = [face for face in chosen.enrolled if face not in held]
            changed = len(enrolled) + sum(not each.is_confirmed or each.person != person for each in faces)
            if changed:
                undo = history.snapshot(connection, faces, enrolled, into=person)
                remember(f"naming {counted(changed, 'face')} {name}", undo)
            if faces or enrolled:
                naming.name_faces(connection, name, faces, enrolled)
        return changed

    def reject(self, name: str, ids: Id | Iterable[Id]) -> int:
        """Say that faces are not this person, for good. Returns how many."""
        with self._changing() as (connection, remember):
            person = queries.require_person(connection, name)
            if faces := naming.to_reject(naming.choose(connection, ids), person):
                description = (
                    f"rejecting {counted(len(faces), 'face')} as {queries.name_of(connection, person)}"
                )
                remember(description, history.snapshot(connection, faces))
                naming.reject(connection, faces, person)
        return len(faces)

    def hide(self, ids: Id | Iterable[Id]) -> int:
        """Keep faces out of groups, suggestions and searches. Returns how many."""
        with self._changing() as (connection, remember):
            if faces := naming.to_hide(connection, naming.choose(connection, ids)):
                remember(f"hiding {counted(len(faces), 'face')}", history.snapshot(connection, faces))
                sightings.decide(connection, [each.face for each in faces], Standing.HIDDEN)
        return len(faces)

    def unhide(self, ids: Id | Iterable[Id]) -> int:
        with self._changing() as (connection, remember):
            if faces := naming.to_unhide(naming.choose(connection, ids)):
                remember(f"showing {counted(len(faces), 'face')} again", history.snapshot(connection, faces))
                sightings.decide(connection, [each.face for each in faces], Standing.OPEN)
        return len(faces)

    def rename(self, old: str, new: str) -> None:
        """Give a person a name that nobody else has, or another spelling of their own."""
        with self._changing() as (connection, remember):
            person, new = queries.require_person(connection, old), names.new_name(new)
            if new != (old := queries.name_of(connection, person)):
                naming.rename(connection, person, new)
                remember(f"renaming {old} to {new}", lambda rows: naming.respell(rows, new, old))

    def merge(self, source: str, into: str) -> int:
        """Make the faces of `source` faces of `into`. Returns how many `into` gained."""
        with self._changing() as (connection, remember):
            giver, taker = (queries.require_person(connection, name) for name in (source, into))
            if giver == taker:
                return 0
            scanned = sightings.where(connection, "person = ? AND state > 0", giver)
            enrolled = list(queries.origins(connection, giver).values())
            remember(
                f"merging {queries.name_of(connection, giver)} into {queries.name_of(connection, taker)}",
                history.snapshot(connection, scanned, enrolled, into=taker, source=giver),
            )
            return naming.merge(connection, giver, taker)

    @property
    def last_change(self) -> str | None:
        """What `undo` would take back."""
        if not self._database.exists():
            return None
        with self._database.reading() as connection:
            change = self._history.last(connection)
        return change.description if change else None

    def undo(self) -> str | None:
        """Take back the last change to names that was made through this object, and say what it was."""
        with self._changes:
            if self.last_change is None:
                return None
            with self._database.writing() as connection:
                if change := self._history.last(connection):
                    self._history.pop()
                    change.undo(connection)
        self._settle()
        return change.description if change else None

    def regroup(self, *, progress: Progress | None = None) -> None:
        """Sort all faces into groups afresh, under new ids. Names, rejections and hidden faces stay."""
        from facegraph.gallery.grouping import group_new_faces

        self._binding.current()
        with self._database.writing() as connection:
            connection.execute("UPDATE sightings SET grp = NULL")
        group_new_faces(self._database, self._binding, progress or _quietly)

    def write_xmp(self, *, dry_run: bool = False, progress: Progress | None = None) -> Iterator[Sidecar]:
        """Write the confirmed and recognised names to PHOTO.EXT.xmp, as it is iterated. Changes no photo."""
        from facegraph.gallery.sidecars import write_sidecars

        self._database.require()
        self._settle()
        yield from write_sidecars(self._database, dry_run=dry_run, progress=progress or _quietly)

    def _folders(self) -> dict[str, bool]:
        if not self._database.exists():
            return {}
        with self._database.reading() as connection:
            return photos.folders(connection)

    def _settle(self, *, new_faces: bool = False) -> None:
        """Without its model, or read-only, a gallery still answers, by the last judgement that it has."""
        try:
            judging.settle(self._database, self._binding, new_faces=new_faces)
            self.behind = None
        except FacegraphError as error:
            self.behind = error

    def _read(
        self,
        read: Callable[[View, Connection], Result],
        if_empty: Result | GalleryError,
        offset: int = 0,
        limit: int | None = None,
    ) -> Result:
        if not self._database.exists():
            if isinstance(if_empty, GalleryError):
                raise if_empty
            return if_empty
        self._settle()
        with self._database.reading() as connection:
            return read(View(connection, offset, limit), connection)

    @contextmanager
    def _changing(self) -> Iterator[tuple[Connection, Callable[[str, Undo], None]]]:
        """One commit, and a way to say how it is undone. The other faces are then judged again."""
        changes: list[Change] = []
        self._database.require()
        self._settle()
        with self._changes:
            with self._database.writing() as connection:
                epoch = history.epoch(connection)
                yield connection, lambda description, undo: changes.append(Change(description, undo, epoch))
            for change in changes:
                self._history.add(change)
        self._settle()


def _number(given: object, kind: str) -> int:
    is_group, number = naming.parse_id(str(given))
    if is_group:
        raise _no(kind, given)
    return number


def _no(kind: str, given: object) -> NotFoundError:
    return NotFoundError(f"There is no {kind} {given}.")


def _nobody(name: str) -> NotEnrolledError:
    return NotEnrolledError(f"Nobody called {name!r} is in the gallery.")
