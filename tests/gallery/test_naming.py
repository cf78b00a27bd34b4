import shutil
import threading

import pytest

from facegraph.errors import GalleryError
from facegraph.gallery import (
    Gallery,
    InvalidNameError,
    NotEnrolledError,
    NotFoundError,
    enrolment,
    inspection,
)


def group_of(library, face):
    return next(group.id for group in library.groups() if face in [each.id for each in group.faces])


def everything(library):
    states = ("confirmed", "recognised", "suggested", "unnamed", "hidden")
    return sorted((face.path, face.box, face.state, face.person) for face in library.faces(states=states))


def test_naming_one_face_finds_the_rest_without_reading_a_photo(library, album, face_in, states, monkeypatch):
    monkeypatch.setattr(inspection, "decoded", lambda _: pytest.fail("decoded a photo"))
    assert library.name("Grace", face_in("grace-1")) == 1
    assert states("Grace") == {"both": "recognised", "grace-1": "confirmed", "grace-2": "recognised"}
    assert [group.size for group in library.groups()] == [3]
    person = library.person("grace")
    assert (person.name, person.confirmed, person.recognised, person.photos) == ("Grace", 1, 2, 3)


def test_find_wants_all_of_the_people_or_any(library, face_in):
    library.name("Grace", group_of(library, face_in("grace-1")))
    library.name("Eileen", str(face_in("eileen-1")))
    (together,) = library.find(["Grace", "Eileen", "GRACE"])
    assert sorted(face.person for face in together.faces) == ["Eileen", "Grace"]
    everyone = library.find(["Grace", "Eileen"], any_of=True)
    page = library.find(["Grace", "Eileen"], any_of=True, offset=3, limit=5)
    assert (page, page.total) == (everyone[3:], 5)
    with pytest.raises(NotEnrolledError, match="mean 'Grace'"):
        library.find("Grase")


def test_enrolled_people_are_recognised_and_named_ones_identified(library, photos, face_in, states):
    library.enroll("Grace", photos["Grace"][0])
    assert set(states("Grace").values()) == {"recognised"}
    library.name("Eileen", face_in("eileen-1"))
    assert library.identify(photos["Eileen"][1])[0].person == "Eileen"
    assert library.portrait("Eileen").startswith(b"\x89PNG")


def test_a_person_is_in_a_photo_once_unless_the_user_says_so(library, album, paste, face_in):
    paste(album / "twins.jpg", "Grace", "Grace", shade=6)
    list(library.scan())
    library.name("Grace", face_in("grace-1"))
    assert len(library.find("Grace", suggested=True)[-1].faces) == 1
    library.name("Grace", [face_in("twins", 0), face_in("twins", 1)])
    assert len(library.find("Grace")[-1].faces) == 2


def test_a_group_is_named_but_for_what_was_rejected_or_hidden(library, face_in, states):
    group = group_of(library, face_in("grace-1"))
    library.name("Grace", face_in("grace-1"))
    library.reject("Grace", face_in("grace-2"))
    library.hide(face_in("both", 0))
    assert library.name("Grace", group) == 0
    assert states("Grace") == {"grace-1": "confirmed"}
    library.unhide(group)
    library.name("Grace", face_in("grace-2"))
    assert states("Grace") == {"both": "recognised", "grace-1": "confirmed", "grace-2": "confirmed"}


def test_a_wrongly_named_group_is_named_again(library, face_in):
    group = group_of(library, face_in("grace-1"))
    library.name("Ada", group)
    assert library.name("Grace", group) == 3
    assert library.people() == {"Grace": 3}


def test_decisions_survive_scans_regrouping_reindexing_and_export(library, face_in, other_model, tmp_path):
    library.name("Grace", face_in("grace-1"))
    library.reject("Grace", face_in("grace-2"))
    library.hide(face_in("eileen-1"))
    before = everything(library)
    list(library.scan(again=True))
    library.regroup()
    assert library.reindex(other_model) == 6
    assert everything(library) == before
    assert library.export(tmp_path / "all.zip") == 6
    with Gallery(tmp_path / "copy.db", model="builtin") as copy:
        assert (copy.import_from(tmp_path / "all.zip"), copy.import_from(tmp_path / "all.zip")) == (6, 0)
        assert everything(copy) == before
        assert {file.status for file in copy.scan()} == {"unchanged"}


