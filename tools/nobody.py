"""Openly licensed pictures of nobody, from unpacked Debian packages. docs/detection.md credits them."""

import io
import re
import string
from pathlib import Path

import numpy as np
import skimage.data
import studio
from PIL import Image, ImageDraw

LONGEST_SIDE = 800
ANIMALS = [
    "gcompris-qt-data/**/erase.rcc",
    "gcompris-qt-data/**/explore_*_animals.rcc",
    "tuxpaint-stamps-default/**/stamps/animals/**/*",
    "scratch/**/Costumes/Animals/*",
    "plasma-workspace-data/**/avatars/photos/*",
]
OTHERS = [
    "gcompris-qt-data/**/explore_monuments.rcc",
    "gcompris-qt-data/**/clickgame.rcc",
    "gcompris-qt-data/**/categorization.rcc",
    "gcompris-qt-data/**/leftright.rcc",
    *(
        f"tuxpaint-stamps-default/**/stamps/{kind}/**/*"
        for kind in ("clothes", "food", "hobbies", "household", "plants", "sports", "vehicles")
    ),
    "scratch/**/Backgrounds/**/*",
    "scratch/**/Costumes/Things/*",
    "palapeli-data/**/collection/*",
    "mate-backgrounds/**/nature/*",
    "lomiri-wallpapers-*/**/backgrounds/**/*",
    "ukui-wallpapers/**/backgrounds/*",
    "plasma-workspace-wallpapers/**/images/2560x1600.jpg",
]
# Statues and paintings of people.
LEFT_OUT = re.compile(r"explore_monuments/(26|28|32)$|categorization/(97|99|109|117)$|mural|Astronaut")


def pictures(packages, patterns):
    """Yield (name, RGBA pixels) for the pictures that the patterns name under the folder `packages`."""
    for pattern in patterns:
        for path in sorted(Path(packages).glob(pattern)):
            for name, file in _picture_files(path):
                with Image.open(file) as image:
                    image.thumbnail((LONGEST_SIDE, LONGEST_SIDE))
                    if min(image.size) >= 64 and not LEFT_OUT.search(name):
                        yield name, np.asarray(image.convert("RGBA"))


def samples():
    for name in studio.BACKDROPS:
        yield name, np.asarray(Image.fromarray(getattr(skimage.data, name)()).convert("RGBA"))


def posters(count=24):
    """Large letters on plain ground, as behind a speaker or on a shirt."""
    random = np.random.default_rng(0)
    for number in range(count):
        poster = Image.new("RGBA", (400, 400), (*random.integers(256, size=3), 255))
        for _ in range(14):
            word = "".join(random.choice(list(string.ascii_letters + string.digits + "@&%:=()"), 6))
            colour, size = tuple(random.integers(256, size=3)), int(random.integers(20, 120))
            place = tuple(random.integers(-60, 380, 2))
            ImageDraw.Draw(poster).text(place, word, colour, font_size=size, stroke_width=size // 30)
        yield f"poster {number}", np.asarray(poster)


def _picture_files(path):
    if path.suffix == ".rcc":  # A Qt resource file, which stores WebP pictures as they are.
        content = path.read_bytes()
        for number, found in enumerate(re.finditer(rb"RIFF(....)WEBP", content, re.DOTALL)):
            end = found.start() + 8 + int.from_bytes(found[1], "little")
            yield f"{path.stem}/{number}", io.BytesIO(content[found.start() : end])
    elif path.suffix in (".jpg", ".png") and path.is_file():
        yield path.name, path
