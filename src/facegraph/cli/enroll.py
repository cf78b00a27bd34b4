"""`enroll`: add people's photos to a gallery."""

from collections import Counter
from pathlib import Path
from typing import Annotated

import typer

from facegraph.base.wording import counted
from facegraph.cli import options, terminal
from facegraph.cli.models import announce
from facegraph.cli.paths import photos_in
from facegraph.cli.remedies import message
from facegraph.cli.terminal import Status
from facegraph.errors import PhotoError


def enroll(
    gallery_path: options.GalleryPath,
    paths: options.Paths,
    name: Annotated[
        str | None,
        typer.Option(help="Whose photos these are. Without it, each PATH holds one sub-folder a person."),
    ] = None,
    model: options.ModelName = None,
    cropped: options.Cropped = False,
    face: options.FaceNumber = None,
    jobs: options.Jobs = None,
    cluster: options.ClusterAddress = None,
    as_json: options.Json = False,
) -> Status:
    """Add people to a gallery, which is made if it does not exist."""
    from facegraph.base.parallel import Workers
    from facegraph.gallery import Gallery

    items = _by_sub_folder(paths) if name is None else [(name, photo) for photo in photos_in(paths)]
    failures = 0
    people: Counter[str] = Counter()
    with (
        terminal.progress_bars() as progress,
        Gallery(gallery_path, model=model, progress=progress) as gallery,
        Workers(jobs, cluster) as workers,
    ):
        announce(gallery.model)
        for done, outcome in enumerate(
            gallery.enroll_many(items, cropped=cropped, face=face, workers=workers), 1
        ):
            progress("Enrolling", done, len(items))
            if as_json:
                error = message(outcome.error) if outcome.error else None
                terminal.record(
                    {
                        "path": str(outcome.photo),
                        "person": outcome.name,
                        "added": outcome.added,
                        "error": error,
                    }
                )
            if outcome.error:
                terminal.error(outcome.error)
                failures += 1
            elif outcome.added:
                people[outcome.name] += 1
        doubts = gallery.doubts(people)
    for doubt in doubts:
        terminal.note(
            f"warning: {doubt.source}, enrolled as {doubt.person} (id {doubt.face}), {doubt.reason}"
        )
    if doubts:
        terminal.note("To take one out again: facegraph remove GALLERY NAME ID")
    added = people.total()
    (terminal.note if as_json else terminal.line)(
        f"Enrolled {counted(added, 'photo')} of {counted(len(people), 'person', 'people')} "
        f"in {gallery_path}; {len(items) - added - failures} already there, {failures} failed."
    )
    return Status.of_batch(failures)


def _by_sub_folder(folders: list[Path]) -> list[tuple[str, Path]]:
    from facegraph.images.folders import find_people

    items: list[tuple[str, Path]] = []
    for folder in folders:
        people = {} if folder.is_file() else find_people(folder, on_skip=terminal.skipped)
        if not people:
            raise PhotoError(
                f"{folder} has no sub-folders of photos, one a person: say whose it is with --name"
            )
        items += [(name, photo) for name, photos in people.items() for photo in photos]
    return items
