"""Names to and from XMP, with ExifTool as the other program."""

import json
import os
import shutil
import stat
import subprocess
from pathlib import Path

import numpy as np
import pytest
from PIL import ExifTags, Image

from facegraph.errors import PhotoError
from facegraph.gallery import Gallery
from facegraph.gallery.areas import Area
from facegraph.gallery.xmp import rdf
from facegraph.images.pixels import turn_upright

# What stores an upright picture so that each orientation shows it upright again.
STORING = dict(zip(range(2, 9), (0, 3, 1, 5, 2, 6, 4), strict=True))
LIGHTROOM = """<?xpacket begin="\ufeff" id="W5M0MpCehiHzreSzNTczkc9d"?>
<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">
<!-- mine --><rdf:Description rdf:about="" xmlns:xmp="http://ns.adobe.com/xap/1.0/" xmp:Rating="4"
 xmlns:m="http://www.metadataworkinggroup.com/schemas/regions/" xmlns:a="http://ns.adobe.com/xmp/sType/Area#"
 xmlns:dc="http://purl.org/dc/elements/1.1/" xmlns:ps="http://ns.adobe.com/photoshop/1.0/" ps:DateCreated="1953">
<dc:subject><rdf:Bag><rdf:li>navy</rdf:li></rdf:Bag></dc:subject>
<m:Regions rdf:parseType="Resource"><m:RegionList><rdf:Bag>
<rdf:li><rdf:Description m:Name="{name}" m:Type="Face"><m:Area a:x="{x}" a:y="0.5" a:w="0.25" a:h="0.5"/>
</rdf:Description></rdf:li>
<rdf:li><rdf:Description m:Name="Rex" m:Type="Pet"><m:Area a:x="0.9" a:y="0.1" a:w="0.1" a:h="0.1"/>
</rdf:Description></rdf:li>
</rdf:Bag></m:RegionList></m:Regions></rdf:Description></rdf:RDF></x:xmpmeta><?xpacket end="w"?>"""


@pytest.fixture
def exiftool():
    if not shutil.which("exiftool"):
        pytest.skip("needs ExifTool")

    def run(*arguments):
        command = ["exiftool", "-q", "-overwrite_original", *map(str, arguments)]
        output = subprocess.run(command, capture_output=True, check=True).stdout
        return json.loads(output) if output else None

    return run


def lightroom(path, name="Grace", x=0.24, encoding="utf-8"):
    path.write_bytes(LIGHTROOM.format(name=name, x=x).encode(encoding))


def written(gallery, **options):
    return {Path(each.path).name: each.status for each in gallery.write_xmp(**options)}


@pytest.mark.parametrize("orientation", range(1, 9))
def test_an_area_turns_with_the_pixels(orientation):
    stored = np.zeros((40, 60, 3), np.uint8)
    stored[5:15, 10:30] = 255
    area, upright = Area.of((10, 5, 20, 10), 60, 40), turn_upright(stored, orientation)
    x, y, width, height = area.upright(orientation).box(*upright.shape[1::-1])
    assert upright[y : y + height, x : x + width].sum() == stored.sum() == 255 * 3 * width * height
    assert area.upright(orientation).stored(orientation) == pytest.approx(area)


