"""Reading the public face sets, as their publishers lay them out, into labelled photos and pairs."""

import csv
import math
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from facegraph.errors import FacegraphError
from facegraph.images.folders import find_photos

_LONDON_POSES = ("profile", "three-quarter", "front", "three-quarter", "profile")


class DatasetError(FacegraphError):
    """A folder does not hold the face set that a protocol needs."""


@dataclass(frozen=True)
class LabelledPhoto:
    """A photo of a known person.

    Attributes
    ----------
    condition
        The pose or light under which its result is reported.
    in_gallery
        Whether its set's protocol enrols it.
    peers
        Where strangers are compared, this photo meets those of its condition that have the same `peers`.
    """

    path: Path
    person: str
    condition: str = ""
    in_gallery: bool = False
    peers: str = ""


@dataclass(frozen=True)
class Pair:
    """Two photos to verify, and the fold that they belong to."""

    first: LabelledPhoto
    second: LabelledPhoto
    fold: int

    @property
    def same(self) -> bool:
        return self.first.person == self.second.person


def load_london(folder: Path) -> list[LabelledPhoto]:
    """The Face Research Lab London Set: ten views a person, of which the neutral front is enrolled."""
    return [
        LabelledPhoto(path, name[1], _LONDON_POSES[(int(name[2]) - 1) % 5], in_gallery=name[2] == "03")
        for path, name in _photos_named(folder, r"(\d{3})_(0[1-9]|10)", "London", "001_03.jpg")
    ]


def london_labels(folder: Path) -> dict[str, dict[str, str]]:
    """The published "gender" and "ethnicity" of each of London's people."""
    with _reading(folder, "London"):
        rows = csv.DictReader(_lines(folder / "london_faces_info.csv"))
        return {row["face_id"]: {"gender": row["face_gender"], "ethnicity": row["face_eth"]} for row in rows}


def load_pointing04(folder: Path) -> list[LabelledPhoto]:
    """Pointing'04: the straight photo of series 1, which is enrolled, and all of series 2."""
    photos = []
    pattern = r"person(?:ne)?(\d\d)([12])\d\d([+-]\d+)([+-]\d+)"
    for path, name in _photos_named(folder, pattern, "Pointing'04", "person01146+0+0.jpg"):
        series, tilt, pan = map(int, name.groups()[1:])
        if series == 2 or tilt == pan == 0:
            condition = "pan up to 45" if abs(pan) <= 45 else "pan over 45"
            photos.append(LabelledPhoto(path, f"Person{name[1]}", condition, in_gallery=series == 1))
    return photos


def load_yaleb(folder: Path) -> list[LabelledPhoto]:
    """Extended Yale B's frontal crops, by the angle between the light and the camera."""
    photos = []
    pattern = r"(yaleB\d\d)_P00A([+-]\d+)E([+-]\d+)"
    for path, name in _photos_named(folder, pattern, "Yale B", "yaleB01_P00A+000E+00.jpg"):
        azimuth, elevation = math.radians(int(name[2])), math.radians(int(name[3]))
        angle = round(math.degrees(math.acos(math.cos(azimuth) * math.cos(elevation))), 6)
        band = "up to 50" if angle <= 50 else "50 to 77" if angle <= 77 else "over 77"
        photos.append(LabelledPhoto(path, name[1], f"light {band}", in_gallery=angle == 0))
    return photos


def load_lfw(folder: Path) -> list[LabelledPhoto]:
    """Every photo of Labeled Faces in the Wild."""
    named = _photos_named(folder, r"(.+)_\d{4}", "LFW", "AJ_Lamas_0001.jpg")
    return [LabelledPhoto(path, name[1]) for path, name in named]


def lfw_pairs(folder: Path) -> list[Pair]:
    """The pairs of LFW's pairs.txt, in its folds."""

    def photo(person: str, number: str) -> LabelledPhoto:
        return LabelledPhoto(folder / person / f"{person}_{int(number):04}.jpg", person)

    with _reading(folder, "LFW"):
        (_, true_pairs_in_fold), *rows = (line.split() for line in _lines(folder / "pairs.txt"))
        # A true pair names its person once.
        return [
            Pair(
                photo(row[0], row[1]),
                photo(row[2] if len(row) == 4 else row[0], row[-1]),
                fold=index // (2 * int(true_pairs_in_fold)),
            )
            for index, row in enumerate(rows)
        ]


