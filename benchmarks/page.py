"""How long each view of the page takes to appear, in Chromium, on a copy of a gallery.

    python benchmarks/page.py GALLERY

A view has appeared when its list is drawn and the faces on the screen have their pictures.
"""

import argparse
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from playwright.sync_api import sync_playwright

RUNS = 5
DRAWN = """(selector) => document.querySelector(selector) && [...document.querySelectorAll("#view .picture:empty")]
    .every((each) => each.matches(".absent, .photos *") || each.getBoundingClientRect().top > innerHeight)"""


def steps(page):
    """Each step's label, what the user does, and what then appears."""

    def tab(name):
        return lambda: page.locator(f"header a[href='#{name}']").dispatch_event("click")

    def click(selector):
        return lambda: page.locator(selector).first.dispatch_event("click")

    def name_a_group():
        page.locator(".group input").first.fill("Someone new")
        page.locator(".group").first.evaluate("card => card.id = 'named'")
        page.keyboard.press("Enter")

    return [
        ("People", tab("people"), ".person"),
        ("A person's photos", click(".person"), ".profile ~ * :is(.tile, .blank)"),
        ("A person's faces", click(".tabs a:nth-child(2)"), ".faces .tile"),
        ("Review", tab("review"), ".asking .mosaic img, .blank"),
        ("Photos", tab("photos"), ".photos .tile"),
        ("Unnamed groups", tab("unnamed"), ".group"),
        ("Naming the largest group", name_a_group, ".groups:not(:has(#named))"),
        ("Undoing that", click(".notice button"), ".notice:not(:has(kbd))"),
        ("All unnamed faces", click(".tabs a:nth-child(2)"), ".faces .tile"),
    ]


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument(
        "gallery", metavar="GALLERY", type=Path, help="a gallery with people and unnamed groups"
    )
    with tempfile.TemporaryDirectory() as folder:
        copy = shutil.copy(parser.parse_args().gallery, folder)
        command = [sys.executable, "-m", "facegraph", "serve", copy, "--port", "0"]
        with (
            subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server,
            sync_playwright() as playwright,
        ):
            try:
                link = next(line for line in server.stdout if "http://" in line).split()[-1]
                browser = playwright.chromium.launch(
                    executable_path=shutil.which("chromium"), args=["--disable-gpu"]
                )
                page = browser.new_page(viewport={"width": 1280, "height": 800})
                page.goto(link)
                page.get_by_role("link", name="Library").click()
                print(
                    ", ".join(
                        " ".join(each.split()) for each in page.locator(".figures div").all_inner_texts()
                    )
                )
                seconds = {}
                for label, act, selector in steps(page) * RUNS:
                    start = time.perf_counter()
                    act()
                    page.wait_for_function(DRAWN, arg=selector)
                    seconds.setdefault(label, []).append(time.perf_counter() - start)
            finally:
                server.terminate()
    for label, times in seconds.items():
        print(f"{label:26} median {statistics.median(times):.2f} s, slowest {max(times):.2f} s")


if __name__ == "__main__":
    main()
