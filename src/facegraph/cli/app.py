"""The table of commands, and the one place where an exception becomes an exit status."""

import functools
import sys
import traceback
from collections.abc import Callable
from typing import Annotated, Any

import typer

from facegraph import __version__
from facegraph.cli import (
    demo,
    enroll,
    evaluate,
    explain,
    faces,
    group,
    identify,
    library,
    models,
    options,
    people,
    scan,
    serve,
    terminal,
    train,
    verify,
)
from facegraph.cli.terminal import Status
from facegraph.errors import FacegraphError

Command = Callable[..., Status | None]

_PANELS: dict[str, list[Command]] = {
    "Sort a photo library": [
        demo.demo,
        scan.scan,
        library.groups,
        library.name,
        library.reject,
        library.hide,
        library.find,
        scan.xmp,
    ],
    "Recognise": [
        faces.faces,
        verify.verify,
        explain.explain,
        enroll.enroll,
        identify.identify,
        group.group,
        serve.serve,
    ],
    "Keep a gallery": [
        people.people,
        people.forget,
        people.rename,
        people.merge,
        people.remove,
        people.export,
        people.import_,
        people.reindex,
    ],
    "Models": [train.train, evaluate.evaluate],
}


def build_app() -> typer.Typer:
    app = typer.Typer(
        no_args_is_help=True,
        add_completion=False,
        rich_markup_mode="rich",
        context_settings={"help_option_names": ["-h", "--help"]},
        epilog="Exit status: 0 done (one verify: same person), 1 different or inconclusive, 2 an error.",
    )
    app.callback()(_root)
    for panel, commands in _PANELS.items():
        for command in commands:
            app.command(command.__name__.strip("_"), rich_help_panel=panel)(
                exiting(options.with_common_options(command))
            )

    models_app = typer.Typer(no_args_is_help=True, help="List, pull or show models.")
    for command in (models.list_, models.pull, models.show):
        models_app.command(command.__name__.strip("_"))(exiting(options.with_common_options(command)))
    app.add_typer(models_app, name="models", rich_help_panel="Models")
    return app


def _print_version(asked: bool) -> None:
    if asked:
        terminal.line(f"facegraph {__version__}")
        raise typer.Exit


def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """Face recognition across pose, on your own machine. Start with: facegraph demo"""


def exiting(command: Command) -> Callable[..., None]:
    """Python and Typer exit with 1 after an exception, which a script would read as "different people"."""

    @functools.wraps(command)
    def run(**options: Any) -> None:
        try:
            sys.exit(int(command(**options) or Status.DONE))
        except (FacegraphError, OSError) as error:
            terminal.error(error)
        except Exception:
            traceback.print_exc()
            terminal.error("this is a bug in facegraph; please report it with the lines above")
        sys.exit(int(Status.ERROR))

    return run
