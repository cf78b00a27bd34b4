"""`group`: sort unlabelled photos by person."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from facegraph.base.options import DEFAULT_FMR
from facegraph.base.wording import counted
from facegraph.cli import options, terminal
from facegraph.cli.copies import Copies
from facegraph.cli.models import announced_model
from facegraph.cli.paths import check_empty_folder, photos_in
from facegraph.cli.remedies import message
from facegraph.cli.terminal import Status
from facegraph.errors import FacegraphError

if TYPE_CHECKING:
    from facegraph.recognition.grouping import GroupedFace

# Each face with the name of its group; None if it has none.
Placed = list[tuple[str | None, "GroupedFace"]]


def group(
    paths: options.Paths,
    output: Annotated[
        Path | None,
        typer.Option(
            "--output", "-o", metavar="DIR", help="Copy the photos into one new sub-folder a person."
        ),
    ] = None,
    min_size: Annotated[
        int,
        typer.Option(min=1, metavar="N", help="The fewest faces of a group: 3 leaves out most passers-by."),
    ] = 1,
    model: options.ModelName = None,
    cropped: options.Cropped = False,
    fmr: options.Rate = DEFAULT_FMR,
    jobs: options.Jobs = None,
    cluster: options.ClusterAddress = None,
    as_json: options.Json = False,
) -> Status:
    """Sort unlabelled photos by person. Originals are never moved or changed."""
    from facegraph.base.parallel import Workers
    from facegraph.recognition import grouping

    if output:
        check_empty_folder(output)
    copies = Copies(output, "group", paths) if output else None
    photos, loaded = photos_in(paths), announced_model(model)
    with Workers(jobs, cluster) as workers, terminal.progress_bars() as progress:
        found = grouping.group(
            photos,
            model=loaded,
            cropped=cropped,
            fmr=fmr,
            min_size=min_size,
            workers=workers,
            progress=progress,
        )

    digits = len(str(len(found.groups)))
    placed: Placed = [
        (f"person-{number:0{digits}}", face) for number, faces in enumerate(found.groups, 1) for face in faces
    ]
    placed += [(None, face) for face in (*found.ungrouped, *found.unjudged)]
    by_photo: list[Placed] = [[] for _ in photos]
    for name, face in sorted(placed, key=lambda each: -each[1].box.width * each[1].box.height):
        by_photo[face.photo].append((name, face))
    if as_json:
        for position, photo in enumerate(photos):
            terminal.record(_record(photo, by_photo[position], found.errors.get(position)))
    else:
        rows = [
            (name or f"not placed: {_why_not(face)}", photos[face.photo], terminal.place(face.box))
            for name, face in placed
        ]
        terminal.table(("group", "photo", "face"), rows)
    for error in found.errors.values():
        terminal.error(error)
    if copies:
        with terminal.progress_bars() as progress:
            for done, (photo, faces) in enumerate(zip(photos, by_photo, strict=True), 1):
                _copy(photo, faces, copies)
                progress("Copying", done, len(photos))
    too_few = f"{counted(len(found.ungrouped), 'face')} in smaller groups, " if min_size > 1 else ""
    terminal.note(
        f"{counted(len(found.groups), 'group')} from {counted(len(photos), 'photo')}; {too_few}"
        f"{counted(len(found.unjudged), 'face')} too poor to place, {len(found.errors)} failed."
    )
    if output and found.groups:
        terminal.note(f"Rename the folders in {output}, then run: facegraph enroll GALLERY {output}")
    return Status.of_batch(len(found.errors) + (copies.failures if copies else 0))


def _why_not(face: "GroupedFace") -> str:
    return face.reason or "its group is too small"


def _record(photo: Path, placed: Placed, error: FacegraphError | None) -> dict[str, Any]:
    faces = [
        {"box": list(map(int, face.box)), "group": name, "reason": None if name else _why_not(face)}
        for name, face in placed
    ]
    return {"path": str(photo), "error": message(error) if error else None, "faces": faces}


def _copy(photo: Path, placed: Placed, copies: Copies) -> None:
    """A group photo gives each folder one face: `enroll` could not tell which of its people was meant."""
    from facegraph.cli.pictures import cut_outs

    # Faces too poor to place lie loose beside the folders, where `enroll` passes them over.
    folders = [name or ("" if face.reason else None) for name, face in placed]
    if all(folder is None for folder in folders):
        return
    if len(placed) == 1:
        copies.copy(photo, folders[0] or "")
        return
    with copies.reporting_failure():
        for folder, picture in zip(folders, cut_outs(photo, [face.box for _, face in placed]), strict=True):
            if folder is not None:
                copies.draw(picture, photo, folder)
