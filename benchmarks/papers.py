"""The 2014 paper's experiments on public face sets, as the Markdown tables of docs/papers.md.

    python benchmarks/papers.py FACES [--cache DIR] [--only TABLE ...]

FACES holds london/, pointing04/, yaleb/, lfw/ and cfp/. The cache keeps face crops and similarities, which
are biometric data, so that a second run is quick; without --cache they go to a folder that is then deleted.
Delete DIR/papers after changing the recipe.
"""

import argparse
import tempfile
import time
from pathlib import Path

import cv2
import papers_readings
import papers_retrieval
import papers_tables
from papers_study import Study
from threadpoolctl import threadpool_limits

TABLES = {
    "features": papers_tables.features,
    "weights": papers_tables.region_weights,
    "size": papers_tables.reference_size,
    "diversity": papers_tables.diversity_curve,
    "alignment": papers_tables.alignment,
    "pose": papers_tables.pose_ranges,
    "light": papers_tables.changed_light,
    "gallery": papers_tables.gallery_in_any_pose,
    "retrieval": papers_retrieval.retrieval,
    "readings": papers_readings.readings,
}


def print_table(name, rows):
    header, *body = ([cell if isinstance(cell, str) else f"{cell:.1f}" for cell in row] for row in rows)
    lines = [f"| {' | '.join(row)} |" for row in (header, ["---"] * len(header), *body)]
    print(f"## {name}\n", *lines, "", sep="\n", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("faces", type=Path)
    parser.add_argument("--cache", type=Path)
    parser.add_argument("--only", nargs="+", choices=TABLES, default=list(TABLES))
    options = parser.parse_args()
    cv2.setNumThreads(1)
    with tempfile.TemporaryDirectory() as scratch, threadpool_limits(1):
        cache = options.cache or Path(scratch)
        (cache / "papers").mkdir(mode=0o700, parents=True, exist_ok=True)
        study = Study(options.faces.resolve(), cache)
        for name in options.only:
            print_table(name, TABLES[name](study))
    print(f"{time.process_time() / 60:.1f} minutes of CPU time")


if __name__ == "__main__":
    main()
