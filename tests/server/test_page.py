"""The page in real Chromium. Screenshots go to FACEGRAPH_TEST_SCREENSHOTS, if that names a folder."""

import itertools
import os
import re
import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect, sync_playwright

from facegraph.recognition.scorer import Scorer

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-quic", "--disable-gpu"]
STALL_ENROLMENTS = """() => {
    const send = fetch;
    fetch = (address, options) => (address.includes("?name") ? new Promise(() => {}) : send(address, options));
}"""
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
def page(browser, serve_here):
    """Fails on a script error, a blocked asset or an outside request."""
    page = browser.new_page(viewport={"width": 1100, "height": 800})
    problems = []
    page.on("pageerror", lambda error: problems.append(error))
    page.on(
        "dialog", lambda dialog: dialog.accept() if dialog.type == "beforeunload" else problems.append(dialog)
    )
    page.on("console", lambda line: "Content Security Policy" in line.text and problems.append(line.text))
    allowed = ("http://127.0.0.1:", "blob:", "data:")
    page.on("request", lambda request: request.url.startswith(allowed) or problems.append(request.url))
    yield page
    page.close()
    assert not problems


def visit(page, served, view):
    page.goto(served.link)
    page.get_by_role("navigation", name="Views").get_by_role("link", name=view).click()


def look(page, name):
    """Check the page at both widths, and keep what it looked like."""
    for label, width in (("phone", 360), ("desk", 1100)):
        page.set_viewport_size({"width": width, "height": 800})
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        if folder := os.environ.get("FACEGRAPH_TEST_SCREENSHOTS"):
            page.screenshot(path=Path(folder, f"{name}-{label}.png"), full_page=True)


def sees(page, text):
    expect(page.get_by_text(text).filter(visible=True).first).to_be_visible()


def press(page, role, name):
    """By the keyboard alone."""
    target = page.get_by_role(role, name=name, exact=True).first
    expect(target).to_be_visible()
    for _ in range(40):
        if target.evaluate("element => element === document.activeElement"):
            return page.keyboard.press("Enter")
        page.keyboard.press("Tab")
    pytest.fail(f"the keyboard cannot reach {name}")


def drop(page, *paths):
    """A real drag from the desktop, which may hold folders, onto the view's title."""
    box = page.locator("#view h1").bounding_box()
    data = {"items": [], "files": list(map(str, paths)), "dragOperationsMask": 1}
    session = page.context.new_cdp_session(page)
    for step in ("dragEnter", "dragOver", "drop"):
        session.send(
            "Input.dispatchDragEvent", {"type": step, "x": box["x"] + 5, "y": box["y"] + 5, "data": data}
        )


def name_both(library):
    for name, group in zip(("Grace", "Eileen"), library.get("groups"), strict=True):
        library.send("POST", "name", name=name, id=group["group"])


def people(served):
    return {entry["person"]: entry["faces"] for entry in served.get("people")}


def test_logging_in_and_the_views_of_an_empty_gallery(page, empty):
    stale = f"{empty.client.base_url}#token=stale"
    page.goto(stale)
    sees(page, "That token was not accepted")
    look(page, "login")
    page.keyboard.type(f"{empty.link}\n")
    sees(page, "Is it the same person?")
    sees(page, "Model: builtin")
    page.goto(stale)
    sees(page, "You are still logged in")
    assert "token" not in page.url

    ways_on = {
        "People": "Enrol someone",
        "Unnamed": "facegraph serve new.db FOLDER",
        "Review": "Name more faces",
        "Photos": "facegraph serve new.db FOLDER",
        "Identify": "Nobody has a name yet",
        "Library": "facegraph models pull pretrained",
    }
    for view, way_on in ways_on.items():
        page.get_by_role("banner").get_by_role("link", name=view).click()
        sees(page, way_on)
        look(page, f"empty-{view}")

    page.route("**/api/**", lambda route: route.abort())
    sees(page, "The server does not answer")
    page.unroute("**/api/**")
    page.evaluate("sessionStorage.setItem('token', 'stale')")
    page.reload()
    sees(page, "That token was not accepted")


