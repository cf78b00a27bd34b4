"""Which experts a model gets, and how they are fitted."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import get_args

import numpy as np

from facegraph.base.arrays import Integers
from facegraph.base.options import DetectorName
from facegraph.detection.face import Face
from facegraph.errors import TrainingError
from facegraph.matching.expert import fit_dense_expert
from facegraph.networks.embedder import Embedder
from facegraph.recognition.experts import Describer, Experts
from facegraph.reference.default.patch_graph import fit_patch_graph
from facegraph.reference.region_features import FeatureFunction
from facegraph.reference.rfg2014 import fit_rfg2014

EXPERTS = ("graph", "network", "dense")


@dataclass(frozen=True, kw_only=True)
class Recipe:
    """The options of `train` that choose the experts.

    Attributes
    ----------
    recipe
        "default", or "rfg2014" for the 2014 paper.
    embedder
        A face network, from `facegraph.networks.embedder`. It needs the yunet detector.
    experts
        Those to keep, of "graph", "network" and "dense". The network also needs an `embedder`.
    features, hashing
        For rfg2014: see `fit_rfg2014`.
    """

    recipe: str = "default"
    detector: DetectorName | None = None
    embedder: Embedder | None = None
    experts: Sequence[str] = EXPERTS
    features: str | FeatureFunction | None = None
    hashing: bool = False
    seed: int = 0

    def __post_init__(self) -> None:
        if self.recipe not in ("default", "rfg2014"):
            raise TrainingError(f"There is no recipe {self.recipe!r}. Choose default or rfg2014.")
        if self.recipe != "rfg2014" and (self.features or self.hashing):
            raise TrainingError("Features and hashing belong to the recipe rfg2014.")
        if self.detector not in (None, *get_args(DetectorName)):
            raise TrainingError(f"There is no detector {self.detector!r}. Choose viola-jones or yunet.")
        if self.embedder and self.detector == "viola-jones":
            raise TrainingError("A face network needs landmarks, which only the detector yunet gives.")
        if not set(self.experts) <= set(EXPERTS):
            raise TrainingError(f"Choose experts among {', '.join(EXPERTS)}, not {self.experts!r}.")
        if "graph" not in self.experts and not ("network" in self.experts and self.embedder):
            raise TrainingError("A model needs the graph or a network, since only they make templates.")

    @property
    def detector_name(self) -> DetectorName:
        return self.detector or ("yunet" if self.embedder else "viola-jones")


def fit_experts(faces: Sequence[Face], people: Integers, asked: Recipe) -> Experts:
    crops, yaws = np.stack([face.crop for face in faces]), np.array([face.yaw for face in faces], np.float32)
    people = np.unique(people, return_inverse=True)[1]
    graph: Describer | None = None
    if "graph" in asked.experts and asked.recipe == "rfg2014":
        features = asked.features or "lbp"
        graph = fit_rfg2014(crops, people, yaws, features=features, hashing=asked.hashing, seed=asked.seed)
    elif "graph" in asked.experts:
        graph = fit_patch_graph(crops, people, yaws, seed=asked.seed)
    dense = fit_dense_expert(crops, people, yaws, seed=asked.seed) if "dense" in asked.experts else None
    return Experts(graph, asked.embedder if "network" in asked.experts else None, dense)
