import os
import subprocess
import sys

PROGRAM = """
from facegraph.base.kernels import kernel

@kernel
def double(value):
    return 2 * value

print(double(21))
"""


def test_kernels_run_when_no_cache_can_be_written(tmp_path):
    # A file where each cache folder would go stops even the superuser.
    (tmp_path / "__pycache__").touch()
    (tmp_path / "program.py").write_text(PROGRAM)
    blocked = str(tmp_path / "__pycache__")
    environment = os.environ | {"HOME": blocked, "XDG_CACHE_HOME": blocked, "NUMBA_CACHE_DIR": blocked}
    done = subprocess.run(
        [sys.executable, tmp_path / "program.py"], env=environment, capture_output=True, check=True
    )
    assert done.stdout.strip() == b"42"
