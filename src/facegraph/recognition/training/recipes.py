"""Which experts a model gets, and how they are fitted."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, get_args

import numpy as np

from facegraph.base.arrays import Integers
from facegraph.base.files import StrPath
from facegraph.base.options import DetectorName
from facegraph.detection.face import Face
from facegraph.errors import TrainingError
from facegraph.matching.expert import fit_dense_expert
from facegraph.networks.embedder import Embedder, EmbeddingFunction, as_embedder
from facegraph.recognition.experts import Describer, Experts
from facegraph.reference.default.patch_graph import fit_patch_graph
from facegraph.reference.region_features import FeatureFunction
from facegraph.reference.regions import Reach
from facegraph.reference.rfg2014 import fit_rfg2014

EXPERTS = ("graph", "network", "dense")
# Each recipe, and the options that only it has.
RECIPES = {
    "default": (),
    "rfg2014": ("features", "hashing", "reach", "weigh_regions", "weigh_nodes"),
    "him2009": ("one_level", "hard", "structure"),
}


@dataclass(frozen=True, kw_only=True)
class Recipe:
    """The options of `train` that choose the experts.

    Attributes
    ----------
    recipe
        "default", "rfg2014" for the 2014 paper, or "him2009" for the 2009 paper.
    embedder
        A face network: "sface", "dlib", an ONNX file, a function or an `Embedder`. It needs the yunet detector.
    experts
        Those to keep, of "graph", "network" and "dense". The network also needs an `embedder`.
    features, hashing, reach, weigh_regions, weigh_nodes
        For rfg2014: see `fit_rfg2014`.
    one_level, hard, structure
        For him2009: see `fit_dense_expert`.
    """

    recipe: str = "default"
    detector: DetectorName | None = None
    embedder: Embedder | StrPath | EmbeddingFunction | None = None
    experts: Sequence[str] = EXPERTS
    features: str | FeatureFunction | None = None
    hashing: bool = False
    reach: Reach = "row"
    weigh_regions: bool = True
    weigh_nodes: bool = True
    one_level: bool = False
    hard: bool = False
    structure: bool = True
    seed: int = 0

    def __post_init__(self) -> None:
        if self.recipe not in RECIPES:
            raise TrainingError(f"There is no recipe {self.recipe!r}. Choose among {', '.join(RECIPES)}.")
        for recipe, options in RECIPES.items():
            for option in options:
                if recipe != self.recipe and getattr(self, option) != getattr(Recipe, option):
                    raise TrainingError(f"The option {option} belongs to the recipe {recipe}.")
        if self.reach not in get_args(Reach):
            raise TrainingError(f"There is no reach {self.reach!r}. Choose row or face.")
        if self.recipe == "him2009" and (self.embedder or "dense" not in self.experts):
            raise TrainingError("In the recipe him2009 the dense matcher decides alone, with no network.")
        if self.detector not in (None, *get_args(DetectorName)):
            raise TrainingError(
                f"There is no detector {self.detector!r}. Choose scout, yunet or viola-jones."
            )
        if self.embedder and self.detector not in (None, "yunet"):
            raise TrainingError("A face network needs landmarks, which only the detector yunet gives.")
        if not set(self.experts) <= set(EXPERTS):
            raise TrainingError(f"Choose experts among {', '.join(EXPERTS)}, not {self.experts!r}.")
        if "graph" not in self.experts and not ("network" in self.experts and self.embedder):
            raise TrainingError("A model needs the graph or a network, since only they make templates.")
        if self.embedder is not None:  # Once, and before any photo is read.
            object.__setattr__(self, "embedder", as_embedder(self.embedder))

    @property
    def network(self) -> Embedder | None:
        return None if self.embedder is None else as_embedder(self.embedder)

    @property
    def detector_name(self) -> DetectorName:
        return self.detector or ("yunet" if self.embedder else "scout")


def fit_experts(
    faces: Sequence[Face], people: Integers, asked: Recipe, strangers: Sequence[Face] = ()
) -> Experts:
    """`strangers` are unlabelled faces, from which the default graph learns how casual photos vary."""
    crops, yaws = np.stack([face.crop for face in faces]), np.array([face.yaw for face in faces], np.float32)
    people = np.unique(people, return_inverse=True)[1]
    own: dict[str, Any] = {option: getattr(asked, option) for option in RECIPES[asked.recipe]}
    graph: Describer | None = None
    if "graph" in asked.experts and asked.recipe == "rfg2014":
        own["features"] = asked.features or "lbp"
        graph = fit_rfg2014(crops, people, yaws, **own, seed=asked.seed)
    elif "graph" in asked.experts:
        graph = fit_patch_graph(
            crops, people, yaws, strangers=[face.crop for face in strangers], seed=asked.seed
        )
    printed = {"preset": "him2009", **own} if asked.recipe == "him2009" else {}
    dense = (
        fit_dense_expert(crops, people, yaws, **printed, seed=asked.seed)
        if "dense" in asked.experts
        else None
    )
    return Experts(graph, asked.network if "network" in asked.experts else None, dense)
