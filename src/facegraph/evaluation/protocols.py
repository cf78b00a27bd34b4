"""Who is tested and who is trained on, in each protocol. No person is on both sides."""

from dataclasses import dataclass
from pathlib import Path

from facegraph.evaluation import datasets
from facegraph.evaluation.datasets import DatasetError, LabelledPhoto, Pair
from facegraph.images.folders import find_people

PROTOCOLS = ("london", "pointing04", "yaleb", "lfw", "cfp-fp", "folder")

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
    pairs
        The pairs to verify. Without any, each photo that is not in the gallery is identified.
    """

    photos: tuple[LabelledPhoto, ...]
    cropped: bool = False
    central: bool = False
    pairs: tuple[Pair, ...] = ()

    @property
    def people(self) -> set[str]:
        return {photo.person for photo in self.photos}


def load_test_set(protocol: str, folder: Path, *, cropped: bool = False) -> PhotoSet:
    """The photos that `protocol` tests. `cropped` is for the protocol "folder"; the others know their own."""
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
        case "folder":
            return _of_folder(folder, cropped=cropped)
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
        case "folder" if reference:
            return _of_folder(reference, cropped=cropped)
    raise DatasetError("Training a model for a folder needs a folder of other people.", "name_reference")


def london_half(folder: Path, start: int) -> list[LabelledPhoto]:
    """The photos of every other person of London, from position `start` of their sorted numbers."""
    people = list(datasets.by_person(datasets.load_london(folder)).values())
    return [photo for photos in people[start::2] for photo in photos]


def _of_pairs(pairs: list[Pair], *, cropped: bool = False, central: bool = False) -> PhotoSet:
    if not pairs:
        raise DatasetError("The list of pairs is empty.")
    photos = dict.fromkeys(photo for pair in pairs for photo in (pair.first, pair.second))
    return PhotoSet(tuple(photos), cropped, central, tuple(pairs))


def _of_folder(folder: Path, *, cropped: bool) -> PhotoSet:
    people = find_people(folder).items()
    return PhotoSet(tuple(LabelledPhoto(path, person) for person, paths in people for path in paths), cropped)
