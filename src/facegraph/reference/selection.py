"""Choosing the reference people by their diversity (2014 paper, Section IV.B)."""

from dataclasses import dataclass
from typing import Literal

import cv2
import numpy as np

from facegraph.base.arrays import Bytes, Floats, Integers
from facegraph.detection.pose import pose_bands
from facegraph.errors import TrainingError
from facegraph.reference.rasl import Decomposition, rasl, robust_pca

_THUMBNAIL = (40, 40)

_LEAST_IN_A_POSE = 3


@dataclass(frozen=True, eq=False)
class Diversity:
    """For each pose, the people who have a photo in it, and the decomposition of one such photo each."""

    poses: tuple[tuple[Integers, Decomposition], ...]
    people_count: int

    def of_each_person(self) -> Floats:
        """(N,): a person's mean squared sparse error, relative to that of the others in the same poses."""
        totals, counts = np.zeros(self.people_count), np.zeros(self.people_count)
        for members, decomposition in self.poses:
            errors = np.mean(decomposition.error**2, axis=1)
            totals[members] += errors / max(errors.mean(), 1e-30)
            counts[members] += 1
        return np.divide(totals, counts, out=np.ones_like(totals), where=counts > 0)

    def curve(self, *, runs: int = 2, seed: int) -> tuple[Integers, Floats]:
        """Fig. 7: sizes from a fifth of the people to all, and the mean squared error of E at each.

        The sets are drawn at random, `runs` times, and keep the alignment found for all the people.
        """
        rng = np.random.default_rng(seed)
        shares = np.linspace(0.2, 1, 5)
        errors = np.zeros(len(shares))
        for _, decomposition in self.poses * runs:
            shuffled = rng.permutation(decomposition.aligned)
            errors += [
                np.mean(robust_pca(shuffled[: round(share * len(shuffled))])[1] ** 2) for share in shares
            ]
        return np.rint(shares * self.people_count).astype(int), errors / (runs * len(self.poses))


def measure_diversity(crops: Bytes, people: Integers, yaws: Floats, *, seed: int) -> Diversity:
    """Run RASL once a pose, on thumbnails of (n, 100, 100) crops of people numbered 0 to N - 1."""
    shuffled = np.random.default_rng(seed).permutation(len(crops))
    pose_of = pose_bands(yaws)
    poses = []
    for pose in np.unique(pose_of):
        photos = shuffled[pose_of[shuffled] == pose]
        members, firsts = np.unique(people[photos], return_index=True)
        if len(members) >= _LEAST_IN_A_POSE:
            thumbnails = np.stack([_facing_right(crops[photo], yaws[photo]) for photo in photos[firsts]])
            poses.append((members, rasl(thumbnails, margin=4, rounds=5)))
    if not poses:
        raise TrainingError(
            f"Selection needs photos of at least {_LEAST_IN_A_POSE} people in a similar pose."
        )
    return Diversity(tuple(poses), int(people.max()) + 1)


def peak_size(sizes: Integers, errors: Floats) -> int:
    """The paper's choice: where the curve's quadratic trend peaks. Without a peak, the largest size.

    A peak in the lower half does not count: any handful of photos has a large error, however alike they are.
    """
    curvature, slope, _ = np.polyfit(sizes, errors, 2)
    if curvature < 0 and sizes.max() / 2 < (peak := -slope / (2 * curvature)) < sizes.max():
        return round(float(peak))
    return int(sizes.max())


def select_people(
    crops: Bytes, people: Integers, yaws: Floats, count: int | Literal["auto"], *, seed: int
) -> Integers:
    """The `count` people whom the others explain least, in rising order of their numbers.

    "auto" takes the count from `peak_size`. A count of N or more keeps everyone.
    """
    everyone = np.arange(int(people.max()) + 1)
    if count != "auto" and count < 1:
        raise TrainingError(f"Select a positive number of people, or 'auto', not {count}.")
    if count != "auto" and count >= len(everyone):
        return everyone
    diversity = measure_diversity(crops, people, yaws, seed=seed)
    kept = peak_size(*diversity.curve(seed=seed)) if count == "auto" else count
    return np.sort(np.argsort(-diversity.of_each_person(), kind="stable")[:kept])


def _facing_right(crop: Bytes, yaw: float) -> Floats:
    thumbnail = np.asarray(cv2.resize(crop, _THUMBNAIL, interpolation=cv2.INTER_AREA), np.float64)
    return thumbnail[:, ::-1] if yaw < 0 else thumbnail
