"""The 2014 paper's verification threshold (Section IV)."""

import numpy as np

from facegraph.base.arrays import Booleans, Floats


def svm_threshold(scores: Floats, same: Booleans) -> float:
    """The score at which a linear SVM changes from "different" to "same".

    Both kinds of pair weigh the same, however many there are of each. Train it on other pairs than
    those it will judge. If true pairs score no higher than the others, the result is the mean score.
    """
    from scipy.optimize import minimize

    if scores.shape != same.shape or same.all() or not same.any() or not np.isfinite(scores).all():
        raise ValueError("a threshold needs a finite score for each pair, and pairs of both kinds")
    centre, spread = float(scores.mean()), float(scores.std()) or 1.0
    signs = np.where(same, 1.0, -1.0)
    design = np.column_stack([(scores - centre) / spread, np.ones(len(scores))]) * signs[:, None]
    weights = np.where(same, 0.5 / same.sum(), 0.5 / (~same).sum())

    def squared_hinge(line: Floats) -> tuple[float, Floats]:
        shortfalls = np.maximum(1 - design @ line, 0)
        loss = weights @ shortfalls**2 + line @ line / (2 * len(scores))
        return float(loss), line / len(scores) - 2 * (weights * shortfalls) @ design

    slope, offset = minimize(squared_hinge, np.zeros(2), jac=True, tol=1e-8).x.tolist()
    return centre - spread * offset / slope if slope > 1e-9 else centre
