"""Choices and defaults that the Python API, the command line and the server share. Imports nothing heavy."""

from collections.abc import Callable
from typing import Literal, get_args

Method = Literal["auto", "graph", "dense"]
Decision = Literal["same", "different", "inconclusive"]
DetectorName = Literal["scout", "yunet", "viola-jones"]

# Called with the name of the stage, the items done and the items in all.
Progress = Callable[[str, int, int], None]

DEFAULT_FMR = 0.001
DEFAULT_TOP = 5
DEFAULT_PORT = 8000


def check_options(*, method: str = "auto", fmr: float = DEFAULT_FMR, top: int = DEFAULT_TOP) -> None:
    """Raise ValueError, naming the value, for an option that makes no sense."""
    if method not in get_args(Method):
        raise ValueError(f"method must be one of {', '.join(get_args(Method))}, not {method!r}")
    if not 0 < fmr < 1:
        raise ValueError(f"fmr must be between 0 and 1, not {fmr}")
    if top < 1:
        raise ValueError(f"top must be at least 1, not {top}")