def test_every_change_is_undone_in_turn(library, photos, face_in):
    library.enroll("Grace", photos["Grace"][:2])
    library.enroll("Hopper", photos["Grace"][1:])
    changes = [
        lambda: library.name("Eileen", group_of(library, face_in("eileen-1"))),
        lambda: library.reject("Hopper", [face_in("grace-1"), face_in("grace-2")]),
        lambda: library.name("Hopper", face_in("both", 0)),
        lambda: library.merge("Hopper", "Grace"),
        lambda: library.name("Ada", library.photos("Grace")[0].id),
        lambda: library.rename("Eileen", "EILEEN"),
        lambda: library.hide([face_in("eileen-1"), face_in("eileen-2"), face_in("both", 1)]),
        lambda: library.unhide(face_in("eileen-1")),
    ]
    seen = []
    for change in changes:
        seen.append(everything(library))
        change()
    for before in reversed(seen):
        assert library.last_change == library.undo() is not None
        assert everything(library) == before
    assert library.undo() is None


def test_undo_brings_back_nobody_whom_another_process_forgot(library, face_in):
    library.name("Grace", face_in("grace-1"))
    library.rename("Grace", "Admiral")
    with Gallery(library.path) as other:
        other.forget("Admiral")
    assert (library.undo(), library.people()) == (None, {})


@pytest.mark.parametrize("given", ["g99", 999, "", "-1", "1 OR 1", "9" * 30, 1.5])
def test_an_unknown_id_changes_nothing(library, face_in, given):
    with pytest.raises(NotFoundError):
        library.name("Grace", [face_in("grace-1"), given])
    assert library.people() == {}


def test_an_enrolled_face_is_removed_and_not_hidden(gallery):
    with pytest.raises(GalleryError, match="remove it"):
        gallery.hide(gallery.photos("Grace")[0].id)


@pytest.mark.parametrize("spelling", ["grace hopper", " GRACE\u00a0 HOPPER", "Grace\u200b Hopper"])
def test_names_that_differ_in_case_or_spaces_are_one_person(gallery, photos, spelling):
    gallery.rename("Grace", "Grace  Hopper")
    gallery.enroll(spelling, photos["Grace"][2])
    assert gallery.people() == {"Eileen": 1, "Grace Hopper": 3}


@pytest.mark.parametrize("name", ["\u200b", "\u3164 \u2800", "\u202e", "\u0301"])
def test_an_invisible_name_is_refused(gallery, photos, name):
    with pytest.raises(InvalidNameError, match="visible"):
        gallery.enroll(name, photos["Grace"][2])


def test_a_person_who_is_forgotten_during_an_enrolment_stays_so(gallery, photos, monkeypatch):
    prepare = enrolment.prepare

    def forget_first(model, job):
        for name in gallery.people():
            gallery.forget(name)
        return prepare(model, job)

    monkeypatch.setattr(enrolment, "prepare", forget_first)
    outcomes = gallery.enroll_many([("Grace", photos["Grace"][2])])
    assert "forgotten" in str(next(outcomes).error)
    with pytest.raises(NotEnrolledError):
        gallery.enroll("Grace", photos["Grace"][2], existing=True)
    assert gallery.people() == {}


def test_other_threads_read_and_name_during_a_scan(library, album, paste, face_in, states, monkeypatch):
    monkeypatch.setattr("facegraph.gallery.batches.BATCH_ITEMS", 1)
    for shade in (6, 7, 8):
        paste(album / f"new-{shade}.jpg", "Grace", shade=shade)
    scan = threading.Thread(target=lambda: list(library.scan()))
    scan.start()
    library.name("Grace", face_in("grace-1"))
    while scan.is_alive():
        assert library.summary().people == 1
        scan.join(0.01)
    assert len(states("Grace")) == 6


def test_forgetting_spares_strangers_who_were_only_suggested(library, face_in, sql):
    library.name("Grace", face_in("grace-1"))
    sql(
        library.path,
        "UPDATE sightings SET person = 1, score = (SELECT suggested FROM library) WHERE person IS NULL",
    )
    assert library.person("Grace").suggested == 3
    assert (library.forget("Grace"), library.summary().faces) == (3, 3)


def test_without_its_model_a_gallery_says_that_it_is_behind_and_later_catches_up(
    library, face_in, other_model, tmp_path
):
    library.reindex(model := shutil.copy(other_model, tmp_path / "mine.npz"))
    model.rename(tmp_path / "aside.npz")
    with Gallery(library.path) as gallery:
        gallery.name("Grace", face_in("grace-1"))
        assert (len(gallery.find("Grace")), "mine.npz" in str(gallery.behind)) == (1, True)
        (tmp_path / "aside.npz").rename(model)
        assert (len(gallery.find("Grace")), gallery.behind) == (3, None)


def test_the_quick_list_of_groups_equals_the_full_one(library, face_in):
    library.hide(face_in("grace-2"))
    full = [
        (group.id, [(face.id, face.path, face.box) for face in group.faces]) for group in library.groups()
    ]
    quick = library.group_members().items()
    assert [(group, [tuple(face.values()) for face in faces]) for group, faces in quick] == full
    assert [group.faces for group in library.groups(faces_each=1)] == [
        each.faces[:1] for each in library.groups()
    ]
