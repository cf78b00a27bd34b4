"""The subsets of the five protocols that papers.py uses, their crops, and their figures."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from facegraph.detection.canvas import Canvas, Frame, to_grey
from facegraph.detection.face import CROP_SIZE
from facegraph.detection.viola_jones import cascade_frames
from facegraph.evaluation import metrics
from facegraph.evaluation.protocols import PhotoSet, load_reference_set, load_test_set
from facegraph.images import read_photo
from facegraph.reference.threshold import svm_threshold

PROTOCOLS = ("london", "pointing04", "yaleb", "lfw", "cfp-fp")
COLUMNS = (
    "london 3/4",
    "london profile",
    "pointing04 to 45",
    "pointing04 over 45",
    "yaleb",
    "lfw",
    "cfp-fp",
)
CONDITIONS = {"london": ("three-quarter", "profile"), "pointing04": ("pan up to 45", "pan over 45")}

# Every nth probe or pair is tested. Of CFP's reference people, the first few photos in each pose are used.
STRIDES = {"london": 1, "pointing04": 3, "yaleb": 4, "lfw": 6, "cfp-fp": 3}
CFP_PHOTOS = {"lfw": {"frontal": 4, "profile": 1}, "cfp-fp": {"frontal": 3, "profile": 3}}


def folder_of(faces, protocol):
    return faces / protocol.removesuffix("-fp")


def probe_subset(faces, protocol, stride=None):
    whole, stride = load_test_set(protocol, folder_of(faces, protocol)), stride or STRIDES[protocol]
    pairs = whole.pairs[::stride]
    if pairs:
        photos = dict.fromkeys(photo for pair in pairs for photo in (pair.first, pair.second))
    else:
        probes = [photo for photo in whole.photos if not photo.in_gallery]
        photos = [photo for photo in whole.photos if photo.in_gallery] + probes[::stride]
    return PhotoSet(tuple(photos), whole.cropped, whole.central, pairs)


def reference_subset(faces, protocol):
    whole = load_reference_set(protocol, folder_of(faces, protocol))
    if protocol not in CFP_PHOTOS:
        return whole
    photos = [
        photo for photo in whole.photos if int(photo.path.stem) <= CFP_PHOTOS[protocol][photo.condition]
    ]
    return PhotoSet(tuple(photos), whole.cropped)


def box_crops(photo_set):
    """The paper's input: each box of Viola-Jones as it is, neither levelled nor moved by the framer."""
    crops = []
    for photo in photo_set.photos:
        canvas = Canvas(read_photo(photo.path))
        shorter = min(canvas.width, canvas.height)
        frames = [frame for frame, _ in cascade_frames(canvas, shorter / 4)]
        frames = [frame for frame in frames if abs(frame.centre - canvas.whole.centre) < frame.size / 2]
        frames += [Frame(canvas.whole.centre, shorter)] * photo_set.cropped
        crops.append((to_grey(canvas.cut(frames[0], 1, CROP_SIZE)), 0.0) if frames else None)
    return crops


def number_people(photos):
    return np.unique([photo.person for photo in photos], return_inverse=True)[1]


@dataclass(frozen=True)
class Trial:
    """A protocol's tested photos. Figures are percentages, in which a photo without a face is an error."""

    protocol: str
    photo_set: PhotoSet
    crops: np.ndarray
    found: np.ndarray

    @cached_property
    def people(self):
        return number_people(self.photo_set.photos)

    @cached_property
    def pairs(self):
        """Positions of the first and second photos, whether they show one person, and the folds."""
        position = {photo: row for row, photo in enumerate(self.photo_set.photos)}
        pairs = self.photo_set.pairs
        first, second, folds = np.array([(position[p.first], position[p.second], p.fold) for p in pairs]).T
        return first, second, self.people[first] == self.people[second], folds

    def scores(self, descriptors):
        scores = descriptors @ descriptors.T
        scores[~self.found] = scores[:, ~self.found] = np.nan
        return scores

    def figures(self, scores):
        """This protocol's entries of `COLUMNS`, from the scores of all its photos against each other."""
        if self.photo_set.pairs:
            return [self.accuracy(scores)]
        return [self.rank_one(scores, condition) for condition in CONDITIONS.get(self.protocol, [""])]

    def accuracy(self, scores):
        """Verification of each fold at the threshold that a linear SVM learns from the others."""
        first, second, same, folds = self.pairs
        scores, correct = scores[first, second], 0
        scored = ~np.isnan(scores)
        for fold in np.unique(folds):
            learnt, judged = scored & (folds != fold), scored & (folds == fold)
            correct += np.sum((scores[judged] >= svm_threshold(scores[learnt], same[learnt])) == same[judged])
        return 100 * correct / len(same)

    def rank_one(self, scores, condition="", enrolled=None):
        """Identification of the probes whose condition starts so, among the protocol's gallery or another."""
        photos = self.photo_set.photos
        if enrolled is None:
            enrolled = np.flatnonzero([photo.in_gallery for photo in photos])
        probes = np.setdiff1d(
            np.flatnonzero([photo.condition.startswith(condition) for photo in photos]), enrolled
        )
        gallery = enrolled[np.argsort(self.people[enrolled])]
        return 100 * np.mean(metrics.ranks(scores[np.ix_(probes, gallery)], self.people[probes]) == 1)
