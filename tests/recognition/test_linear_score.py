import numpy as np
import pytest

from facegraph.base.arrays import unit_length
from facegraph.recognition.conditions import CONDITIONS
from facegraph.recognition.linear_score import LinearScore, tangent_point
from facegraph.recognition.templates import Templates


@pytest.mark.parametrize("name", ["builtin", "pretrained"])
def test_the_inner_product_ranks_faces_of_any_pose_as_the_model_does(request, name, portraits):
    model = request.getfixturevalue(name)
    chance = np.random.default_rng(0)
    real = model.describe(model.find_faces(portraits["grace_hopper"]))
    parts = {
        name: unit_length(part + unit_length(chance.standard_normal((2100, part.shape[1]))))
        for name, part in real.vectors.items()
    }
    parts |= {
        "conditions": chance.dirichlet([0.2] * len(CONDITIONS), 2100),
        "offset": chance.random((2100, 1)),
    }
    everyone = Templates(model.identity, parts)
    queries, faces = everyone[:100], everyone[100:]

    linear = LinearScore(model, *tangent_point(model, faces, np.arange(2000)))
    leaders = np.argsort(-linear.queries(queries) @ linear.faces(faces).T, axis=1)[:, :10]
    best = model.score(queries, faces).argmax(axis=1)
    assert (leaders == best[:, None]).any(axis=1).mean() >= 0.95