def test_compare_asks_which_face_and_shows_its_evidence(page, empty, scanned, tmp_path):
    visit(page, empty, "Compare")
    drop(page, scanned / "photos" / "eileen0.jpg", scanned / "photos" / "together.jpg")
    sees(page, "The second photo has 2 faces: click the one to compare.")
    expect(page.locator(".verdict")).to_have_count(0)
    page.locator(".slot").last.get_by_role("button", name="Face 2", exact=True).click()
    expect(page.get_by_role("heading", name="The same person", exact=True)).to_be_visible()
    look(page, "compare")
    assert page.locator(".evidence img").first.evaluate("image => image.naturalWidth") > 200
    frames = set()
    for key in ("ArrowLeft", "Home", "End"):
        page.get_by_role("slider").press(key)
        frames.add(page.locator(".morph canvas").evaluate("canvas => canvas.toDataURL()"))
    assert len(frames) == 3

    changing = tmp_path / "<b>.jpg"
    for content, cause in (
        (b"?", "<b>.jpg: not an image"),
        (bytes(33 * 2**20), "<b>.jpg: at 33 MiB it is too large"),
    ):
        changing.write_bytes(content)
        page.get_by_label("Second photo").set_input_files(changing)
        sees(page, cause)
    expect(page.locator(".verdict")).to_have_count(0)
    (tmp_path / "folder").mkdir()
    drop(page, tmp_path / "folder")
    sees(page, "The folder folder holds no photos.")


def morphed_dot(page, x_in_b, right):
    """Where a dot at (5, 5) lies at the morph's start, middle and end. `right` is the flow of each column."""
    return page.evaluate(
        """async ([x, right]) => {
        const dot = (x, y) => {
            const canvas = Object.assign(document.createElement("canvas"), {width: 20, height: 20});
            canvas.getContext("2d").fillStyle = "white";
            canvas.getContext("2d").fillRect(x, y, 1, 1);
            return canvas.toDataURL().split(",")[1];
        };
        const canvas = document.createElement("canvas");
        const flow = Array(20).fill(right.map((shift) => [4, shift]));
        const {morphPainter} = await import("./parts/morph.js");
        const {paint} = await morphPainter(canvas, {a: dot(5, 5), b: dot(x, 9), flow});
        return [0, 0.5, 1].map((position) => {
            paint(position);
            const {data} = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
            const pixel = data.findIndex((value, index) => index % 4 === 0 && value === 255) / 4;
            const scale = canvas.width / 20;
            return [Math.floor((pixel % canvas.width) / scale), Math.floor(pixel / canvas.width / scale)];
        });
    }""",
        [x_in_b, right],
    )


def test_the_morph_follows_the_flow_and_mirrors_a_face_that_looks_the_other_way(page, empty):
    page.goto(str(empty.client.base_url))
    assert morphed_dot(page, 13, [8] * 20) == [[5, 5], [9, 7], [13, 9]]
    assert morphed_dot(page, 6, [11 - 2 * column for column in range(20)]) == [[5, 5], [9, 7], [13, 9]]


def test_names_are_found_however_they_are_typed(page, empty):
    page.goto(str(empty.client.base_url))
    names = [
        "Tony_Blair",
        "Anna Lee",
        "Łukasz Ørsted",
        "Seán O'Neil",
        "Is\u0131k Weiß",
        "Joanna Leeds",
        "李小龙",
    ]
    found = {
        "Tony Blair": ["Tony_Blair"],
        "lee anna": ["Anna Lee", "Joanna Leeds"],
        "lukasz orsted": ["Łukasz Ørsted"],
        "sean oneil": ["Seán O'Neil"],
        "ISIK weiss": ["Is\u0131k Weiß"],
        "小龙": ["李小龙"],
        "zed": [],
    }
    script = """async ([names, texts]) => {
        const {search} = await import("./parts/names.js");
        return texts.map((text) => search(names.map((person) => ({person})), text).map(({person}) => person));
    }"""
    assert page.evaluate(script, [names[::-1], list(found)]) == list(found.values())


