"""The photo library. Photos and faces are asked for by id, so only what the gallery has indexed is ever read."""

import base64
from contextlib import suppress
from typing import Annotated

from fastapi import APIRouter, HTTPException, Path, Query, Response

from facegraph.errors import GalleryError
from facegraph.gallery import Gallery
from facegraph.server import library_schemas as schemas
from facegraph.server.library_records import face_record, find_record, group_record, sidecar_record
from facegraph.server.pictures import indexed_jpeg, is_png
from facegraph.server.remedies import message
from facegraph.server.responses import answer, listing
from facegraph.server.routes.work import Pool
from facegraph.server.scanning import BackgroundScan
from facegraph.server.schemas import Person, failures, picture
from facegraph.server.status import Status

Id = Annotated[int, Path(ge=0, le=schemas.MAX_NUMBER)]


def add_browsing(router: APIRouter, gallery: Gallery, pool: Pool) -> None:
    @router.get("/groups", response_model=list[schemas.Group])
    def groups(options: Annotated[schemas.GroupsOptions, Query()]) -> Response:
        """Unnamed faces by person, largest group first."""
        page = gallery.groups(**dict(options))
        return listing(list(map(group_record, page)), page.total)

    @router.get("/find", response_model=list[schemas.Photo], responses=failures(404))
    def find(options: Annotated[schemas.FindOptions, Query()]) -> Response:
        """The photos with all of these people, oldest first. With no name, every photo."""
        page = gallery.find(
            options.name,
            any_of=options.any,
            suggested=options.suggested,
            newest_first=options.newest_first,
            **options.window,
        )
        return listing(list(map(find_record, page)), page.total)

    @router.get("/faces", response_model=list[schemas.Face], responses=failures(404))
    def faces(options: Annotated[schemas.FaceListOptions, Query()]) -> Response:
        """The faces of a group, or those in some states, of one person or of all."""
        if options.group is None:
            page = gallery.faces(
                options.name, states=options.state or ("confirmed", "recognised"), **options.window
            )
        elif options.name or options.state:
            raise HTTPException(422, "Ask for a group, or for a name and states, but not for both.")
        else:
            page = gallery.group(options.group, **options.window)
        return listing(list(map(face_record, page)), page.total)

    @router.get(
        "/faces/{id}/picture", response_class=Response, responses=picture("jpeg", "png") | failures(404)
    )
    def face_picture(id: Id) -> Response:
        """A face as the gallery stores it."""
        crop = gallery.crop(id)
        return Response(crop, media_type="image/png" if is_png(crop) else "image/jpeg")

    @router.get("/faces/pictures", response_model=dict[str, str])
    def face_pictures(options: Annotated[schemas.PicturesOptions, Query()]) -> Response:
        """Many faces' pictures in base64, by id, for a list. A face that is gone or damaged is left out."""
        pictures = {}
        for face in options.id:
            with suppress(GalleryError):
                pictures[face] = base64.b64encode(gallery.crop(face)).decode()
        return answer(pictures)

    @router.get("/photos/{id}", response_model=schemas.Photo, responses=failures(404))
    def photo(id: Id) -> Response:
        """A scanned photo, with all its faces."""
        return answer(find_record(gallery.photo(id)))

    @router.get("/photos/{id}/picture", response_class=Response, responses=picture("jpeg") | failures(404))
    async def photo_picture(id: Id, options: Annotated[schemas.PictureOptions, Query()]) -> Response:
        """A scanned photo, upright and without its metadata."""
        jpeg = await pool.run(lambda: indexed_jpeg(gallery.photo(id), options.size))
        return Response(jpeg, media_type="image/jpeg")


def add_changes(router: APIRouter, gallery: Gallery) -> None:
    @router.post("/name", response_model=Person, responses=failures(404))
    def name(options: Annotated[schemas.Naming, Query()]) -> Response:
        """Confirm faces or groups as this person, who may be new."""
        faces = gallery.name(options.name, options.id)
        return answer({"person": gallery.person(options.name).name, "faces": faces})

    @router.post("/reject", response_model=Person, responses=failures(404, 409))
    def reject(options: Annotated[schemas.Naming, Query()]) -> Response:
        """Say that faces or groups are not this person."""
        person = gallery.person(options.name).name
        return answer({"person": person, "faces": gallery.reject(person, options.id)})

    @router.post("/hide", response_model=schemas.Changed, responses=failures(404, 409))
    def hide(options: Annotated[schemas.Chosen, Query()]) -> Response:
        """Set aside faces or groups that are of no interest, or are not faces."""
        return answer({"faces": gallery.hide(options.id)})

    @router.post("/unhide", response_model=schemas.Changed, responses=failures(404, 409))
    def unhide(options: Annotated[schemas.Chosen, Query()]) -> Response:
        """Take hidden faces back."""
        return answer({"faces": gallery.unhide(options.id)})

    @router.delete("/faces", response_model=schemas.Changed, responses=failures(404))
    def erase(options: Annotated[schemas.Erasing, Query()]) -> Response:
        """Erase some of a person's enrolled faces for good."""
        person = gallery.person(options.name).name
        for face in map(gallery.face, options.id):
            if face.photo is not None or face.person != person:
                raise HTTPException(404, f"Face {face.id} is not one that was enrolled for {person}.")
        return answer({"faces": sum(gallery.remove_photo(options.name, face) for face in set(options.id))})

    @router.post("/undo", response_model=schemas.Undone)
    def undo() -> Response:
        """Take back the last naming, rejection, hiding, merge or rename that was made through this server."""
        return answer({"undone": gallery.undo()})


def add_upkeep(router: APIRouter, gallery: Gallery, scan: BackgroundScan) -> None:
    now = Status(gallery, scan)

    @router.get("/status", response_model=schemas.Status)
    def status() -> Response:
        """The gallery's model and counts, and the scan."""
        return answer(now.record())

    @router.get("/scan", response_model=schemas.Scan)
    def scan_progress() -> Response:
        """How the scan is going, or how the last one went."""
        return answer(scan.record())

    @router.post("/scan", response_model=schemas.Scan, responses=failures(409))
    def start_scan(options: Annotated[schemas.ScanOptions, Query()]) -> Response:
        """Scan the folders that the server was started with, unless a scan is running."""
        if not scan.folders:
            raise HTTPException(
                409, "The server has no folders to scan. Start it with: facegraph serve GALLERY PATH"
            )
        scan.start()
        if options.wait:
            scan.wait()
        return answer(scan.record())

    @router.delete("/scan", response_model=schemas.Scan)
    def stop_scan() -> Response:
        """Stop the scan. What it has indexed stays."""
        scan.stop()
        return answer(scan.record())

    @router.post("/xmp", response_model=list[schemas.Sidecar], responses=failures(404))
    def xmp(options: Annotated[schemas.XmpOptions, Query()]) -> Response:
        """Write the names to a sidecar beside each scanned photo."""
        return answer([sidecar_record(each, message) for each in gallery.write_xmp(dry_run=options.dry_run)])
