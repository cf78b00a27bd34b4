"""Check that each platform of docs/install.md gets wheels only: python .ci/check_wheels.py

It asks uv's resolver and installs nothing. An installer takes the newest version allowed even when that must be
compiled, so each resolution is made as a user's would be, and then repeated with wheels alone.
"""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).parents[1]
PYTHONS = ("3.11", "3.12", "3.13", "3.14")
PYTHONS_OF_PLATFORM = {
    "x86_64-manylinux_2_28": PYTHONS,
    "aarch64-manylinux_2_28": PYTHONS,
    "aarch64-apple-darwin": PYTHONS,
    "x86_64-apple-darwin": PYTHONS[:3],
    "x86_64-pc-windows-msvc": PYTHONS,
}
OLDEST_MACOS = "14.0"


def resolve(platform: str, python: str, *arguments: str, pins: str = "") -> subprocess.CompletedProcess[str]:
    target = ["--python-platform", platform, "--python-version", python]
    return subprocess.run(
        ["uv", "pip", "compile", "--quiet", "--no-header", "--no-annotate", *target, *arguments],
        input=pins,
        capture_output=True,
        text=True,
        cwd=ROOT,
        env=os.environ | {"MACOSX_DEPLOYMENT_TARGET": OLDEST_MACOS, "UV_PYTHON_DOWNLOADS": "never"},
    )


def faults(platform: str, python: str) -> list[str]:
    newest = resolve(platform, python, "pyproject.toml", "--all-extras")
    wheels_alone = ["--only-binary", ":all:", "--no-deps"]
    resolutions = {
        "resolving": newest,
        "a user's install": resolve(platform, python, "-", *wheels_alone, pins=newest.stdout),
        "requirements.lock": resolve(
            platform, python, "-", *wheels_alone, pins=(ROOT / "requirements.lock").read_text()
        ),
    }
    return [f"{what}: {ended.stderr.strip()}" for what, ended in resolutions.items() if ended.returncode]


if __name__ == "__main__":
    targets = [(platform, python) for platform, pythons in PYTHONS_OF_PLATFORM.items() for python in pythons]
    with ThreadPoolExecutor(4) as pool:
        found = list(pool.map(faults, *zip(*targets, strict=True)))
    for (platform, python), lines in zip(targets, found, strict=True):
        print(f"{platform}, Python {python}:", "\n".join(lines) or "wheels only")
    sys.exit(any(found))