def test_identify_boxes_each_face_readably_and_follows_the_gallery(page, empty, heads, tmp_path):
    row = Image.fromarray(
        np.hstack([heads["grace"].resize((150, 150))] * 4 + [heads["eileen"].resize((150, 150))] * 4)
    )
    exif = Image.Exif()
    exif[0x0112] = 3
    row.rotate(180).save(path := tmp_path / "row.tiff", exif=exif)  # No browser shows this file.
    visit(page, empty, "Identify")
    page.get_by_label("A photo").set_input_files(path)
    sees(page, "8 faces found, 0 recognised.")
    page.get_by_role("button", name="Face 8").click()
    page.keyboard.type(f"{MARKUP}\n")
    expect(page.locator(".box.recognised")).to_contain_text([MARKUP])
    look(page, "identify")

    scene = page.locator(".scene img").bounding_box()
    centres = [(box := each.bounding_box())["x"] + box["width"] / 2 for each in page.locator(".box").all()]
    assert (np.array(centres) - scene["x"]) * 8 / scene["width"] == pytest.approx(
        np.arange(8) + 0.5, abs=0.15
    )
    page.mouse.move(0, 0)
    labels = [each.bounding_box() for each in page.locator(".label").filter(visible=True).all()]
    assert len(labels) == 8
    for a, b in itertools.combinations(labels, 2):
        assert any(
            a[start] + a[size] <= b[start] or b[start] + b[size] <= a[start]
            for start, size in (("x", "width"), ("y", "height"))
        )

    empty.gallery.forget(MARKUP)
    sees(page, "8 faces found, 0 recognised.")
    expect(page.locator("#view")).not_to_contain_text(MARKUP)


def test_enrolling_gathers_photos_asks_which_face_and_keeps_each_report(page, empty, scanned, tmp_path):
    photos = scanned / "photos"
    visit(page, empty, "People")
    (folder := tmp_path / "Eileen").mkdir()
    shutil.copy(photos / "eileen0.jpg", folder)
    (folder / ".DS_Store").touch()
    drop(page, folder)
    sees(page, "eileen0.jpg")
    for path in (photos / "together.jpg", __file__):
        drop(page, path)
        sees(page, Path(path).name)
    sees(page, "2 faces: click the one to enrol.")
    page.get_by_role("combobox", name="Name").fill("Eileen")
    page.keyboard.press("Tab")
    press(page, "button", "Enrol")
    sees(page, "Click the face to enrol in together.jpg.")
    look(page, "enrol")
    page.get_by_role("button", name="Choose face 2").click()
    press(page, "button", "Enrol")
    sees(page, "2 photos added for Eileen.")
    assert all(face["box"][0] > 240 for face in empty.get("faces", name="Eileen")[1:])

    empty.gallery.enroll("Grace", photos / "grace1.jpg")
    drop(page, photos / "grace0.jpg")
    sees(page, "grace0.jpg")
    page.get_by_role("combobox", name="Name").fill("Eileen")
    page.keyboard.press("Tab")
    press(page, "button", "Enrol")
    sees(page, "grace0.jpg is enrolled, but looks like Grace")
    look(page, "doubt")
    page.get_by_role("button", name="Take it out").click()
    sees(page, "grace0.jpg was taken out again.")
    assert people(empty) == {"Eileen": 2, "Grace": 1}

    def forget_first(route):
        empty.gallery.forget("Eileen")
        route.continue_()

    def enrol_eileen_again():
        drop(page, photos / "eileen1.jpg")
        sees(page, "eileen1.jpg")
        page.get_by_role("combobox", name="Name").fill(" EILEEN")
        page.keyboard.press("Tab")
        press(page, "button", "Enrol")

    enrol_eileen_again()
    expect(page.get_by_text("1 photo added for Eileen.")).to_have_count(2)
    sees(page, "test_page.py: not an image")
    page.route(re.compile(r"/api/people\?name"), forget_first, times=1)
    enrol_eileen_again()
    sees(page, "eileen1.jpg: not enrolled, since the person was forgotten")
    assert people(empty) == {"Grace": 1}

    page.evaluate(STALL_ENROLMENTS)
    enrol_eileen_again()
    page.reload()
    sees(page, "Add 1 photo again: eileen1.jpg.")


