"""The commands that list and change who is in a gallery, and move it between files and models."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from facegraph.base.wording import counted
from facegraph.cli import options, terminal
from facegraph.cli.paths import check_output
from facegraph.cli.remedies import message

if TYPE_CHECKING:
    from facegraph.gallery import Gallery


def people(
    gallery_path: options.GalleryPath,
    name: Annotated[
        str | None, typer.Argument(metavar="NAME", help="List this person's photos instead.")
    ] = None,
    as_json: options.Json = False,
) -> None:
    """List the people in a gallery, or one person's photos."""
    from facegraph.server.records import people_records

    with existing(gallery_path) as gallery:
        if name is None:
            terminal.listing(("person", "faces"), people_records(gallery.people()), as_json=as_json)
        else:
            photos = [
                {"id": photo.id, "path": photo.source, "box": list(photo.box)}
                for photo in gallery.photos(name)
            ]
            terminal.listing(("id", "path", "box"), photos, as_json=as_json)


def forget(gallery_path: options.GalleryPath, name: options.Name, as_json: options.Json = False) -> None:
    """Erase a person from a gallery: name, paths, crops and templates, also of their scanned faces."""
    with existing(gallery_path) as gallery:
        faces = gallery.forget(name)
    terminal.result(
        f"Forgot {name} ({counted(faces, 'face')}).", {"person": name, "faces": faces}, as_json=as_json
    )


def rename(
    gallery_path: options.GalleryPath,
    name: options.Name,
    new_name: Annotated[str, typer.Argument(metavar="NEW", help="A name that nobody else has.")],
    as_json: options.Json = False,
) -> None:
    """Give a person another name."""
    with existing(gallery_path) as gallery:
        gallery.rename(name, new_name)
    terminal.result(f"Renamed {name} to {new_name}.", {"person": new_name, "was": name}, as_json=as_json)


def merge(
    gallery_path: options.GalleryPath,
    name: options.Name,
    into: Annotated[str, typer.Argument(metavar="INTO", help="The name to keep.")],
    as_json: options.Json = False,
) -> None:
    """Join two entries that are one person."""
    with existing(gallery_path) as gallery:
        faces = gallery.merge(name, into)
    fields = {"person": into, "was": name, "faces": faces}
    terminal.result(
        f"Merged {name} into {into}, who gained {counted(faces, 'face')}.", fields, as_json=as_json
    )


def remove(
    gallery_path: options.GalleryPath,
    name: options.Name,
    photo: Annotated[
        str, typer.Argument(metavar="PHOTO", help="Its path, or its id from: people GALLERY NAME")
    ],
    as_json: options.Json = False,
) -> None:
    """Erase one of a person's photos from a gallery. The photo's own file stays."""
    is_id = photo.isdecimal() and not Path(photo).is_file()
    with existing(gallery_path) as gallery:
        faces = gallery.remove_photo(name, int(photo) if is_id else photo)
    terminal.result(
        f"Removed {counted(faces, 'face')} of {name}.", {"person": name, "faces": faces}, as_json=as_json
    )


def export(
    gallery_path: options.GalleryPath,
    archive: Annotated[Path, typer.Argument(metavar="OUT.zip", help="The file to write.")],
    overwrite: options.Overwrite = False,
    as_json: options.Json = False,
) -> None:
    """Write a gallery's names, face crops and library to a ZIP file."""
    with existing(gallery_path) as gallery:
        check_output(archive, [gallery_path], gallery.is_own_export, overwrite=overwrite)
        faces = gallery.export(archive, overwrite=overwrite)
    terminal.result(f"Exported {counted(faces, 'face')} to {archive}.", {"faces": faces}, as_json=as_json)


def import_(
    gallery_path: options.GalleryPath,
    archive: Annotated[Path, typer.Argument(metavar="EXPORT.zip", help="A file that export wrote.")],
    model: options.ModelName = None,
    jobs: options.Jobs = None,
    as_json: options.Json = False,
) -> None:
    """Add an export's people to a gallery, which is made if it does not exist."""
    from facegraph.base.parallel import Workers
    from facegraph.gallery import Gallery

    with (
        terminal.progress_bars() as progress,
        Gallery(gallery_path, model=model, progress=progress) as gallery,
    ):
        faces = gallery.import_from(archive, workers=Workers(jobs), progress=progress)
    terminal.result(
        f"Imported {counted(faces, 'new face')} into {gallery_path}.", {"faces": faces}, as_json=as_json
    )


def reindex(
    gallery_path: options.GalleryPath,
    model: Annotated[str, typer.Option(metavar="NAME|PATH", help="The model to move to.")],
    jobs: options.Jobs = None,
    as_json: options.Json = False,
) -> None:
    """Move a gallery to another model, from its stored crops, all at once."""
    from facegraph.base.parallel import Workers

    with existing(gallery_path) as gallery, terminal.progress_bars() as progress:
        faces = gallery.reindex(model, workers=Workers(jobs), progress=progress)
    fields = {"model": model, "faces": faces}
    terminal.result(f"{gallery_path} now uses {model} ({counted(faces, 'face')}).", fields, as_json=as_json)


@contextmanager
def existing(path: Path) -> Iterator["Gallery"]:
    """A gallery that is there already. If it must describe its faces again, it says how far it has come."""
    from facegraph.gallery import Gallery

    with ExitStack() as stack:
        bars = cache(lambda: stack.enter_context(terminal.progress_bars()))
        gallery = stack.enter_context(Gallery(path, create=False, progress=lambda *state: bars()(*state)))
        yield gallery
    note_if_behind(gallery)


def note_if_behind(gallery: "Gallery") -> None:
    if gallery.behind:
        terminal.note(
            f"warning: the scanned faces could not be judged by the latest names. {message(gallery.behind)}"
        )
