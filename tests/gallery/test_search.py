"""Searches stay right while other threads and processes change the gallery."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

from facegraph.gallery import Gallery
from facegraph.recognition.scorer import Scorer

WRITER = """
import sys, facegraph
path, prefix, photo = sys.argv[1:]
with facegraph.Gallery(path) as gallery:
    for number in range(6):
        gallery.enroll(f"{prefix}{number}", photo)
        gallery.enroll("Shared", photo)
        if number % 2:
            gallery.forget(f"{prefix}{number}")
    gallery.identify(photo)
assert "faiss" not in sys.modules
"""


def candidates(gallery, photo):
    return {candidate.person for candidate in gallery.identify(photo, top=99, method="graph")[0].candidates}


def test_processes_and_threads_that_create_one_gallery_end_as_a_serial_run_would(tmp_path, photos):
    path, photo = tmp_path / "people.db", photos["Grace"][0]
    writers = [subprocess.Popen([sys.executable, "-c", WRITER, path, prefix, photo]) for prefix in "AB"]
    with Gallery(path) as gallery, ThreadPoolExecutor(3) as threads:

        def come_and_go(name):
            gallery.enroll(name, photo)
            assert name in candidates(gallery, photo)
            gallery.forget(name)
            assert name not in candidates(gallery, photo)

        while any(writer.poll() is None for writer in writers):
            list(threads.map(come_and_go, "XYZ"))
        assert [writer.returncode for writer in writers] == [0, 0]
        expected = {f"{prefix}{number}": 1 for prefix in "AB" for number in (0, 2, 4)} | {"Shared": 1}
        assert gallery.people() == expected
        assert candidates(gallery, photo) == set(expected)


def test_a_search_sees_each_change_made_through_another_connection(gallery, photos):
    probe = photos["Grace"][2]
    assert candidates(gallery, probe) == {"Eileen", "Grace"}
    with Gallery(gallery.path) as other:
        other.forget("Eileen")
        other.enroll("Collins", photos["Eileen"][0])
        assert candidates(gallery, probe) == {"Collins", "Grace"}
        other.rename("Grace", "Hopper")
        assert candidates(gallery, probe) == {"Collins", "Hopper"}


def test_someone_forgotten_between_the_two_stages_of_a_search_is_not_returned(gallery, photos, monkeypatch):
    score = Scorer.scores

    def score_then_forget(*arguments):
        with Gallery(gallery.path) as other:
            if "Grace" in other.people():
                other.forget("Grace")
        return score(*arguments)

    monkeypatch.setattr(Scorer, "scores", score_then_forget)
    (match,) = gallery.identify(photos["Grace"][2], method="dense")
    assert [candidate.person for candidate in match.candidates] == ["Eileen"]
