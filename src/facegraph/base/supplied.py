"""A user's own functions. A model file holds no code, only what its function made of a test pattern."""

from collections.abc import Callable
from typing import Any

import numpy as np

from facegraph.base.arrays import Bytes, Floats

Function = Callable[..., Any]


class SuppliedFunctions:
    """The functions of one kind that this process has been handed. `pattern` are the arguments of the test."""

    def __init__(self, *pattern: object) -> None:
        self._pattern = pattern
        self._functions: list[Function] = []

    def add(self, function: Function) -> None:
        if function not in self._functions:
            self._functions.append(function)

    def sample(self, function: Function) -> Floats:
        return np.asarray(function(*self._pattern), np.float32)

    def find(self, sample: Floats) -> Function | None:
        """The latest function that gives this sample."""
        for function in reversed(self._functions):
            output = self.sample(function)
            if output.shape == sample.shape and np.allclose(
                output, sample, 1e-4, 1e-4 * np.abs(sample).mean()
            ):
                return function
        return None


def name_of(function: Function) -> str:
    return getattr(function, "__qualname__", type(function).__name__)


def patterned(*shape: int) -> Bytes:
    """A picture that is the same everywhere and always."""
    return (np.arange(np.prod(shape)).reshape(shape) ** 2 % 251).astype(np.uint8)
