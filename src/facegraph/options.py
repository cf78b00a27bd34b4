"""Choices and defaults that the Python API, the command line and the server share. Imports nothing heavy."""

from collections.abc import Callable
from typing import Literal

Method = Literal["auto", "graph", "dense"]
Decision = Literal["same", "different", "inconclusive"]
DetectorName = Literal["viola-jones", "yunet"]

# Called with the name of the stage, the items done and the items in all.
Progress = Callable[[str, int, int], None]

DEFAULT_FMR = 0.001
DEFAULT_TOP = 5