def load_cfp(folder: Path, folds: Iterable[int], *, skip_lfw_people: bool = False) -> list[LabelledPhoto]:
    """All photos, "frontal" and "profile", of the people in these folds (1 to 10) of CFP."""
    with _reading(folder, "CFP"):
        people = {pair.first.person for pair in cfp_pairs(folder, folds) if pair.same}
        skipped = set(_lines(folder / "also_in_lfw.txt")) if skip_lfw_people else set()
        return [
            photo
            for kind in ("F", "P")
            for photo in _cfp_list(folder, kind).values()
            if photo.person in people and photo.path.parent.parent.name not in skipped
        ]


def cfp_pairs(folder: Path, folds: Iterable[int]) -> list[Pair]:
    """The frontal-profile pairs in these folds (1 to 10) of Celebrities in Frontal-Profile."""
    with _reading(folder, "CFP"):
        frontal, profile = _cfp_list(folder, "F"), _cfp_list(folder, "P")
        return [
            Pair(frontal[first], profile[second], fold)
            for fold in folds
            for kind in ("same", "diff")
            for first, second in csv.reader(_lines(folder / f"Protocol/Split/FP/{fold:02}/{kind}.txt"))
        ]


def load_fairface(folder: Path, numbers: range) -> list[LabelledPhoto]:
    """Those photos of FairFace's validation set, in their groups: adults by race, and two ages of children."""
    paths = {name[0]: path for path, name in _photos_named(folder, r"\d+", "FairFace", "5001.jpg")}
    photos = []
    with _reading(folder, "FairFace"):
        for row in csv.DictReader(_lines(folder / "fairface_label_val.csv")):
            number, age = Path(row["file"]).stem, row["age"]
            if int(number) in numbers and number in paths and age != "10-19":
                group = f"ages {age}" if age in ("0-2", "3-9") else f"{row['race'].replace('_', ' ')} adults"
                photos.append(LabelledPhoto(paths[number], f"fairface {number}", group, peers=row["gender"]))
    return photos


def by_person(photos: Iterable[LabelledPhoto]) -> dict[str, list[LabelledPhoto]]:
    """Each person's photos, with the people in sorted order."""
    people: dict[str, list[LabelledPhoto]] = {}
    for photo in photos:
        people.setdefault(photo.person, []).append(photo)
    return dict(sorted(people.items()))


def _cfp_list(folder: Path, kind: Literal["F", "P"]) -> dict[str, LabelledPhoto]:
    names = _lines(folder / "Data/list_name.txt")
    photos = {}
    for number, path in map(str.split, _lines(folder / f"Protocol/Pair_list_{kind}.txt")):
        *_, person, pose, file = path.split("/")
        name = names[int(person) - 1].replace(" ", "_")
        photos[number] = LabelledPhoto(folder / "Data/Images" / person / pose / file, name, pose)
    return photos


def _photos_named(folder: Path, pattern: str, title: str, example: str) -> list[tuple[Path, re.Match[str]]]:
    paths = find_photos([folder]) if folder.is_dir() else []
    named = [(path, name) for path in paths if (name := re.fullmatch(pattern, path.stem))]
    if not named:
        raise DatasetError(f"{folder} does not hold the {title} set: it has no photo named like {example}.")
    return sorted(named, key=lambda photo: photo[0].name)


def _lines(path: Path) -> list[str]:
    return [line.strip() for line in path.read_text(encoding="utf-8").splitlines() if line.strip()]


@contextmanager
def _reading(folder: Path, title: str) -> Iterator[None]:
    try:
        yield
    except (OSError, ValueError, LookupError, ZeroDivisionError) as error:
        raise DatasetError(f"{folder} does not hold the {title} set's lists as published: {error}") from error
