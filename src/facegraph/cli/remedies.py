"""The library's errors in the command line's words."""

import shlex
from typing import TypeVar

from facegraph.errors import FacegraphError, Remedies

Result = TypeVar("Result")

_REMEDIES: Remedies = {
    "crop": " (if the photo is one face already, use --cropped)",
    "choose_face": "; choose one with --face N (1 is the largest)",
    "reindex": " To describe its stored faces afresh, run: facegraph reindex {gallery} --model {model}",
    "name_model": " To import with another model, name it with --model.",
    "name_reference": " Name it with --reference.",
    "pull_from": " Or fetch the file on another machine, and run: facegraph models pull {name} --from DIR",
    "model_moved": " If it has moved, run: facegraph reindex {gallery} --model NEW_PATH. "
    "To do without it, run: facegraph reindex {gallery} --model builtin",
    "other_port": " Choose another with --port.",
}


def message(error: BaseException | str) -> str:
    if not isinstance(error, FacegraphError):
        return str(error)
    quoted = {name: shlex.quote(value) for name, value in error.details.items()}
    return FacegraphError(error.cause, error.remedy, **quoted).worded(_REMEDIES)


def worded(outcome: Result | FacegraphError) -> Result | str:
    """A result as it is, or an error as its message."""
    return message(outcome) if isinstance(outcome, FacegraphError) else outcome
