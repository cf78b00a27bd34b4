"""Who is tested and who is trained on, in each protocol. No person is on both sides."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from facegraph.evaluation import datasets
from facegraph.evaluation.datasets import DatasetError, LabelledPhoto, Pair
from facegraph.evaluation.pair_tables import read_labelled_pairs
from facegraph.images.folders import find_people

WITH_REFERENCE_SET = ("london", "pointing04", "yaleb", "lfw", "cfp-fp")
PROTOCOLS = (*WITH_REFERENCE_SET, "fairness", "open-set", "folder", "pairs")

_FAIRFACE_TEST = range(5001, 8001)
_ENROLLED_PHOTOS, _LEAST_PHOTOS_TO_ENROL = 3, 5
_CFP_TEST_FOLDS = range(1, 4)
_CFP_REFERENCE_FOLDS = range(4, 8)


@dataclass(frozen=True)
class PhotoSet:
    """Photos, and how the subject's face is found in each.

    Attributes
    ----------
    cropped
        Each photo is one face already.
    central
        The subject is the face nearest the middle, rather than the largest.
    task
        "verify" scores the `pairs`. "search" names each photo that is not in the gallery; if none is, each
        person's most frontal one is enrolled. "strangers" compares every photo with its peers.
    """

    photos: tuple[LabelledPhoto, ...]
    cropped: bool = False
    central: bool = False
    task: Literal["verify", "search", "strangers"] = "search"
    pairs: tuple[Pair, ...] = ()

    @property
    def people(self) -> set[str]:
        return {photo.person for photo in self.photos}


def load_test_set(
    protocol: str, folder: Path, *, probes: Path | None = None, cropped: bool = False
) -> PhotoSet:
    """The photos that `protocol` tests. `cropped` is for a user's own photos; the public sets know theirs."""
    if probes and protocol != "folder":
        raise DatasetError(f"A folder of probes belongs to the protocol folder, not to {protocol}.")
    match protocol:
        case "london":
            photos = london_half(folder, start=1)
            return PhotoSet(
                tuple(photo for photo in photos if photo.in_gallery or photo.condition != "front")
            )
        case "pointing04":
            return PhotoSet(tuple(datasets.load_pointing04(folder)))
        case "yaleb":
            return PhotoSet(tuple(datasets.load_yaleb(folder)), cropped=True)
        case "lfw":
            return _of_pairs(datasets.lfw_pairs(folder), central=True)
        case "cfp-fp":
            return _of_pairs(datasets.cfp_pairs(folder, _CFP_TEST_FOLDS), cropped=True)
        case "fairness":
            photos = datasets.load_fairface(folder, _FAIRFACE_TEST)
            return PhotoSet(tuple(photos), cropped=True, task="strangers")
        case "open-set":
            return PhotoSet(tuple(_open_set(folder)), central=True)
        case "folder" if probes:
            return _of_gallery_and_probes(folder, probes, cropped=cropped)
        case "folder":
            return _of_folder(folder, cropped=cropped)
        case "pairs":
            return _of_pairs(read_labelled_pairs(folder), cropped=cropped)
    raise DatasetError(f"There is no protocol {protocol!r}. Choose one of: {', '.join(PROTOCOLS)}.")


def load_reference_set(
    protocol: str, folder: Path, reference: Path | None = None, *, cropped: bool = False
) -> PhotoSet:
    """The photos that `protocol` trains on. Another set is sought in `reference`, else beside `folder`."""
    beside = folder.absolute().parent
    match protocol:
        case "london":
            return PhotoSet(tuple(london_half(reference or folder, start=0)))
        case "pointing04" | "yaleb":
            return PhotoSet(tuple(datasets.load_london(reference or beside / "london")))
        case "lfw":
            folds = (*_CFP_TEST_FOLDS, *_CFP_REFERENCE_FOLDS)
            photos = datasets.load_cfp(reference or beside / "cfp", folds, skip_lfw_people=True)
            return PhotoSet(tuple(photos), cropped=True)
        case "cfp-fp":
            return PhotoSet(tuple(datasets.load_cfp(reference or folder, _CFP_REFERENCE_FOLDS)), cropped=True)
        case _ if reference:
            return _of_folder(reference, cropped=cropped)
    raise DatasetError(f"Training a model for {protocol} needs a folder of other people.", "name_reference")


def london_half(folder: Path, start: int) -> list[LabelledPhoto]:
    """The photos of every other person of London, from position `start` of their sorted numbers."""
    people = list(datasets.by_person(datasets.load_london(folder)).values())
    return [photo for photos in people[start::2] for photo in photos]


def _open_set(folder: Path) -> list[LabelledPhoto]:
    """Of the photos that LFW's pairs use: the people with many, to enrol, and those with one, as strangers."""
    listed = _of_pairs(datasets.lfw_pairs(folder)).photos
    return [
        replace(photo, in_gallery=len(photos) > 1 and place < _ENROLLED_PHOTOS)
        for photos in datasets.by_person(sorted(listed, key=lambda photo: photo.path)).values()
        if len(photos) == 1 or len(photos) >= _LEAST_PHOTOS_TO_ENROL
        for place, photo in enumerate(photos)
    ]


def _of_gallery_and_probes(gallery: Path, probes: Path, *, cropped: bool) -> PhotoSet:
    enrolled = [replace(photo, in_gallery=True) for photo in _of_folder(gallery, cropped=cropped).photos]
    asked = _of_folder(probes, cropped=cropped).photos
    for folder, photos in ((gallery, enrolled), (probes, asked)):
        if not photos:
            raise DatasetError(f"{folder} holds nobody: it needs one sub-folder of photos a person.")
    if both := {photo.path.resolve() for photo in enrolled} & {photo.path.resolve() for photo in asked}:
        raise DatasetError(f"{min(both)} is both enrolled and a probe, so it would find itself.")
    return PhotoSet((*enrolled, *asked), cropped)


def _of_pairs(pairs: list[Pair], *, cropped: bool = False, central: bool = False) -> PhotoSet:
    if not pairs:
        raise DatasetError("The list of pairs is empty.")
    photos = dict.fromkeys(photo for pair in pairs for photo in (pair.first, pair.second))
    return PhotoSet(tuple(photos), cropped, central, "verify", tuple(pairs))


def _of_folder(folder: Path, *, cropped: bool) -> PhotoSet:
    people = find_people(folder).items()
    return PhotoSet(tuple(LabelledPhoto(path, person) for person, paths in people for path in paths), cropped)
