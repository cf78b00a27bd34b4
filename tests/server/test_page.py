"""The page in real Chromium. Screenshots go to FACEGRAPH_TEST_SCREENSHOTS, if that names a folder."""

import os
import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageOps
from playwright.sync_api import expect, sync_playwright

import facegraph

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-quic", "--disable-gpu"]
MARKUP = "<img src=x onerror=alert(1)> Zoë"


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if chromium is None:
        (pytest.fail if os.environ.get("FACEGRAPH_TEST_STRICT") else pytest.skip)("needs chromium on PATH")
    expect.set_options(timeout=30_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=QUIET)


@pytest.fixture
def page(browser, server):
    """Logged in by the printed link. Fails on a script error, a blocked asset or an outside request."""
    page = browser.new_page(viewport={"width": 1100, "height": 800})
    problems = []
    page.on("pageerror", problems.append)
    page.on("dialog", problems.append)
    page.on("console", lambda line: "Content Security Policy" in line.text and problems.append(line.text))
    allowed = (str(server.client.base_url), "blob:", "data:")
    page.on("request", lambda request: request.url.startswith(allowed) or problems.append(request.url))
    # Interception starts late otherwise, and a key can outrun it.
    page.on("filechooser", lambda chooser: None)
    page.goto(server.link)
    yield page
    page.close()
    assert not problems


def look(page, name):
    """Check the page at both widths, and keep what it looked like."""
    for label, width in (("phone", 360), ("desk", 1100)):
        page.set_viewport_size({"width": width, "height": 800})
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        if folder := os.environ.get("FACEGRAPH_TEST_SCREENSHOTS"):
            page.screenshot(path=Path(folder, f"{name}-{label}.png"), full_page=True)


def test_the_link_logs_in_and_a_wrong_token_does_not(page, server):
    expect(page.get_by_role("heading", name="Is it the same person?")).to_be_visible()
    assert "token" not in page.url
    look(page, "start")
    page.goto(f"{server.client.base_url}#token=wrong")
    expect(page.get_by_text("That token was not accepted")).to_be_visible()
    look(page, "login")
    page.keyboard.type(server.link.split("token=")[1] + "\n")
    page.get_by_role("link", name="People").click()
    expect(page.get_by_role("heading", name="1 person")).to_be_visible()


def test_two_photos_give_a_decision_its_evidence_and_a_morph(page, portraits, tmp_path):
    ImageOps.mirror(Image.open(portraits["grace_hopper"])).save(tmp_path / "mirrored.jpg")
    page.get_by_label("First photo").set_input_files(portraits["grace_hopper"])
    page.get_by_label("Second photo").set_input_files(tmp_path / "mirrored.jpg")
    expect(page.get_by_role("heading", name="The same person", exact=True)).to_be_visible()
    look(page, "compare")
    assert page.locator("#evidence").evaluate("image => image.naturalWidth") > 500

    frames = set()
    for key in ("ArrowLeft", "Home", "End"):
        page.get_by_role("slider").press(key)
        frames.add(page.locator("#morph").evaluate("canvas => canvas.toDataURL()"))
    assert len(frames) == 3

    page.get_by_label("Second photo").set_input_files(
        {"name": "<b>.jpg", "mimeType": "image/jpeg", "buffer": b"?"}
    )
    expect(page.get_by_text("<b>.jpg: not an image")).to_be_visible()
    expect(page.locator("#verdict")).to_be_hidden()


def test_the_morph_moves_a_point_along_the_flow(page):
    brightest = page.evaluate(
        """async () => {
        const dot = (x, y) => {
            const canvas = Object.assign(document.createElement("canvas"), {width: 20, height: 20});
            canvas.getContext("2d").fillStyle = "white";
            canvas.getContext("2d").fillRect(x, y, 1, 1);
            return canvas.toDataURL().split(",")[1];
        };
        const canvas = document.createElement("canvas");
        const flow = Array(20).fill(Array(20).fill([4, 8]));
        const {morphPainter} = await import("./morph.js");
        const paint = await morphPainter(canvas, {a: dot(5, 5), b: dot(13, 9), flow});
        return [0, 0.5, 1].map((position) => {
            paint(position);
            const {data} = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
            const pixel = data.findIndex((value, index) => index % 4 === 0 && value === 255) / 4;
            const scale = canvas.width / 20;
            return [Math.floor((pixel % canvas.width) / scale), Math.floor(pixel / canvas.width / scale)];
        });
    }"""
    )
    assert brightest == [[5, 5], [9, 7], [13, 9]]


def test_each_face_gets_a_named_box_in_its_place(page, server, builtin, portraits, tmp_path):
    pair = np.hstack([builtin.find_faces(path)[0].portrait for path in portraits.values()])
    Image.fromarray(pair).save(tmp_path / "pair.png")
    with facegraph.Gallery(server.gallery_path) as gallery:
        gallery.rename("Grace", MARKUP)
        (known,) = (match for match in gallery.identify(pair) if match.person)
    page.get_by_role("link", name="Identify").click()
    page.get_by_label("A photo").set_input_files(tmp_path / "pair.png")
    expect(page.get_by_text("2 faces found, 1 recognised.")).to_be_visible()
    expect(page.locator(".box.known")).to_contain_text(MARKUP)
    expect(page.get_by_role("cell", name=MARKUP)).to_have_count(2)
    look(page, "identify")
    scene, box = (page.locator(selector).bounding_box() for selector in (".scene img", ".box.known"))
    shown = np.array([box["x"] - scene["x"], box["y"] - scene["y"], box["width"], box["height"]])
    assert shown * pair.shape[1] / scene["width"] == pytest.approx(known.box, abs=2)


def test_people_are_enrolled_renamed_and_forgotten_by_keyboard_alone(page, server, portraits):
    def tab_to(locator):
        for _ in range(25):
            page.keyboard.press("Tab")
            if locator.evaluate("element => element === document.activeElement"):
                return
        pytest.fail(f"the keyboard cannot reach {locator}")

    def press(role, name):
        tab_to(page.get_by_role(role, name=name, exact=True))
        page.keyboard.press("Enter")

    press("link", "People")
    tab_to(page.get_by_label("Name", exact=True))
    page.keyboard.type(MARKUP)
    tab_to(page.get_by_label("Their photos"))
    with page.expect_file_chooser() as chooser:
        page.keyboard.press("Space")
    chooser.value.set_files([portraits["eileen_collins"], __file__])
    press("button", "Enrol")
    expect(page.get_by_text(f"1 photo added for {MARKUP}.")).to_contain_text("test_page.py: not an image")
    look(page, "people")

    press("button", f"Rename {MARKUP}")
    page.keyboard.type("Eileen\n")
    press("button", "Forget Grace")
    look(page, "forget")
    page.keyboard.press("Escape")
    press("button", "Forget Grace")
    press("button", "Forget")
    expect(page.get_by_text("Grace is forgotten.")).to_be_visible()
    assert server.client.get("/api/people").json() == [{"person": "Eileen", "faces": 1}]
