"""Putting what a scan found into the gallery, so that nothing that the user said is lost."""

from collections.abc import Sequence
from pathlib import Path
from sqlite3 import Connection

from facegraph.errors import GalleryError
from facegraph.gallery.areas import Area, best_pairs, pair_up
from facegraph.gallery.inspection import Found, Inspection, Known, turn_between
from facegraph.gallery.results import Scanned, ScanStatus
from facegraph.gallery.xmp.regions import Region
from facegraph.recognition.model import Model
from facegraph.store import names, photos, queries, sightings
from facegraph.store.photos import File, Stamp
from facegraph.store.sightings import Sighting, Standing

# A face of an edited photo takes over from an old one if strangers are as alike at most this often:
# anywhere in the photo, or at the same place in the same picture.
_RATE_ANYWHERE, _RATE_IN_PLACE = 1e-4, 0.05


def known_of(connection: Connection, photo: int) -> Known:
    picture = photos.picture(connection, photo)
    boxes = [each.box for each in sightings.in_photo(connection, photo)] + photos.erased_boxes(
        connection, photo
    )
    return Known(picture.pixels, [Area.of(box, picture.width, picture.height) for box in boxes])


def record(connection: Connection, model: Model, path: str, stamp: Stamp, seen: Inspection) -> Scanned:
    photo = photos.with_pixels(connection, seen.picture.pixels)
    if photo is None:
        if not seen.searched:
            return Scanned(path, None, 0, GalleryError(f"{path} was pruned during the scan; scan it again"))
        photo = photos.add(connection, seen.picture)
    before = photos.file_at(connection, path)
    predecessor = before.photo if before and before.photo != photo else None
    turn = turn_between(photos.picture(connection, predecessor), seen.picture) if predecessor else None
    if predecessor and turn:
        _inherit_erasures(connection, predecessor, photo, turn)
    _add_new_faces(connection, photo, seen.faces)
    if predecessor:
        if turn:
            _carry_lost_faces(connection, predecessor, photo, turn)
        _inherit_decisions(connection, model, predecessor, photo, turn)
    if seen.regions:
        _apply_regions(connection, photo, seen.regions)
    photos.set_date(connection, photo, seen.taken)
    # Names that could not be read are tried again, and reported again, by the next scan.
    stamp = stamp._replace(sidecars="?") if seen.trouble else stamp
    return link(connection, File(path, photo, stamp, seen.digest, seen.orientation))._replace(
        error=seen.trouble
    )


def link(connection: Connection, file: File) -> Scanned:
    """Note that a file holds a photo, and say what is new about that."""
    before = photos.file_at(connection, file.path)
    status: ScanStatus = "added"
    copy_of = None
    if before:
        is_same = (before.digest, before.stamp.sidecars) == (file.digest, file.stamp.sidecars)
        status = "unchanged" if is_same else "changed"
    else:
        others = photos.files_of(connection, file.photo)
        if gone := next((each for each in others if _is_gone(each, file.path)), None):
            photos.drop_file(connection, gone.path)
            status = "moved"
        elif others:
            copy_of = others[0].path
    photos.put_file(connection, file)
    if before and before.photo != file.photo:
        photos.refresh(connection, before.photo)
    return Scanned(file.path, status, photos.refresh(connection, file.photo), copy_of=copy_of)


def retire_replaced_photos(connection: Connection, *, prune: bool) -> None:
    """Erase the faces of photos that no file holds any more, but for decisions that no other face took over."""
    for photo in replaced_photos(connection, prune=prune):
        faces = sightings.in_photo(connection, photo)
        kept = [each for each in faces if not (prune or each.inherited) and _is_decided(connection, each)]
        sightings.erase(connection, [each for each in faces if each not in kept])
        connection.execute("UPDATE sightings SET grp = NULL WHERE photo = ?", (photo,))
        connection.execute("UPDATE photos SET missing = ? WHERE id = ?", (photos.RETIRED, photo))
        if not kept:
            photos.discard(connection, photo)


def replaced_photos(connection: Connection, *, prune: bool) -> list[int]:
    query = "SELECT id FROM photos WHERE path IS NULL AND (missing = 1 OR ? AND faces > 0)"
    return queries.column(connection, query, prune)


def _is_gone(file: File, instead: str) -> bool:
    """Also on a drive that ignores case, where a renamed file still answers to its old name."""
    try:
        return Path(file.path).samefile(instead) and file.path.casefold() == instead.casefold()
    except OSError:
        return True