def test_groups_are_named_and_people_found_and_corrected(page, library):
    page.goto(library.link)
    page.get_by_placeholder("Who is this?").first.fill("Grace_Hopper")
    expect(page.locator(".mosaic img")).to_have_count(8)
    look(page, "groups")
    page.keyboard.press("Enter")
    sees(page, "5 faces named Grace_Hopper.")
    expect(page.locator(".group")).to_have_count(1)
    page.keyboard.type("grace hopper\n")  # The next group has the focus, and this is no new person.
    sees(page, re.compile("[23] faces named Grace_Hopper"))
    page.keyboard.press("Control+z")
    sees(page, "Undone")
    page.get_by_placeholder("Who is this?").filter(visible=True).fill("Eileen")
    page.keyboard.press("Enter")
    sees(page, "Nothing left to name")

    page.get_by_role("link", name="Photos").click()
    sees(page, "7 photos")
    page.keyboard.type("/hop\neil\n")
    sees(page, re.compile("^1 photo$"))
    page.get_by_role("button", name="Open together.jpg").click()
    expect(page.locator(".box")).to_have_text(["1Grace_Hopper", "2Eileen"])
    look(page, "viewer")
    page.get_by_role("button", name="Face 1").click()
    page.keyboard.type("Twin\n")
    expect(page.locator(".box")).to_have_text(["1Twin", "2Eileen"])
    page.keyboard.press("Escape")

    page.get_by_role("link", name="People").click()
    page.get_by_role("link", name="Grace_Hopper").click()
    assert "Grace" not in page.url
    page.get_by_role("link", name="Faces").click()
    tiles = page.locator(".tile")
    tiles.nth(0).click()
    tiles.nth(2).click(modifiers=["Shift"])
    page.keyboard.press("ArrowLeft")
    page.keyboard.press("Space")
    sees(page, "2 selected")
    look(page, "faces")
    page.keyboard.type("mtwin\n")
    expect(tiles).to_have_count(2)
    tiles.first.click()
    for key, outcome in (("n", "1 face marked as not Grace_Hopper."), ("u", "Undone")):
        page.keyboard.press(key)
        sees(page, outcome)
    expect(tiles).to_have_count(2)
    tiles.first.click()
    page.keyboard.press("h")
    expect(tiles).to_have_count(1)
    assert people(library) == {"Eileen": 3, "Grace_Hopper": 1, "Twin": 3}


def test_suggestions_are_answered_with_single_keys(page, library, monkeypatch):
    thresholds = Scorer.naming_thresholds
    monkeypatch.setattr(Scorer, "naming_thresholds", lambda *given: (1e9, thresholds(*given)[0]))
    library.send("POST", "name", name="Grace", id=library.get("groups")[0]["faces"][0]["id"])
    visit(page, library, "Review")
    sees(page, "4 faces may be")
    sees(page, "Is this Grace?")
    look(page, "review")
    for key, left in zip("ynuhs", ("3 faces", "2 faces", "3 faces", "2 faces", "2 faces"), strict=True):
        page.keyboard.press(key)
        sees(page, f"{left} may be")
    page.keyboard.press("y")
    sees(page, "Only skipped faces are left")
    counts = library.get("status")["counts"]
    assert (people(library), counts["suggested"], counts["hidden"]) == ({"Grace": 3}, 1, 1)


def test_people_are_renamed_merged_and_forgotten_by_keyboard_alone(page, library):
    name_both(library)
    page.goto(library.link)
    sees(page, "2 people")
    look(page, "people")
    press(page, "link", "Eileen 3 faces")
    press(page, "button", "Rename Eileen")
    for name, cause in (("GRACE ", "Someone is called GRACE already"), ("\u200b", "no visible character")):
        page.get_by_label("New name").fill(name)
        page.keyboard.press("Enter")
        expect(page.get_by_role("dialog")).to_contain_text(cause)
    page.get_by_label("New name").fill(MARKUP)
    page.keyboard.press("Enter")
    press(page, "button", f"Merge {MARKUP}")
    page.keyboard.type("gr\n")
    look(page, "merge")
    page.keyboard.press("Enter")
    sees(page, f"{MARKUP} is merged into Grace.")
    assert people(library) == {"Grace": 8}
    page.keyboard.press("u")
    press(page, "button", f"Forget {MARKUP}")
    press(page, "button", "Forget")
    sees(page, f"{MARKUP} is forgotten.")
    assert people(library) == {"Grace": 5}
