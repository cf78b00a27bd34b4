"""Measuring a model end to end, on the public protocols or on any folder of people."""

from facegraph.evaluation.protocols import PROTOCOLS
from facegraph.evaluation.results import Evaluation
from facegraph.evaluation.runner import evaluate

__all__ = ["PROTOCOLS", "Evaluation", "evaluate"]
