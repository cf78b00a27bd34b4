"""`serve`: a gallery behind an HTTP API and a page."""

from typing import Annotated

import typer

from facegraph.base.options import DEFAULT_PORT
from facegraph.cli import options


def serve(
    gallery_path: options.GalleryPath,
    port: Annotated[
        int, typer.Option(min=0, max=65535, metavar="P", help="The port, on 127.0.0.1.")
    ] = DEFAULT_PORT,
    model: options.ModelName = None,
    jobs: options.Jobs = None,
) -> None:
    """Open a gallery to a browser and to HTTP clients on this machine.

    The token comes from FACEGRAPH_TOKEN, or else is made and printed.
    """
    from facegraph import server

    server.serve(gallery_path, model=model, port=port, jobs=jobs)
