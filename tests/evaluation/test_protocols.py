from collections import Counter

import pytest

from facegraph.errors import FacegraphError
from facegraph.evaluation import datasets
from facegraph.evaluation.protocols import PROTOCOLS, load_reference_set, load_test_set


@pytest.mark.parametrize(
    ("protocol", "people", "reference_people", "probes"),
    [
        ("london", 51, 51, {"three-quarter": 204, "profile": 204}),
        ("pointing04", 15, 102, {"pan up to 45": 525, "pan over 45": 450}),
        ("yaleb", 20, 102, {"light up to 50": 557, "light 50 to 77": 313, "light over 77": 372}),
        ("lfw", 4281, 218, {"": 7701}),
        ("cfp-fp", 150, 200, {"frontal": 1168, "profile": 585}),
    ],
)
def test_protocols_have_their_sizes_and_share_nobody(faces_dir, protocol, people, reference_people, probes):
    folder = faces_dir / protocol.removesuffix("-fp")
    test, reference = load_test_set(protocol, folder), load_reference_set(protocol, folder)

    assert (len(test.people), len(reference.people)) == (people, reference_people)
    assert not test.people & reference.people
    assert Counter(photo.condition for photo in test.photos if not photo.in_gallery) == probes
    assert sum(photo.in_gallery for photo in test.photos) == (0 if test.pairs else people)
    assert all(photo.path.is_file() for photo in test.photos + reference.photos)


@pytest.mark.parametrize(("protocol", "folds", "pairs"), [("lfw", 10, 300), ("cfp-fp", 3, 350)])
def test_each_fold_has_as_many_true_pairs_as_false(faces_dir, protocol, folds, pairs):
    test = load_test_set(protocol, faces_dir / protocol.removesuffix("-fp"))
    counts = Counter((pair.fold, pair.first.person == pair.second.person) for pair in test.pairs)
    assert list(counts.values()) == [pairs] * 2 * folds


def test_londons_labels_cover_its_people(faces_dir):
    labels = datasets.london_labels(faces_dir / "london")
    assert labels.keys() == datasets.by_person(datasets.load_london(faces_dir / "london")).keys()
    assert labels["001"] == {"gender": "female", "ethnicity": "white"}


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_a_wrong_folder_is_named(tmp_path, protocol):
    with pytest.raises(FacegraphError, match="absent"):
        load_test_set(protocol, tmp_path / "absent")


@pytest.mark.parametrize("content", ["", "10 300\n", "10 300\nAda one two\n", "1 0\nAda 1 2\n"])
def test_a_damaged_list_of_pairs_is_refused(tmp_path, content):
    (tmp_path / "pairs.txt").write_text(content)
    with pytest.raises(datasets.DatasetError):
        load_test_set("lfw", tmp_path)
