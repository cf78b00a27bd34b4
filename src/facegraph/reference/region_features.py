"""The feature vector of each region: one of the 2014 paper's three, or a user's own function."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from facegraph.base.arrays import Bytes, Floats, Integers
from facegraph.base.supplied import SuppliedFunctions, name_of, patterned
from facegraph.detection.face import CROP_SIZE
from facegraph.errors import ModelError, TrainingError
from facegraph.features import fplbp, lbp, lgbp
from facegraph.features.fplbp import FOUR_PATCH_CODES
from facegraph.features.lbp import UNIFORM_CODES
from facegraph.reference.regions import grid, region_histograms

# From a grey (100, 100) crop and r regions, as rows of (top, left, bottom, right), to (r, d) numbers.
FeatureFunction = Callable[[Bytes, Integers], Floats]

BUILT_IN: dict[str, FeatureFunction] = {
    "lbp": lambda crop, regions: region_histograms(lbp(crop), regions, bins=UNIFORM_CODES),
    "lgbp": lambda crop, regions: region_histograms(lgbp(crop), regions, bins=UNIFORM_CODES),
    "fplbp": lambda crop, regions: region_histograms(fplbp(crop), regions, bins=FOUR_PATCH_CODES),
}
_supplied = SuppliedFunctions(patterned(CROP_SIZE, CROP_SIZE), grid(2))


def supply_features(function: FeatureFunction) -> None:
    """Hand over the feature function that a saved model was trained with, before using that model.

    A model file holds no code. It holds what the function made of a test pattern, and is recognised by that.
    """
    _supplied.add(function)


@dataclass(frozen=True, eq=False)
class RegionFeatures:
    """A feature function as it is saved: its name and, for a user's own, a sample of its output."""

    name: str
    sample: Floats | None = None

    @classmethod
    def of(cls, features: str | FeatureFunction) -> "RegionFeatures":
        if isinstance(features, str):
            if features not in BUILT_IN:
                raise TrainingError(f"Unknown features {features!r}: choose from {', '.join(BUILT_IN)}.")
            return cls(features)
        name = name_of(features)
        own = cls(name, _checked(name, _supplied.sample(features), len(grid(2))))
        supply_features(features)
        vars(own)["_own_function"] = features  # so that it travels with the model to a cluster's workers
        return own

    def __call__(self, crop: Bytes, regions: Integers) -> Floats:
        if self.sample is not None:
            return _checked(self.name, self._own_function(crop, regions), len(regions))
        if self.name not in BUILT_IN:
            raise ModelError(f"This model uses the features {self.name!r}, which this version does not have.")
        return BUILT_IN[self.name](crop, regions)

    @cached_property
    def _own_function(self) -> FeatureFunction:
        if function := _supplied.find(np.asarray(self.sample)):
            return function
        raise ModelError(
            f"This model needs the feature function {self.name!r}, and a model file holds no code. "
            "Use it from Python, after passing that same function to "
            "facegraph.reference.region_features.supply_features."
        )


def _checked(name: str, output: Floats, region_count: int) -> Floats:
    vectors = np.asarray(output, np.float32)
    if (
        vectors.ndim != 2
        or len(vectors) != region_count
        or vectors.shape[1] < 3
        or not np.isfinite(vectors).all()
    ):
        raise ModelError(
            f"The feature function {name!r} must return a row of at least 3 finite numbers for each region; "
            f"for {region_count} regions it returned shape {vectors.shape}."
        )
    return vectors
