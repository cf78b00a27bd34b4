"""Starting the server."""

import os
import secrets
import socket
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from facegraph.base.files import StrPath
from facegraph.base.options import DEFAULT_PORT
from facegraph.base.wording import counted
from facegraph.errors import FacegraphError

if TYPE_CHECKING:
    from facegraph.recognition.model import Model

HOST = "127.0.0.1"
_LONGEST_HEADERS = 2**18  # A query may list 10,000 faces.


def serve(
    gallery_path: StrPath,
    folders: StrPath | Sequence[StrPath] = (),
    *,
    model: "Model | StrPath | None" = None,
    port: int = DEFAULT_PORT,
    token: str | None = None,
    jobs: int | None = None,
) -> None:
    """Serve a gallery on the loopback interface until interrupted. Port 0 takes any free port.

    `folders` are scanned in the background, and are the only ones that a client can have scanned again.
    Prints a link that logs in with a token made for this run. `token`, by default FACEGRAPH_TOKEN, is
    accepted as well, and is never printed.
    """
    try:
        import python_multipart  # noqa: F401  FastAPI would miss it later, with advice of its own.
        import uvicorn

        from facegraph.server.app import create_app
    except ModuleNotFoundError as error:
        raise FacegraphError("The server needs an extra: pip install 'facegraph[server]'") from error
    from facegraph.base.parallel import Workers
    from facegraph.base.threads import single_threaded_libraries
    from facegraph.gallery import Gallery

    folders = [folders] if isinstance(folders, str | os.PathLike) else folders
    chosen_token = (token or os.environ.get("FACEGRAPH_TOKEN", "")).strip()
    link_token = secrets.token_urlsafe(24)
    with Gallery(gallery_path, model=model) as gallery:
        # One that was scanned before may be on a disk that is unplugged for now.
        for folder in folders:
            if not Path(folder).exists() and str(Path(folder).absolute()) not in gallery.folders():
                raise FacegraphError(f"There is no folder {folder} to scan.")
        people, model_name = len(gallery.people()), gallery.model.name
        app = create_app(gallery, tokens=[link_token, chosen_token], jobs=Workers(jobs).jobs, folders=folders)
        with _listen(port) as listener, single_threaded_libraries(), suppress(KeyboardInterrupt):
            print(
                f"Serving {gallery.path} ({counted(people, 'person', 'people')}, model {model_name}). Ctrl+C stops."
            )
            # A browser never sends the part after "#", so the token reaches no log.
            print(f"Open http://{HOST}:{listener.getsockname()[1]}/#token={link_token}")
            print(f"API token: {'as you set it' if chosen_token else link_token}", flush=True)
            # No access log: its lines would hold people's names.
            config = uvicorn.Config(
                app,
                log_level="warning",
                access_log=False,
                ws="none",
                timeout_keep_alive=75,
                http="h11",
                h11_max_incomplete_event_size=_LONGEST_HEADERS,
            )
            uvicorn.Server(config).run([listener])


def _listen(port: int) -> socket.socket:
    try:
        listener = socket.create_server((HOST, port), backlog=1024)
    except (OSError, OverflowError) as error:
        raise FacegraphError(f"Cannot listen on port {port}: {error}.", "other_port") from error
    # Connections inherit this. Without it, each answer's body would wait 40 ms behind its headers.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
