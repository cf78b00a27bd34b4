"""The library's errors in the words of the HTTP API."""

from facegraph.errors import FacegraphError, Remedies

_REMEDIES: Remedies = {
    "crop": " (if the photo is one face already, send cropped=true)",
    "choose_face": "; choose one by its number (1 is the largest)",
    "reindex": " Move the gallery to {model} with `facegraph reindex`.",
    "model_moved": " Move the gallery to its new path, or to another model, with `facegraph reindex`.",
}


def message(error: FacegraphError) -> str:
    return error.worded(_REMEDIES)