def test_names_go_both_ways_under_every_orientation(album, paste, tmp_path, exiftool):
    (folder := tmp_path / "turned").mkdir()
    expected, commands = {}, []
    for orientation in range(1, 9):
        path = paste(folder / f"{orientation}.jpg", "Grace", "Eileen", shade=orientation)
        mask = Image.new("L", (420, 200))
        mask.paste(255, (55, 55, 145, 145))
        image, exif = Image.open(path), Image.Exif()
        if orientation > 1:
            image, mask = (each.transpose(STORING[orientation]) for each in (image, mask))
        exif[ExifTags.Base.Orientation] = orientation
        image.save(path, exif=exif, quality=95)
        left, top, right, bottom = mask.getbbox()
        x, y, w, h = expected[path.name] = Area.of((left, top, right - left, bottom - top), *mask.size)
        region = f"{{Name=Grace,Type=Face,Area={{X={x},Y={y},W={w},H={h},Unit=normalized}}}}"
        size = f"{{W={mask.width},H={mask.height},Unit=pixel}}"
        commands += [f"-RegionInfo={{AppliedToDimensions={size},RegionList=[{region}]}}", path, "-execute"]
    exiftool(*commands, "-common_args", "-q", "-overwrite_original")

    with Gallery(tmp_path / "new.db", model="builtin") as gallery:
        assert [file.faces for file in gallery.scan(folder)] == [2] * 8
        assert [face.box.x < 100 for face in gallery.faces("Grace", states="confirmed")] == [True] * 8
        assert set(written(gallery).values()) == {"created"}
    for tags in exiftool("-j", "-struct", "-validate", "-all", "-ext", "xmp", folder):
        (region,) = tags["RegionInfo"]["RegionList"]
        area = Area(*(region["Area"][side] for side in "XYWH"))
        assert area.agreement(expected[Path(tags["SourceFile"]).stem]) > 0.7
        assert (region["Name"], tags["Subject"], tags["Validate"]) == ("Grace", ["Grace"], "OK")
        assert tags["HierarchicalSubject"] == ["People|Grace"]


def test_a_photo_managers_regions_are_read_even_where_no_face_is_found(photos_dir, tmp_path, exiftool):
    for number, removed in enumerate(("-RegionInfoMP=", "-RegionInfo=")):
        photos = [
            shutil.copyfile(path, tmp_path / path.name) for path in photos_dir.glob("people/portrait*.jpg")
        ]
        exiftool(removed, *photos)
        with Gallery(tmp_path / f"{number}.db", model="builtin") as gallery:
            list(gallery.scan(photos))
            for name, (x, y) in {"Marie Curie": (310, 215), "Pierre Curie": (577, 167)}.items():
                boxes = [face.box for face in gallery.faces(name, states="confirmed")]
                assert [0 < x - box.x < box.width and 0 < y - box.y < box.height for box in boxes] == [
                    True
                ] * 2


@pytest.mark.parametrize(("sidecar", "encoding"), [("both.xmp", "utf-8"), ("both.jpg.XMP", "utf-16")])
def test_a_sidecar_of_either_naming_confirms_and_dates(library, album, states, sidecar, encoding):
    lightroom(album / sidecar, encoding=encoding)
    assert [file.status for file in library.scan()].count("changed") == 1
    assert states("Grace") == {"both": "confirmed", "grace-1": "recognised", "grace-2": "recognised"}
    assert (library.people(), library.find("Grace")[0].taken) == ({"Grace": 1}, "1953-01-01T00:00:00")


def test_a_region_with_no_face_in_it_names_its_photo_but_is_no_evidence(library, album, states):
    Image.new("RGB", (300, 200), "grey").save(album / "back.png")
    lightroom(album / "back.xmp")
    list(library.scan())
    assert states("Grace") == {"back": "confirmed"}
    assert library.faces("Grace")[0].reason


def test_the_other_program_may_correct_its_name_but_not_the_users(library, album, face_in):
    for name in ("Ada", "Grace"):
        lightroom(album / "both.xmp", name)
        list(library.scan())
        assert library.people() == {name: 1}
    library.reject("Grace", face_in("both"))
    list(library.scan(again=True))
    assert library.people() == {}
    library.name("Admiral", face_in("both"))
    lightroom(album / "both.xmp", "Somebody")
    list(library.scan())
    assert library.people() == {"Admiral": 1}


def test_a_name_that_was_copied_into_a_sidecar_follows_its_source(library, album, tmp_path):
    for name in ("Ada", "Grace"):
        lightroom(album / "both.xmp", name)
        list(library.scan())
        assert library.people() == {name: 1}
        written(library)
    assert b"Ada" not in (album / "both.jpg.xmp").read_bytes()
    (album / "both.xmp").unlink()
    with Gallery(tmp_path / "new.db", model="builtin") as new:
        list(new.scan(album / "both.jpg"))
        assert new.people() == {"Grace": 1}


