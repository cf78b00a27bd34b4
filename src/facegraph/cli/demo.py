"""`demo`: sort a photo library, then enrol, identify, verify and forget, in galleries that are thrown away."""

import os
import tempfile
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from facegraph.base.options import DEFAULT_FMR
from facegraph.base.wording import counted, odds
from facegraph.cli import options, terminal
from facegraph.cli.models import announced_model
from facegraph.cli.paths import check_empty_folder
from facegraph.cli.remedies import message
from facegraph.errors import FacegraphError, PhotoError

if TYPE_CHECKING:
    from facegraph.base.parallel import Workers
    from facegraph.gallery import Gallery
    from facegraph.recognition.results import Match, Verification

People = dict[str, list[Path]]

_MOST_PEOPLE = 20
_MOST_PHOTOS = 6
_MOST_ROWS = 10


def demo(
    folder: Annotated[
        Path | None,
        typer.Argument(metavar="DIR", help="One sub-folder a person. Default: two sample portraits."),
    ] = None,
    output: Annotated[
        Path | None,
        typer.Option(
            "--output", "-o", metavar="DIR", help="Keep the sample photos here, to try other commands on."
        ),
    ] = None,
    model: options.ModelName = None,
    cropped: options.Cropped = False,
    method: options.MethodName = "auto",
    fmr: options.Rate = DEFAULT_FMR,
    jobs: options.Jobs = None,
) -> None:
    """See the whole job, on sample portraits or on a folder of people."""
    from facegraph.base.parallel import Workers
    from facegraph.cli.samples import write_samples
    from facegraph.gallery import Gallery
    from facegraph.recognition.pairs import verify_pairs

    if folder and output:
        raise FacegraphError("-o keeps the sample photos, so it does not go with DIR")
    if output:
        check_empty_folder(output)
    loaded, workers = announced_model(model), Workers(jobs)
    with tempfile.TemporaryDirectory() as scratch, Gallery(Path(scratch, "demo.db"), model=loaded) as gallery:
        known, probes = _split(folder) if folder else write_samples(output or Path(scratch))
        if not folder:
            terminal.line("Public-domain portraits of Grace Hopper (US Navy) and Eileen Collins (NASA).")
            terminal.line("The turned and relit copies are synthetic, and much easier than real photos.")

        with Gallery(Path(scratch, "library.db"), model=loaded) as library:
            photos = [photo for _, photo in _labelled(known) + _labelled(probes)]
            paths = photos if folder else [output or Path(scratch)]
            _sort_library(library, paths, known, cropped=cropped, workers=workers)

        def identify(people: People) -> None:
            labelled = _labelled(people)
            photos = [photo for _, photo in labelled]
            outcomes = gallery.identify_many(photos, cropped=cropped, method=method, fmr=fmr, workers=workers)
            _print_answers(labelled, list(outcomes))

        _heading("5. Or enrol people from a folder of each: facegraph enroll GALLERY DIR")
        enrolled: People = {}
        for outcome in gallery.enroll_many(_labelled(known), cropped=cropped, workers=workers):
            if outcome.error:
                terminal.note(f"skipped {message(outcome.error)}")
            else:
                enrolled.setdefault(outcome.name, []).append(Path(str(outcome.photo)))
        if len(enrolled) < 2:
            raise PhotoError("the demo needs a face of each of at least two people")
        terminal.table(("person", "faces"), gallery.people().items())

        _heading("6. Identify other photos: facegraph identify GALLERY PATH...")
        identify(probes)

        _heading("7. Verify pairs: facegraph verify A B")
        first, second = list(enrolled)[:2]
        pairs = [(enrolled[first][0], probes[name][0]) for name in (first, second)]
        answers = verify_pairs(pairs, model=loaded, cropped=cropped, method=method, fmr=fmr, workers=workers)
        rows = [
            (f"{first}: {a.name}", f"{name}: {b.name}", *_verdict(answer))
            for name, (a, b), answer in zip((first, second), pairs, answers, strict=True)
        ]
        terminal.table(("a", "b", "decision", "score", "strangers as high"), rows)

        _heading(f"8. Forget {second}, who is then a stranger: facegraph forget GALLERY NAME")
        gallery.forget(second)
        identify({second: probes[second]})
    terminal.line()
    terminal.line(
        f"The sample photos are in {output}." if output else "Nothing was kept. Next: facegraph --help"
    )


