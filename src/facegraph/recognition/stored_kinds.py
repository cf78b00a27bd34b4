"""The vocabulary of the model file: each kind of node that it may hold, and that kind's keys.

The names on the left and the keys are the format, and never change. The code's own names are free to: a class
is found by its path, and a key is written `key=attribute` where the two differ.
"""

KINDS = {
    "Model": (
        "recognition.model.Model",
        "detector recipe experts calibration labels credit validation offsets takes_any_crop former_identity",
    ),
    "Experts": ("recognition.experts.Experts", "describer=graph embedder=network dense"),
    "Calibration": ("recognition.calibration.Calibration", "templates dense both margin tail_stretch"),
    "Fusion": ("recognition.calibration.Fusion", "weights offsets true_scores"),
    "Offsets": (
        "recognition.offsets.Offsets",
        "crowd layer biases output floor least_length novelties caution missing_kinds",
    ),
    "MissingKinds": ("recognition.offsets.MissingKinds", "directions usual gain"),
    "Crowd": ("recognition.offsets.Crowd", "centres usual whitening"),
    "Embedder": (
        "networks.embedder.Embedder",
        "name dimension onnx mean scale bgr centre profile_shift kind size sample",
    ),
    "DenseExpert": ("matching.expert.DenseExpert", "poses scorer strangers"),
    "LearntScorer": ("matching.default.learnt.LearntScorer", "mean_faces views metrics"),
    "PrintedScorer": ("matching.printed.PrintedScorer", "preset shapes weights"),
    "ShapeModel": ("matching.shape.ShapeModel", "mean precisions"),
    "View": ("matching.default.views.View", "turn mean_maps mean_histograms cohort"),
    "Metric": ("matching.default.metric.Metric", "projections chance weights"),
    "MeanFace": ("matching.default.poses.MeanFace", "maps anchors"),
    "Preset": ("matching.presets.Preset", "levels features truncation support hard"),
    "Level": ("matching.presets.Level", "block reach blur smoothness iterations step"),
    "PatchGraph": ("reference.default.patch_graph.PatchGraph", "descriptor nodes common_looks"),
    "PatchDescriptor": (
        "reference.default.patch_graph.PatchDescriptor",
        "vocabulary of_codes network of_rows",
    ),
    "Projection": ("reference.default.patch_graph.Projection", "mean matrix"),
    "Vocabulary": ("reference.default.vocabulary.Vocabulary", "mean axes words sharpness"),
    "PatchNetwork": ("features.patch_network.PatchNetwork", "onnx cells"),
    "ReferenceFaceGraph": (
        "reference.rfg2014.ReferenceFaceGraph",
        "matcher edges region_weights scale centralities",
    ),
    "RegionMatcher": ("reference.region_matcher.RegionMatcher", "features projection search"),
    "RegionFeatures": ("reference.region_features.RegionFeatures", "name sample"),
    "ExactSearch": ("reference.region_search.ExactSearch", "levels first_photos reach"),
    "HashedSearch": ("reference.region_search.HashedSearch", "hashes first_photos reach"),
    "NodeScale": ("reference.basis.NodeScale", "means spreads"),
}


def attributes(kind: str) -> dict[str, str]:
    """The attribute that each key of a kind is kept in."""
    return {entry.split("=")[0]: entry.split("=")[-1] for entry in KINDS[kind][1].split()}
