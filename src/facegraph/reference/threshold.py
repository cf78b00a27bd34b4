"""The 2014 paper's verification threshold (Section IV)."""

import numpy as np

from facegraph.base.arrays import Booleans, Floats


def svm_threshold(scores: Floats, same: Booleans) -> float:
    """The score at which a linear SVM changes from "different" to "same".

    Both kinds of pair weigh the same, however many there are of each. Train it on other pairs than
    those it will judge. If true pairs score no higher than the others, the result is the mean score.
    """
    from sklearn.svm import LinearSVC

    if scores.shape != same.shape or same.all() or not same.any() or not np.isfinite(scores).all():
        raise ValueError("a threshold needs a finite score for each pair, and pairs of both kinds")
    centre, spread = float(scores.mean()), float(scores.std()) or 1.0
    machine = LinearSVC(class_weight="balanced", dual=False).fit((scores[:, None] - centre) / spread, same)
    slope, offset = machine.coef_.item(), machine.intercept_.item()
    return centre - spread * offset / slope if slope > 0 else centre