def _sort_library(
    library: "Gallery", paths: list[Path], known: People, *, cropped: bool, workers: "Workers"
) -> None:
    _heading("1. Scan photos where they lie: facegraph scan GALLERY PATH...")
    for file in library.scan(paths, cropped=cropped, workers=workers):
        if file.error:
            terminal.note(f"skipped {message(file.error)}")
    held = library.summary()
    terminal.line(f"{counted(held.photos, 'photo')} with {counted(held.faces, 'face')}.")

    _heading("2. See the unnamed faces by person: facegraph groups GALLERY")
    groups = library.groups()
    shown = (
        (group.id, group.size, _names(face.path for face in group.faces)) for group in groups[:_MOST_ROWS]
    )
    terminal.table(("group", "faces", "photos"), shown)

    _heading(
        "3. Name one face of each person, and the rest are recognised: facegraph name GALLERY NAME ID..."
    )
    unnamed = [face for group in groups for face in group.faces]
    for name, photos in known.items():
        theirs = os.path.abspath(photos[0])  # noqa: PTH100
        if faces := [face for face in unnamed if face.path == theirs]:
            library.name(name, max(faces, key=lambda face: face.box.width).id)
    counts = ((each.name, each.confirmed, each.recognised, each.suggested) for each in library.persons())
    terminal.table(("person", "confirmed", "recognised", "suggested"), counts)

    _heading("4. Find people, alone or together: facegraph find GALLERY NAME...")
    names = list(library.people())[:2]
    searches = [[name] for name in names] + [names] * (len(names) == 2)
    rows = ((" and ".join(each), _names(photo.path for photo in library.find(each))) for each in searches)
    terminal.table(("looking for", "photos"), rows)
    terminal.line("`facegraph xmp GALLERY` would hand these names to other photo programs, in sidecar files.")


def _names(paths: Iterable[str | None]) -> str:
    names = [Path(path or "").name for path in paths]
    return ", ".join(names[:_MOST_PHOTOS] + ["..."] * (len(names) > _MOST_PHOTOS)) or "(none)"


def _split(folder: Path) -> tuple[People, People]:
    """A few photos of each of the first people, dealt in turn to those to enrol and those to identify."""
    from facegraph.images.folders import find_people

    people = [item for item in find_people(folder, on_skip=terminal.skipped).items() if len(item[1]) > 1]
    if len(people) < 2:
        raise PhotoError(f"{folder} needs at least two sub-folders, one a person, of two or more photos")
    chosen = {name: photos[:: -(-len(photos) // _MOST_PHOTOS)] for name, photos in people[:_MOST_PEOPLE]}
    terminal.line(
        f"Up to {_MOST_PHOTOS} photos each of {len(chosen)} people. `facegraph evaluate` measures all."
    )
    known, probes = ({name: photos[start::2] for name, photos in chosen.items()} for start in (0, 1))
    return known, probes


def _labelled(people: People) -> list[tuple[str, Path]]:
    return [(name, photo) for name, photos in people.items() for photo in photos]


def _heading(text: str) -> None:
    terminal.line()
    terminal.line(text)


def _print_answers(labelled: list[tuple[str, Path]], outcomes: "list[list[Match] | FacegraphError]") -> None:

    rows, right, wrong = [], 0, 0
    for (name, photo), outcome in zip(labelled, outcomes, strict=True):
        if isinstance(outcome, FacegraphError):
            terminal.note(f"skipped {message(outcome)}")
            rows.append((photo.name, name, "(no face read)", "", "", ""))
            continue
        answer, best = outcome[0].person, outcome[0].candidates[0]
        right += answer == name
        wrong += answer not in (name, None)
        rows.append((photo.name, name, answer or "unknown", best.person, f"{best.score:.1f}", odds(best.fmr)))
    terminal.table(("photo", "shows", "answer", "nearest", "score", "strangers as high"), rows)
    terminal.line(
        f"{counted(len(rows), 'photo')}: {right} named rightly, {wrong} wrongly, "
        f"{len(rows) - right - wrong} not named."
    )


def _verdict(answer: "Verification | FacegraphError") -> tuple[str, str, str]:

    if isinstance(answer, FacegraphError):
        return "(no face read)", "", ""
    return answer.decision, f"{answer.score:.1f}", odds(answer.fmr)
