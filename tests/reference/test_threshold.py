import numpy as np
import pytest
from sklearn.svm import LinearSVC

from facegraph.reference.threshold import svm_threshold


@pytest.mark.parametrize("scale", [1e-4, 1, 1e3])
def test_the_threshold_lies_midway_between_two_normals_of_any_scale_and_number(scale):
    same = np.arange(11_000) < 1_000
    scores = np.random.default_rng(0).normal(np.where(same, 7, 5)) * scale
    assert svm_threshold(scores, same) == pytest.approx(6 * scale, rel=0.01)


@pytest.mark.parametrize("seed", range(3))
def test_the_threshold_is_scikit_learns(seed):
    same = np.arange(200) < 30
    scores = np.random.default_rng(seed).gamma(np.where(same, 6, 2))
    scores = (scores - scores.mean()) / scores.std()
    machine = LinearSVC(class_weight="balanced", dual=False, tol=1e-8).fit(scores[:, None], same)
    assert svm_threshold(scores, same) == pytest.approx(
        -machine.intercept_.item() / machine.coef_.item(), abs=1e-3
    )


def test_equal_scores_give_that_score():
    assert svm_threshold(np.full(4, 0.5), np.array([True, False] * 2)) == 0.5


def test_pairs_of_one_kind_are_refused():
    with pytest.raises(ValueError, match="both kinds"):
        svm_threshold(np.arange(3.0), np.ones(3, bool))
