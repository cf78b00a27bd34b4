"""Building a model from photos of reference people."""

from facegraph.recognition.training.pipeline import TrainingOptions, train, train_on_faces

__all__ = ["TrainingOptions", "train", "train_on_faces"]
