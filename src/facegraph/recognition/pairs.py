"""Verifying many pairs of files, with each distinct photo read and described once."""

from collections import Counter
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing
from functools import partial
from pathlib import Path

from facegraph.base.options import DEFAULT_FMR, Method, Progress
from facegraph.base.parallel import Workers
from facegraph.errors import FacegraphError
from facegraph.recognition.described import DescribedFace
from facegraph.recognition.model import Model
from facegraph.recognition.results import Verification
from facegraph.recognition.verification import FaceChoice, check_choice, decide, find_meant

# A photo, and the side of a pair that it is on, where that changes which of its faces is meant.
_Side = tuple[Path, int]
_Outcome = DescribedFace | FacegraphError


def verify_pairs(
    pairs: Sequence[tuple[Path, Path]],
    *,
    model: Model,
    cropped: bool = False,
    face: FaceChoice = None,
    method: Method = "auto",
    fmr: float = DEFAULT_FMR,
    workers: Workers | None = None,
    progress: Progress | None = None,
) -> Generator[Verification | FacegraphError, None, None]:
    """Yield what `verify` would answer or raise for each pair, in order."""
    workers = workers or Workers()
    sides = [((a, 0), (b, int(isinstance(face, tuple)))) for a, b in pairs]
    uses = Counter(side for pair in sides for side in pair)
    describe = partial(find_meant, cropped=cropped, face=face)
    judge = partial(_judge, face=face, method=method, fmr=fmr)
    with closing(
        workers.map(describe, model, list(uses), progress=progress, stage="Describing")
    ) as described:
        yield from Workers(workers.jobs).map(judge, model, _paired(sides, uses, described))


def _paired(
    pairs: Sequence[tuple[_Side, _Side]], uses: Counter[_Side], described: Iterator[_Outcome]
) -> Iterator[tuple[_Outcome, _Outcome]]:
    """`described` comes in order of first use. A photo is held only until its last."""
    held: dict[_Side, _Outcome] = {}
    for a, b in pairs:
        for side in (a, b):
            if side not in held:
                held[side] = next(described)
        yield held[a], held[b]
        for side in (a, b):
            uses[side] -= 1
            if not uses[side]:
                del held[side]


def _judge(
    model: Model, pair: tuple[_Outcome, _Outcome], *, face: FaceChoice, method: Method, fmr: float
) -> Verification | FacegraphError:
    a, b = pair
    if isinstance(a, FacegraphError):
        return a
    if isinstance(b, FacegraphError):
        return b
    check_choice((a, b), face)
    return decide(model, (a, b), method=method, fmr=fmr)
