"""The routes under /api. Each takes uploads and options, calls the library, and sends its record."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Annotated, Any, ParamSpec, TypeVar

from fastapi import APIRouter, Depends, Query, Response, UploadFile
from fastapi.responses import JSONResponse
from fastapi.security import HTTPBearer

from facegraph.gallery import Gallery
from facegraph.images import NamedBytes
from facegraph.recognition import verification
from facegraph.server import schemas
from facegraph.server.evidence import explanation_record
from facegraph.server.records import identify_record, people_records, verify_record
from facegraph.server.schemas import failures
from facegraph.store.names import normal_name

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


def api_router(gallery: Gallery, jobs: int) -> APIRouter:
    pool = ThreadPoolExecutor(jobs, thread_name_prefix="facegraph")
    router = APIRouter(
        prefix="/api",
        dependencies=[Depends(HTTPBearer())],  # For the document: `Guard` has checked the token already.
        responses=failures(401, 413, 422, 500, 503),
        generate_unique_id_function=lambda route: route.name,
    )

    async def run(
        work: Callable[Arguments, Result], *args: Arguments.args, **kwargs: Arguments.kwargs
    ) -> Result:
        return await asyncio.wrap_future(pool.submit(work, *args, **kwargs))

    async def pair_options(options: schemas.PairOptions) -> dict[str, Any]:
        return {
            "model": await run(lambda: gallery.model),
            "face": (options.face_a, options.face_b),
            **options.model_dump(exclude={"face_a", "face_b"}),
        }

    async def person_record(name: str) -> dict[str, Any]:
        return people_records({normal_name(name): len(await run(gallery.photos, name))})[0]

    @router.post("/verify", response_model=schemas.Verification, responses=failures(400))
    async def verify(
        a: UploadFile, b: UploadFile, options: Annotated[schemas.PairOptions, Query()]
    ) -> Response:
        """Decide whether two photos show one person."""
        first, second = await _photo(a), await _photo(b)
        result = await run(verification.verify, first, second, **await pair_options(options))
        return JSONResponse(verify_record(first.name, second.name, result))

    @router.post("/explain", response_model=schemas.Explanation, responses=failures(400))
    async def explain(
        a: UploadFile, b: UploadFile, options: Annotated[schemas.PairOptions, Query()]
    ) -> Response:
        """The decision on two photos, a picture of its evidence, and the flow from one face to the other."""
        first, second = await _photo(a), await _photo(b)
        return JSONResponse(await run(explanation_record, first, second, **await pair_options(options)))

    @router.post("/identify", response_model=schemas.Identification, responses=failures(400, 404))
    async def identify(photo: UploadFile, options: Annotated[schemas.IdentifyOptions, Query()]) -> Response:
        """Say who each face in a photo is."""
        probe = await _photo(photo)
        return JSONResponse(identify_record(probe.name, await run(gallery.identify, probe, **dict(options))))

    @router.get("/people", response_model=list[schemas.Person])
    async def people() -> Response:
        """Everyone who is enrolled, in order of name."""
        return JSONResponse(people_records(await run(gallery.people)))

    @router.post("/people", response_model=schemas.Enrolled, responses=failures(400, 404))
    async def enroll(photos: list[UploadFile], options: Annotated[schemas.EnrolOptions, Query()]) -> Response:
        """Enrol photos of one person: all of them, or none if one fails."""
        added = await run(gallery.enroll, photos=[await _photo(photo) for photo in photos], **dict(options))
        return JSONResponse(await person_record(options.name) | {"added": added})

    @router.patch("/people", response_model=schemas.Person, responses=failures(404, 409))
    async def rename(options: Annotated[schemas.Renaming, Query()]) -> Response:
        """Give a person a name that nobody else has."""
        await run(gallery.rename, options.name, options.new_name)
        return JSONResponse(await person_record(options.new_name))

    @router.delete("/people", response_model=schemas.Person, responses=failures(404))
    async def forget(options: Annotated[schemas.Who, Query()]) -> Response:
        """Erase a person, and say how many faces they had."""
        faces = await run(gallery.forget, options.name)
        return JSONResponse(people_records({normal_name(options.name): faces})[0])

    png: dict[int | str, dict[str, Any]] = {200: {"content": {"image/png": {}}}}

    @router.get("/people/portrait", response_class=Response, responses=png | failures(404))
    async def portrait(options: Annotated[schemas.Who, Query()]) -> Response:
        """The first face that was enrolled for a person."""
        return Response(await run(gallery.portrait, options.name), media_type="image/png")

    return router


async def _photo(upload: UploadFile) -> NamedBytes:
    """Bytes, so that nothing a client sends is ever taken for a path."""
    return NamedBytes.of(await upload.read(), upload.filename or "upload")
