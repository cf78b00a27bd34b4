"""A user's own table of labelled pairs."""

import os
from collections import Counter
from contextlib import suppress
from pathlib import Path

import numpy as np

from facegraph.base.tables import PairRow, read_pairs
from facegraph.evaluation.datasets import DatasetError, LabelledPhoto, Pair

_FOLDS = 10
_WORDS = {"true": 1, "yes": 1, "same": 1, "false": 0, "no": 0, "different": 0}


def read_labelled_pairs(table: Path) -> list[Pair]:
    """The rows of a CSV file with the columns `a`, `b`, `same` and, if wanted, `fold`.

    Paths are relative to the table. Photos that true pairs link are one person, named after the first of them.
    """
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    rows = read_pairs(table, extra=("same", "fold"))
    same = np.array([_is_same(row) for row in rows], bool)
    if min(same.sum(), (~same).sum()) < 2:
        raise DatasetError(f"{table} needs at least two pairs of one person, and two of different people.")

    cells = [os.path.normpath(cell) for row in rows for cell in (row.a, row.b)]
    names, ends = np.unique(cells, return_inverse=True)
    ends = ends.reshape(-1, 2)
    people = connected_components(coo_array((same[same], tuple(ends[same].T)), (len(names),) * 2))[1]
    first_names = names[np.unique(people, return_index=True)[1]][people]
    photos = [
        LabelledPhoto(table.parent / name, person)
        for name, person in zip(names.tolist(), first_names.tolist(), strict=True)
    ]
    folds = _folds([row.extra["fold"] for row in rows], same.tolist(), table)
    pairs = [Pair(photos[a], photos[b], fold) for (a, b), fold in zip(ends, folds, strict=True)]
    for row, pair, labelled_same in zip(rows, pairs, same, strict=True):
        if pair.same != labelled_same:
            raise DatasetError(
                f"{row.place}: called different people, though other rows make them one person"
            )
    return pairs


def _is_same(row: PairRow) -> bool:
    if row.error:
        raise DatasetError(str(row.error))
    cell = row.extra["same"]
    with suppress(ValueError):
        if (label := float(_WORDS.get(cell.lower(), cell))) in (0, 1):
            return label == 1
    raise DatasetError(f"{row.place}: the column same needs 1 or 0, not {cell!r}")


def _folds(cells: list[str], same: list[bool], table: Path) -> list[int]:
    if any(cells):
        if not all(cells) or len(set(cells)) < 2:
            raise DatasetError(
                f"{table}: fill the column fold in every row, with two or more different folds."
            )
        return [int(fold) for fold in np.unique(cells, return_inverse=True)[1]]
    # Runs of rows, since a table's neighbouring pairs often share a person. Each fold gets both kinds.
    totals, seen, folds = Counter(same), Counter[bool](), []
    for kind in same:
        folds.append(seen[kind] * min(_FOLDS, *totals.values()) // totals[kind])
        seen[kind] += 1
    return folds
