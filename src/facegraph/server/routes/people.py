"""Listing, enrolling, renaming, merging and forgetting people."""

from typing import Annotated

from fastapi import APIRouter, Query, Response, UploadFile

from facegraph.gallery import Gallery, Person
from facegraph.images import NamedBytes
from facegraph.server import schemas
from facegraph.server.pictures import as_png
from facegraph.server.records import Record, people_records
from facegraph.server.responses import answer, listing
from facegraph.server.routes.work import Pool, photo_of
from facegraph.server.schemas import failures, picture


def add_routes(router: APIRouter, gallery: Gallery, pool: Pool) -> None:
    def record_of(name: str) -> Record:
        person = gallery.person(name)
        return people_records({person.name: person.confirmed})[0]

    @router.get("/people", response_model=list[schemas.PersonInDetail | schemas.Person])
    def people(options: Annotated[schemas.PeopleOptions, Query()]) -> Response:
        """Everyone who has a name, in order of name."""
        records = (
            list(map(_in_detail, gallery.persons())) if options.details else people_records(gallery.people())
        )
        return listing(records, len(records))

    @router.post("/people", response_model=schemas.Enrolled, responses=failures(400, 404))
    async def enroll(photos: list[UploadFile], options: Annotated[schemas.EnrolOptions, Query()]) -> Response:
        """Enrol photos of one person: all of them, or none if one fails."""

        def work(photos: list[NamedBytes]) -> Record:
            added = gallery.enroll(photos=photos, **options.model_dump(exclude={"doubts"}))
            record = record_of(options.name) | {"added": added}
            if options.doubts:
                doubts = gallery.doubts({options.name: added})
                record["doubts"] = [{"face": doubt.face, "reason": doubt.reason} for doubt in doubts]
            return record

        return answer(await pool.run(work, [await photo_of(photo) for photo in photos]))

    @router.patch("/people", response_model=schemas.Person, responses=failures(404, 409))
    def rename(options: Annotated[schemas.Renaming, Query()]) -> Response:
        """Give a person a name that nobody else has."""
        gallery.rename(options.name, options.new_name)
        return answer(record_of(options.new_name))

    @router.delete("/people", response_model=schemas.Person, responses=failures(404))
    def forget(options: Annotated[schemas.Who, Query()]) -> Response:
        """Erase a person, and say how many faces they had."""
        name = gallery.person(options.name).name
        return answer(people_records({name: gallery.forget(name)})[0])

    @router.post("/merge", response_model=schemas.Person, responses=failures(404))
    def merge(options: Annotated[schemas.Merging, Query()]) -> Response:
        """Give one person's faces to another, whose name is kept."""
        gallery.merge(options.name, options.into)
        return answer(record_of(options.into))

    @router.get("/people/portrait", response_class=Response, responses=picture("png") | failures(404))
    def portrait(options: Annotated[schemas.Who, Query()]) -> Response:
        """A face of the person: the first that was enrolled or confirmed."""
        return Response(as_png(gallery.portrait(options.name)), media_type="image/png")


def _in_detail(person: Person) -> Record:
    others = {field: getattr(person, field) for field in ("recognised", "suggested", "photos", "cover")}
    return {"person": person.name, "faces": person.confirmed, **others}
