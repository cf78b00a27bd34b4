"""The application: the API, the page, and errors as JSON."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable, Iterator, Sequence
from contextlib import asynccontextmanager, suppress
from importlib.resources import files
from importlib.resources.abc import Traversable
from pathlib import PurePath

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.formparsers import MultiPartParser

from facegraph import __version__
from facegraph.base.files import StrPath
from facegraph.errors import FacegraphError, PhotoError
from facegraph.gallery import (
    AmbiguousError,
    EnrolledFaceError,
    Gallery,
    InvalidNameError,
    NameTakenError,
    NoGalleryError,
    NotEnrolledError,
)
from facegraph.server.guard import MAX_REQUEST_BYTES, MAX_REQUESTS, Guard
from facegraph.server.pictures import PhotoGoneError
from facegraph.server.remedies import message
from facegraph.server.responses import refusal
from facegraph.server.routes import api_router
from facegraph.server.scanning import BackgroundScan

_DESCRIPTION = f"""Face recognition over one gallery. Photos are multipart uploads; options go in the query.
A request holds at most {MAX_REQUEST_BYTES // 2**20} MiB, or twice that for a pair of photos.
At most {MAX_REQUESTS} are taken at a time."""
_WATCH_SECONDS = 1

# Any other error is the server's own trouble, such as a full disk.
_STATUSES = {
    NoGalleryError: 404,
    NotEnrolledError: 404,
    NameTakenError: 409,
    AmbiguousError: 409,
    EnrolledFaceError: 409,
    InvalidNameError: 422,
    PhotoGoneError: 404,
    PhotoError: 422,
}
# Python would look these up in the Windows registry, where ".js" is often wrong.
_MEDIA_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}


def create_app(
    gallery: Gallery, *, tokens: Iterable[str], jobs: int, folders: Sequence[StrPath] = ()
) -> FastAPI:
    """An ASGI application over an open gallery, which works on `jobs` photos at once and scans `folders`."""
    MultiPartParser.spool_max_size = 0  # No limit, or photos over 1 MiB would pass through the disk.
    scan = BackgroundScan(gallery, folders, jobs)

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        scan.start()
        watching = asyncio.create_task(_watch(gallery))
        try:
            yield
        finally:
            watching.cancel()
            scan.stop()

    app = FastAPI(
        title="facegraph",
        version=__version__,
        description=_DESCRIPTION,
        lifespan=lifespan,
        docs_url=None,  # Both load scripts from the internet.
        redoc_url=None,
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
    )
    app.add_middleware(Guard, tokens=tokens)
    app.include_router(api_router(gallery, scan, jobs))

    @app.get("/healthz", operation_id="health")
    async def health() -> dict[str, str]:
        """Answers while the server runs. Needs no token."""
        return {"status": "ok"}

    for path, file in _files_under(files(__package__) / "page"):
        if media_type := _MEDIA_TYPES.get(PurePath(path).suffix):
            respond = _constant(file.read_bytes(), media_type)
            app.add_route(path.removesuffix("index.html"), respond, include_in_schema=False)

    @app.exception_handler(FacegraphError)
    async def explain_failure(_: Request, error: FacegraphError) -> Response:
        status = next((status for kind, status in _STATUSES.items() if isinstance(error, kind)), 500)
        return refusal(status, message(error))

    @app.exception_handler(HTTPException)
    async def explain_refusal(request: Request, error: HTTPException) -> Response:
        headers = error.headers
        if error.status_code == 405 and (methods := app.openapi()["paths"].get(request.url.path)):
            # Starlette names only those of the path's first route.
            headers = {"Allow": ", ".join(methods).upper()}
        return refusal(error.status_code, error.detail, headers)

    @app.exception_handler(RequestValidationError)
    async def explain_bad_request(_: Request, error: RequestValidationError) -> Response:
        problems = (f"{'.'.join(map(str, problem['loc']))}: {problem['msg']}" for problem in error.errors())
        return refusal(422, "; ".join(problems))

    return app


async def _watch(gallery: Gallery) -> None:
    """Reading the revision makes the gallery let go of faces that any process has erased, requests or none."""
    while True:
        with suppress(FacegraphError):
            await asyncio.to_thread(lambda: gallery.revision)
        await asyncio.sleep(_WATCH_SECONDS)


def _files_under(folder: Traversable, path: str = "") -> Iterator[tuple[str, Traversable]]:
    for entry in folder.iterdir():
        if entry.is_dir():
            yield from _files_under(entry, f"{path}/{entry.name}")
        else:
            yield f"{path}/{entry.name}", entry


def _constant(content: bytes, media_type: str) -> Callable[[Request], Awaitable[Response]]:
    async def respond(_: Request) -> Response:
        return Response(content, media_type=media_type)

    return respond
