"""`serve`: a gallery behind an HTTP API and a page."""

from pathlib import Path
from typing import Annotated

import typer

from facegraph.base.options import DEFAULT_PORT
from facegraph.cli import options, terminal


def serve(
    gallery_path: options.GalleryPath,
    paths: Annotated[
        list[Path] | None,
        typer.Argument(
            metavar="[PATH...]", readable=False, help="Folders of photos to scan in the background."
        ),
    ] = None,
    port: Annotated[
        int, typer.Option(min=0, max=65535, metavar="P", help="The port, on 127.0.0.1.")
    ] = DEFAULT_PORT,
    model: options.ModelName = None,
    jobs: options.Jobs = None,
) -> None:
    """Open a gallery to a browser and to HTTP clients on this machine.

    The token comes from FACEGRAPH_TOKEN, or else is made and printed.
    """
    from facegraph import Gallery, server

    with (
        terminal.progress_bars() as progress,
        Gallery(gallery_path, model=model, progress=progress) as gallery,
    ):
        _ = gallery.model  # An earlier version's gallery describes its faces again, which may take minutes.
    server.serve(gallery_path, paths or (), model=model, port=port, jobs=jobs)
