import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from facegraph.errors import PhotoError
from facegraph.images import decoded, reading
from facegraph.images.allowance import Allowance


def test_shares_never_exceed_the_total_and_larger_work_runs_alone():
    allowance, inside, seen, lock = Allowance(10), [], [], threading.Lock()

    def work(size):
        with allowance.share(size):
            with lock:
                inside.append(size)
                seen.append(list(inside))
            time.sleep(0.003)
            with lock:
                inside.remove(size)

    with ThreadPoolExecutor(12) as pool:
        list(pool.map(work, np.random.default_rng(0).choice([1, 2, 3, 6, 25], 80)))
    assert len(seen) == 80
    assert all(sum(sizes) <= 10 or sizes == [25] for sizes in seen)
    assert max(map(len, seen)) > 1


def test_a_photo_waits_for_the_block_of_another_but_not_for_one_that_failed(portraits, monkeypatch):
    monkeypatch.setattr(reading, "_MEMORY", Allowance(1000))
    path = portraits["grace_hopper"]
    with pytest.raises(PhotoError):
        reading.read_photo(path.read_bytes()[:5000])
    with ThreadPoolExecutor(1) as pool:
        with decoded(path) as pixels:
            other = pool.submit(reading.read_photo, path)
            time.sleep(0.1)
            assert not other.done()
        assert np.array_equal(other.result(timeout=30), pixels)
