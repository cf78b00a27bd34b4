"""The application: the API, the page, and errors as JSON."""

from collections.abc import Awaitable, Callable, Iterable
from importlib.resources import files
from pathlib import PurePath

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.formparsers import MultiPartParser

from facegraph import __version__
from facegraph.errors import FacegraphError, PhotoError
from facegraph.gallery import Gallery, InvalidNameError, NameTakenError, NoGalleryError, NotEnrolledError
from facegraph.server.api import api_router
from facegraph.server.guard import MAX_REQUEST_BYTES, MAX_REQUESTS, Guard, refusal
from facegraph.server.remedies import message

_DESCRIPTION = f"""Face recognition over one gallery. Photos are multipart uploads; options go in the query.
A request holds at most {MAX_REQUEST_BYTES // 2**20} MiB, and at most {MAX_REQUESTS} are taken at a time."""

# Any other error is the server's own trouble, such as a full disk.
_STATUSES = {
    NoGalleryError: 404,
    NotEnrolledError: 404,
    NameTakenError: 409,
    InvalidNameError: 422,
    PhotoError: 422,
}
# Python would look these up in the Windows registry, where ".js" is often wrong.
_MEDIA_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}


def create_app(gallery: Gallery, *, tokens: Iterable[str], jobs: int) -> FastAPI:
    """An ASGI application over an open gallery, which works on `jobs` requests at once."""
    MultiPartParser.spool_max_size = MAX_REQUEST_BYTES  # Or photos over 1 MiB would pass through the disk.
    app = FastAPI(
        title="facegraph",
        version=__version__,
        description=_DESCRIPTION,
        docs_url=None,  # Both load scripts from the internet.
        redoc_url=None,
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
    )
    app.add_middleware(Guard, tokens=tokens)
    app.include_router(api_router(gallery, jobs))

    @app.get("/healthz", operation_id="health")
    async def health() -> dict[str, str]:
        """Answers while the server runs. Needs no token."""
        return {"status": "ok"}

    for file in (files(__package__) / "page").iterdir():
        if media_type := _MEDIA_TYPES.get(PurePath(file.name).suffix):
            path = "/" if file.name == "index.html" else f"/{file.name}"
            app.add_route(path, _constant(file.read_bytes(), media_type), include_in_schema=False)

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


def _constant(content: bytes, media_type: str) -> Callable[[Request], Awaitable[Response]]:
    async def respond(_: Request) -> Response:
        return Response(content, media_type=media_type)

    return respond
