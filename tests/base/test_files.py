import os
import signal
import subprocess
import sys

import pytest

from facegraph.base import files
from facegraph.base.files import private_file
from facegraph.errors import FacegraphError

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs signals, links and modes")

WRITER = """
import os, sys, time
from facegraph.base.files import private_file
if sys.argv[2] == "plain":
    os.O_TMPFILE = os.O_DIRECTORY  # As on a drive that refuses it.
with private_file(sys.argv[1]) as file:
    file.write(b"faces" * 100_000)
    print("writing", flush=True)
    time.sleep(60)
"""


@pytest.fixture(params=["nameless", "plain"])
def drive(request, monkeypatch):
    """A drive on which a nameless file can be given a name, and one on which it must be copied."""
    if request.param == "plain":
        monkeypatch.setattr(files, "_link", lambda *_: False)
    return request.param


@posix_only
def test_a_file_is_new_or_replaced_whole_and_private(drive, tmp_path):
    target = tmp_path / "new" / ("é" * 127)
    for content in (b"first", b"second"):
        with private_file(target) as file:
            file.write(content)
        assert (target.read_bytes(), target.stat().st_mode & 0o777) == (content, 0o600)
        assert list(target.parent.iterdir()) == [target]


@posix_only
def test_a_mode_is_given_whatever_the_umask(drive, tmp_path):
    with private_file(tmp_path / "sidecar", mode=0o666):
        pass
    assert (tmp_path / "sidecar").stat().st_mode & 0o777 == 0o666


def test_a_failure_keeps_the_old_file(drive, tmp_path):
    (tmp_path / "out").write_bytes(b"old")
    with pytest.raises(FacegraphError, match="out cannot be written: full"), private_file(tmp_path / "out"):
        raise OSError(28, "full")
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"old"]


@posix_only
@pytest.mark.parametrize("ending", ["SIGTERM", "SIGKILL"])
def test_a_killed_writer_leaves_nothing(drive, ending, tmp_path):
    (tmp_path / "out").write_bytes(b"old")
    with subprocess.Popen([sys.executable, "-c", WRITER, tmp_path / "out", drive], stdout=-1) as writer:
        assert writer.stdout.readline() == b"writing\n"
        writer.send_signal(getattr(signal, ending))
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"old"]


def test_abandoned_partial_files_go_and_others_stay(tmp_path):
    old = ["facegraph-0123456789abcdef.partial", ".facegraph-a1b2c3d4.partial", "facegraph-notes.partial"]
    for name in old:
        (tmp_path / name).touch()
        os.utime(tmp_path / name, (0, 0))
    (in_use := tmp_path / "facegraph-fedcba9876543210.partial").touch()
    with private_file(tmp_path / "out"):
        pass
    assert {path.name for path in tmp_path.iterdir()} == {"out", in_use.name, old[2]}


@posix_only
def test_a_link_stays_a_link(tmp_path):
    (tmp_path / "link").symlink_to("backup")
    with private_file(tmp_path / "link") as file:
        file.write(b"new")
    assert (tmp_path / "link").is_symlink()
    assert (tmp_path / "backup").read_bytes() == b"new"
