"""`faces`: the faces of photos, with no gallery."""

from contextlib import closing
from typing import Annotated

import typer

from facegraph.base.wording import counted
from facegraph.cli import options, streams, terminal
from facegraph.cli.models import announced_model
from facegraph.cli.paths import photos_in
from facegraph.cli.remedies import worded
from facegraph.cli.terminal import Status
from facegraph.errors import FacegraphError


def faces(
    paths: options.Paths,
    embeddings: Annotated[
        bool, typer.Option("--embeddings", help="Add each face's vector to the JSON. Implies --json.")
    ] = False,
    min_size: Annotated[int, typer.Option(min=0, metavar="PIXELS", help="Leave out smaller faces.")] = 0,
    model: options.ModelName = None,
    cropped: options.Cropped = False,
    jobs: options.Jobs = None,
    cluster: options.ClusterAddress = None,
    as_json: options.Json = False,
) -> Status:
    """List the faces of photos: place, confidence, landmarks and pose."""
    from facegraph.base.parallel import Workers
    from facegraph.recognition.batches import faces_many
    from facegraph.server.records import faces_record

    photos, loaded, failures = photos_in(paths), announced_model(model), 0
    with Workers(jobs, cluster) as workers, terminal.progress_bars() as progress:
        outcomes = faces_many(
            photos, model=loaded, cropped=cropped, min_size=min_size, workers=workers, progress=progress
        )
        with closing(outcomes):
            for photo, outcome in zip(photos, outcomes, strict=True):
                if as_json or embeddings:
                    terminal.record(faces_record(str(photo), worded(outcome), embeddings=embeddings))
                elif not isinstance(outcome, FacegraphError):
                    terminal.line(f"{photo}: {counted(len(outcome), 'face')}")
                    for face in outcome:
                        facts = f"confidence {face.confidence:.2f}, turned {round(face.yaw)} degrees"
                        doubt = f"; {face.reason}" if face.reason else ""
                        terminal.line(f"  {face.number} {terminal.place(face.box)}: {facts}{doubt}")
                if isinstance(outcome, FacegraphError):
                    failures += 1
                    terminal.error(outcome)
                if streams.nobody_reads():
                    break
    return Status.of_batch(failures)