def test_writing_keeps_all_else_and_forgetting_takes_out_only_what_was_written(
    library, album, face_in, exiftool
):
    sidecar = album / "both.jpg.xmp"
    lightroom(sidecar)
    sidecar.chmod(0o640)
    originals = {path: path.read_bytes() for path in album.iterdir()}
    (before,) = exiftool("-j", "-struct", "-XMP:all", sidecar)
    list(library.scan())
    library.name(name := "Eileen <&> O'Ł", face_in("eileen-1"))

    planned = written(library, dry_run=True)
    assert {path: path.read_bytes() for path in album.iterdir()} == originals
    assert written(library) == planned
    assert (planned["both.jpg.xmp"], len(planned)) == ("updated", 5)
    assert set(written(library).values()) == {file.status for file in library.scan()} == {"unchanged"}
    (after,) = exiftool("-j", "-struct", "-XMP:all", sidecar)
    assert [region["Name"] for region in after["RegionInfo"]["RegionList"]] == ["Grace", "Rex", name]
    assert (after["Subject"], after["Rating"]) == (["navy", "Grace", name], 4)
    assert b"<!-- mine -->" in sidecar.read_bytes()
    assert os.name != "posix" or stat.S_IMODE(sidecar.stat().st_mode) == 0o640

    (album / "eileen-2.jpg").rename(album / "left-its-sidecar.jpg")
    library.forget(name)
    library.forget("Grace")
    list(library.scan(again=True))
    assert library.people() == {}
    written(library)
    assert exiftool("-j", "-struct", "-XMP:all", sidecar) == [before]
    assert not any(b"Eileen" in path.read_bytes() for path in album.glob("*.xmp"))


def test_a_forgotten_name_in_a_new_photo_is_passed_over(library, album, paste, face_in):
    library.name("Grace", face_in("grace-1"))
    library.forget("Grace")
    lightroom(paste(album / "new.jpg", "Grace", "Eileen", shade=7).with_suffix(".xmp"), "grace")
    assert [file.faces for file in library.scan() if file.status == "added"] == [1]
    assert library.people() == {}


def test_a_recognised_name_never_comes_back_as_confirmed(library, album, face_in, states, tmp_path, exiftool):
    library.name("Grace", face_in("grace-1"))
    before = states("Grace")
    written(library)
    exiftool("-XMP:Rating=3", "-ext", "xmp", album)
    list(library.scan())
    with Gallery(tmp_path / "new.db", model="builtin") as new:
        list(new.scan(album))
        assert states("Grace") == states("Grace", new) == before


@pytest.mark.parametrize("content", [b"", b"<x:xmpmeta", b"<html/>"])
def test_a_sidecar_that_cannot_be_parsed_is_reported_and_left_alone(library, album, face_in, content):
    (album / "both.jpg.xmp").write_bytes(content)
    (file,) = (file for file in library.scan() if file.error)
    assert (file.faces, "both.jpg.xmp" in str(file.error)) == (2, True)
    library.name("Grace", face_in("grace-1"))
    assert written(library) == {
        "both.jpg.xmp": None,
        "grace-1.jpg.xmp": "created",
        "grace-2.jpg.xmp": "created",
    }
    assert (album / "both.jpg.xmp").read_bytes() == content


def test_no_region_is_written_for_a_photo_that_changed_since_its_scan(library, album, paste, face_in):
    library.name("Grace", face_in("grace-1"))
    paste(album / "grace-1.jpg", "Eileen", "Eileen")
    assert written(library)["grace-1.jpg.xmp"] is None
    assert not (album / "grace-1.jpg.xmp").exists()


LAUGHS = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(9))


@pytest.mark.parametrize(
    "bomb",
    [
        f'<!DOCTYPE x [<!ENTITY e0 "ha">{LAUGHS}]><x a="&e9;"/>'.encode(),
        f'<!DOCTYPE x [<!ENTITY e0 "ha">{LAUGHS}]><x a="&e9;"/>'.encode("utf-16"),
        b"<x>" + b"<a/>" * 1_000_000 + b"</x>",
        b"<a>" * 50_000,
        bytes(rdf.MAX_BYTES + 1),
    ],
    ids=["entities", "entities in UTF-16", "wide", "deep", "long"],
)
def test_a_bomb_is_refused(bomb):
    with pytest.raises(PhotoError, match=r"document type|limit|depth"):
        rdf.parse(bomb, "bomb.xmp")
