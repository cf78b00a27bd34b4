"""The commands that sort scanned faces by person: `groups`, `name`, `reject`, `hide` and `find`."""

import gc
import json
import os
import shlex
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from facegraph.base.tables import table_with, write_table
from facegraph.base.wording import counted
from facegraph.cli import options, terminal
from facegraph.cli.paths import check_output
from facegraph.cli.people import existing
from facegraph.cli.terminal import Status
from facegraph.server.library_records import find_record, group_record

if TYPE_CHECKING:
    from facegraph.gallery import Group, LibraryPhoto

Ids = Annotated[list[str], typer.Argument(metavar="ID...", help="Faces, such as 123, or groups, such as g7.")]
Limit = Annotated[int | None, typer.Option("--limit", min=1, metavar="N", help="List only the first N.")]
CopyFolder = Annotated[
    Path | None, typer.Option("--output", "-o", metavar="DIR", help="Copy the photos into this folder.")
]

_GROUPS_SHOWN, _EXAMPLES = 30, 3
_FIND_COLUMNS = ("path", "taken", "person", "state", "face", "x", "y", "width", "height", "missing")


def groups(
    gallery_path: options.GalleryPath,
    only: Annotated[
        str | None, typer.Argument(metavar="[GROUP]", help="List this group's faces, such as g7.")
    ] = None,
    min_size: Annotated[int, typer.Option(min=1, metavar="N", help="Leave out groups of fewer faces.")] = 1,
    limit: Limit = None,
    regroup: Annotated[
        bool, typer.Option("--regroup", help="First sort all faces afresh, under new ids.")
    ] = False,
    as_json: options.Json = False,
) -> None:
    """List the unnamed faces by person, largest group first."""
    from facegraph.gallery import Group

    with existing(gallery_path) as gallery:
        if regroup:
            gallery.regroup()
        if only:
            faces = gallery.group(only, limit=limit)
            if as_json:
                terminal.record(group_record(Group(only, faces.total, tuple(faces))))
            else:
                terminal.table(
                    ("face", "photo", "where"), ((f.id, _shown(f.path), terminal.place(f.box)) for f in faces)
                )
        elif as_json:
            with _without_collecting():
                members = islice(gallery.group_members().items(), limit)
                large = (item for item in members if len(item[1]) >= min_size)
                _print_records({"group": group, "size": len(faces), "faces": faces} for group, faces in large)
        else:
            listed = gallery.groups(min_size=min_size, faces_each=_EXAMPLES, limit=limit or _GROUPS_SHOWN)
            _print_groups(listed, listed.total, gallery_path)


def name(
    gallery_path: options.GalleryPath,
    person: Annotated[str, typer.Argument(metavar="NAME", help="A new person, or one in the gallery.")],
    ids: Ids,
    as_json: options.Json = False,
) -> None:
    """Say who some faces or groups are. This also confirms a suggestion, and corrects a name."""
    with existing(gallery_path) as gallery:
        faces = gallery.name(person, ids)
        now = gallery.person(person)
    fields = {"person": now.name, "faces": faces, "recognised": now.recognised, "suggested": now.suggested}
    text = f"Named {counted(faces, 'face')} {now.name}; {now.recognised} more recognised, {now.suggested} suggested."
    terminal.result(text, fields, as_json=as_json)


def reject(
    gallery_path: options.GalleryPath, person: options.Name, ids: Ids, as_json: options.Json = False
) -> None:
    """Say that some faces or groups are not this person."""
    with existing(gallery_path) as gallery:
        faces = gallery.reject(person, ids)
    terminal.result(
        f"Rejected {counted(faces, 'face')} as {person}.", {"person": person, "faces": faces}, as_json=as_json
    )


def hide(
    gallery_path: options.GalleryPath,
    ids: Ids,
    undo: Annotated[bool, typer.Option("--undo", help="Show these faces again.")] = False,
    as_json: options.Json = False,
) -> None:
    """Keep faces out of groups and searches: they are of no interest, or are not faces."""
    with existing(gallery_path) as gallery:
        faces = gallery.unhide(ids) if undo else gallery.hide(ids)
    terminal.result(
        f"{'Brought back' if undo else 'Hid'} {counted(faces, 'face')}.", {"faces": faces}, as_json=as_json
    )


def find(
    gallery_path: options.GalleryPath,
    people: Annotated[list[str], typer.Argument(metavar="NAME...", help="The people to look for.")],
    any_of: Annotated[bool, typer.Option("--any", help="Photos with any of them, rather than all.")] = False,
    suggested: Annotated[
        bool, typer.Option("--suggested", help="Also count faces that are likely, not sure.")
    ] = False,
    limit: Limit = None,
    csv: Annotated[
        Path | None, typer.Option("--csv", metavar="FILE", help="Write a table, one row a face.")
    ] = None,
    output: CopyFolder = None,
    overwrite: options.Overwrite = False,
    as_json: options.Json = False,
) -> Status:
    """List the scanned photos that show all of these people, by date taken."""
    from facegraph.cli.copies import Copies

    if csv:
        check_output(csv, [gallery_path], table_with(_FIND_COLUMNS), overwrite=overwrite)
    with existing(gallery_path) as gallery:
        photos = gallery.find(people, any_of=any_of, suggested=suggested, limit=limit)
        copies = Copies(output, "find", map(Path, gallery.folders())) if output else None
    if as_json:
        _print_records(map(find_record, photos))
    elif photos:
        terminal.table(("taken", "photo", "who"), map(_row, photos))
    terminal.note(f"{counted(photos.total, 'photo')} found.")
    if csv:
        rows = (
            (photo.path, photo.taken, face.person, face.state, face.id, *face.box, photo.missing)
            for photo in photos
            for face in photo.faces
        )
        write_table(csv, _FIND_COLUMNS, rows)
    if copies:
        for photo in photos:
            copies.copy(Path(photo.path))
    return Status.of_batch(copies.failures if copies else 0)


def _print_records(records: Iterable[Mapping[str, Any]]) -> None:
    """In one write, since all are at hand."""
    encode = json.JSONEncoder(check_circular=False).encode
    print("".join([f"{encode(record)}\n" for record in records]), end="", flush=True)


@contextmanager
def _without_collecting() -> Iterator[None]:
    """A long list is many objects and no garbage, which the collector would sift over and over."""
    gc.disable()
    try:
        yield
    finally:
        gc.enable()


def _print_groups(listed: Sequence["Group"], total: int, gallery_path: Path) -> None:
    if not listed:
        terminal.note("There are no unnamed groups.")
        return
    rows = ((group.id, group.size, ", ".join(_shown(face.path) for face in group.faces)) for group in listed)
    terminal.table(("group", "faces", "in photos such as"), rows)
    if total > len(listed):
        terminal.note(f"These are the largest {len(listed)} of {total:,} groups; --limit N lists more.")
    terminal.note(f"To name one: facegraph name {shlex.quote(str(gallery_path))} NAME {listed[0].id}")


def _shown(path: str | None) -> str:
    """From the current folder, if it lies below that."""
    return (path or "").removeprefix(os.getcwd().rstrip(os.sep) + os.sep)  # noqa: PTH109


def _row(photo: "LibraryPhoto") -> tuple[str, str, str]:
    who = ", ".join(f"{face.person} ({face.state}, face {face.id})" for face in photo.faces)
    return (photo.taken or "").replace("T", " "), _shown(photo.path) + " (missing)" * photo.missing, who