def _is_decided(connection: Connection, face: Sighting) -> bool:
    return face.standing != Standing.OPEN or bool(sightings.rejected(connection, face.face))


def _add_new_faces(connection: Connection, photo: int, faces: Sequence[Found]) -> None:
    picture = photos.picture(connection, photo)
    areas = [Area.of(face.box, picture.width, picture.height) for face in faces]
    held = pair_up(areas, known_of(connection, photo).faces)
    stored = sightings.in_photo(connection, photo)
    for at, face in enumerate(faces):
        if at not in held:
            sightings.add(connection, photo, *face)
        elif held[at] < len(stored):
            sightings.mend(connection, stored[held[at]].face, face.crop, face.template)


def _inherit_erasures(connection: Connection, old: int, new: int, turn: int) -> None:
    before, after = photos.picture(connection, old), photos.picture(connection, new)
    for box in photos.erased_boxes(connection, old):
        area = Area.of(box, before.width, before.height).upright(turn)
        photos.add_erased_box(connection, new, area.box(after.width, after.height))


def _carry_lost_faces(connection: Connection, old: int, new: int, turn: int) -> None:
    """Copy the faces that were decided on, where the search of the turned or resized photo found none."""
    before, after = photos.picture(connection, old), photos.picture(connection, new)
    found = known_of(connection, new).faces
    for face in sightings.in_photo(connection, old):
        area = Area.of(face.box, before.width, before.height).upright(turn)
        is_lost = _is_decided(connection, face) and not any(map(area.agreement, found))
        if (
            is_lost
            and not queries.is_damaged(connection, face.face)
            and (crop := queries.crop(connection, face.face))
        ):
            (template,) = queries.template_blobs(connection, [face.face])
            sightings.add(connection, new, area.box(after.width, after.height), crop, template, face.reason)


def _inherit_decisions(connection: Connection, model: Model, old: int, new: int, turn: int | None) -> None:
    """Give the faces of an edited photo the names, rejections and groups that they had before the edit."""
    givers, takers = (sightings.in_photo(connection, photo) for photo in (old, new))
    if not (givers and takers):
        return
    before, after = photos.picture(connection, old), photos.picture(connection, new)
    templates = (
        queries.template_blobs(connection, [each.face for each in side]) for side in (givers, takers)
    )
    rates = model.scorer.rate(model.scorer.scores(*map(model.unpack, templates)))

    def merit(giver: Sighting, taker: Sighting, rate: float) -> float:
        area = Area.of(giver.box, before.width, before.height).upright(turn or 1)
        in_place = area.agreement(Area.of(taker.box, after.width, after.height)) if turn else 0
        if giver.reason or taker.reason:
            return in_place
        return in_place + 1 - rate if rate <= (_RATE_IN_PLACE if in_place else _RATE_ANYWHERE) else 0

    offers = [(merit(a, b, rates[i, j]), i, j) for i, a in enumerate(givers) for j, b in enumerate(takers)]
    for i, j in best_pairs(offers).items():
        giver, taker = givers[i], takers[j]
        if not _is_decided(connection, taker):
            for person in sightings.rejected(connection, giver.face):
                sightings.reject(connection, [taker.face], person)
            if giver.standing != Standing.OPEN:
                sightings.decide(connection, [taker.face], giver.standing, giver.person)
            query = "UPDATE sightings SET label = ?, grp = coalesce(grp, ?) WHERE face = ?"
            connection.execute(query, (giver.label, None if taker.reason else giver.group, taker.face))
        connection.execute("UPDATE sightings SET inherited = 1 WHERE face = ?", (giver.face,))


def _apply_regions(connection: Connection, photo: int, regions: Sequence[Region]) -> None:
    """A name in XMP counts when it is new there, unless the user has said otherwise in the gallery."""
    faces = sightings.in_photo(connection, photo)
    pairs = pair_up([region.area for region in regions], known_of(connection, photo).faces)
    for at, place in sorted(pairs.items()):
        if place >= len(faces):
            continue  # A forgotten face was there.
        name, face = regions[at].name, faces[place]
        if face.label == (label := names.trace(name)):
            continue
        sightings.set_label(connection, face.face, label)
        if face.standing not in (Standing.OPEN, Standing.LABELLED):
            continue
        person = queries.find_person(connection, name, or_first=True)
        if person is None and queries.was_forgotten(connection, name):
            sightings.erase(connection, [face], for_good=True)
        elif person not in sightings.rejected(connection, face.face):
            person = person or queries.add_person(connection, name)
            sightings.decide(connection, [face.face], Standing.LABELLED, person)
