"""A scan that runs beside the requests, and says how far it has come."""

import threading
from collections import Counter
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path

from facegraph.base.files import StrPath
from facegraph.base.parallel import Workers
from facegraph.errors import FacegraphError
from facegraph.gallery import Gallery
from facegraph.server.records import Record
from facegraph.server.remedies import message

_PROBLEMS_KEPT = 100


class _StoppedError(Exception):
    """Ends a stage that yields no files, such as grouping."""


@dataclass
class _Run:
    running: bool = False
    stopped: bool = False
    progress: tuple[str, int, int] = ("Looking for photos", 0, 0)
    files: Counter[str] = field(default_factory=Counter)
    problems: list[str] = field(default_factory=list)
    problem_count: int = 0
    error: str | None = None


class BackgroundScan:
    """Scans `folders`, which are fixed when the server starts: no request can name another."""

    def __init__(self, gallery: Gallery, folders: Sequence[StrPath], jobs: int) -> None:
        self._gallery, self._jobs = gallery, jobs
        self.folders = [Path(folder).absolute() for folder in folders]
        self._changed = threading.Condition()
        self._run = _Run()

    def start(self) -> None:
        with self._changed:
            if self.folders and not self._run.running:
                self._run = _Run(running=True)
                threading.Thread(target=self._scan, args=[self._run], name="facegraph-scan").start()

    def wait(self) -> None:
        with self._changed:
            self._changed.wait_for(lambda: not self._run.running)

    def stop(self) -> None:
        with self._changed:
            self._run.stopped |= self._run.running
        self.wait()

    def record(self) -> Record:
        with self._changed:
            run = self._run
            return {
                "running": run.running,
                "stopped": run.stopped,
                **dict(zip(("stage", "done", "total"), run.progress, strict=True)),
                "files": dict(run.files),
                "problems": list(run.problems),
                "problem_count": run.problem_count,
                "error": run.error,
            }

    def _scan(self, run: _Run) -> None:
        def progress(stage: str, done: int, total: int) -> None:
            if run.stopped:
                raise _StoppedError
            run.progress = (stage, done, total)

        try:
            scan = self._gallery.scan(self.folders, workers=Workers(self._jobs), progress=progress)
            with closing(scan):
                for file in scan:
                    self._count(run, file.status or "unreadable", file.error)
                    if run.stopped:
                        break
        except _StoppedError:
            pass
        except FacegraphError as error:
            run.error = message(error)
        except BaseException:
            run.error = "an unexpected error, which the server has printed."
            raise
        finally:
            with self._changed:
                run.running = False
                self._changed.notify_all()

    def _count(self, run: _Run, status: str, error: FacegraphError | None) -> None:
        with self._changed:
            run.files[status] += 1
            run.problem_count += error is not None
            if error and len(run.problems) < _PROBLEMS_KEPT:
                run.problems.append(message(error))
