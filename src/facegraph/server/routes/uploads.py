"""Questions about uploaded photos, of which nothing is kept."""

from typing import Annotated, Any

from fastapi import APIRouter, Query, Response, UploadFile

from facegraph.base.wording import odds
from facegraph.gallery import Gallery
from facegraph.images import NamedBytes
from facegraph.recognition import verification
from facegraph.recognition.described import DescribedFace
from facegraph.server import schemas
from facegraph.server.evidence import explanation_record
from facegraph.server.pictures import preview_record
from facegraph.server.records import Record, faces_record, identify_record, verify_record
from facegraph.server.responses import answer
from facegraph.server.routes.work import Pool, photo_of
from facegraph.server.schemas import failures


def add_routes(router: APIRouter, gallery: Gallery, pool: Pool) -> None:
    def pair(
        a: NamedBytes, b: NamedBytes, options: schemas.PairOptions
    ) -> tuple[DescribedFace, DescribedFace, dict[str, Any]]:
        model = gallery.model
        return (
            model.analyse_one(a, options.cropped or options.cropped_a, options.face_a),
            model.analyse_one(b, options.cropped or options.cropped_b, options.face_b),
            {"model": model, "method": options.method, "fmr": options.fmr},
        )

    @router.post("/verify", response_model=schemas.Verification, responses=failures(400))
    async def verify(
        a: UploadFile, b: UploadFile, options: Annotated[schemas.PairOptions, Query()]
    ) -> Response:
        """Decide whether two photos show one person."""

        def work(a: NamedBytes, b: NamedBytes) -> Record:
            first, second, settings = pair(a, b, options)
            return verify_record(a.name, b.name, verification.verify(first, second, **settings))

        return answer(await pool.run(work, await photo_of(a), await photo_of(b)))

    @router.post("/explain", response_model=schemas.Explanation, responses=failures(400))
    async def explain(
        a: UploadFile, b: UploadFile, options: Annotated[schemas.ExplainOptions, Query()]
    ) -> Response:
        """The decision on two photos, a picture of its evidence, and the flow from one face to the other."""

        def work(a: NamedBytes, b: NamedBytes) -> Record:
            first, second, settings = pair(a, b, options)
            return explanation_record(
                (a.name, b.name), (first, second), sections=options.sections, **settings
            )

        return answer(await pool.run(work, await photo_of(a), await photo_of(b)))

    @router.post("/faces", response_model=schemas.FoundFaces, responses=failures(400))
    async def find_faces(photo: UploadFile, options: Annotated[schemas.FacesOptions, Query()]) -> Response:
        """The faces of a photo, largest first. A photo of nobody has none, and is no error."""

        def work(photo: NamedBytes) -> Record:
            faces = gallery.model.analyse(photo, options.cropped)
            record = faces_record(photo.name, faces, embeddings=options.embeddings)
            return record | {"preview": preview_record(photo, options.preview)} if options.preview else record

        return answer(await pool.run(work, await photo_of(photo)))

    @router.post("/identify", response_model=schemas.Identification, responses=failures(400, 404))
    async def identify(photo: UploadFile, options: Annotated[schemas.IdentifyOptions, Query()]) -> Response:
        """Say who each face in a photo is."""

        def work(photo: NamedBytes) -> Record:
            matches = gallery.identify(photo, **options.model_dump(exclude={"preview"}))
            record = identify_record(photo.name, matches)
            if options.preview:
                record["preview"] = preview_record(photo, options.preview)
                for face in record["faces"]:
                    for candidate in face["candidates"]:
                        candidate["odds"] = odds(candidate["fmr"])
            return record

        return answer(await pool.run(work, await photo_of(photo)))
