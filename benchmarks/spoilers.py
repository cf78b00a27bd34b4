"""Ways to spoil a photo. Training has its own versions of the `KNOWN` kinds, and none of the `UNSEEN`.

Each takes and gives a PIL image of one face, 250 pixels square, framed as in LFW.
"""

import numpy as np
from PIL import Image, ImageDraw, ImageFilter


def _drawn(paint):
    def spoil(photo):
        paint(ImageDraw.Draw(photo, "RGBA"))
        return photo

    return spoil


def _fingers(draw):
    for left in (98, 112, 126, 140):
        draw.rounded_rectangle([left, 140, left + 13, 230], 6, (205, 160, 130), (120, 80, 60))


def _flare(draw):
    for radius in range(15, 90, 15):
        draw.ellipse([150 - radius, 105 - radius, 150 + radius, 105 + radius], (255, 235, 190, 55))


def _moustache(draw):
    for left in (97, 125):
        draw.chord([left, 142, left + 28, 162], 180, 360, (30, 20, 15))


def _interlaced(photo):
    pixels = np.array(photo)
    pixels[::2] = np.roll(pixels[::2], 8, axis=1)
    return Image.fromarray(pixels)


def _fringed(photo):
    red, green, blue = photo.split()
    return Image.merge("RGB", (red.rotate(0, translate=(5, 0)), green, blue.rotate(0, translate=(-5, 0))))


def _grainy(photo, deviation):
    noise = np.random.default_rng(int(np.sum(photo))).normal(0, deviation, (photo.height, photo.width, 1))
    return Image.fromarray((np.asarray(photo.convert("RGB")) + noise).clip(0, 255).astype(np.uint8))


def _mask(draw):
    draw.rounded_rectangle([86, 126, 164, 186], 24, (170, 205, 225))


def _sunglasses(draw):
    for left in (88, 127):
        draw.rounded_rectangle([left, 102, left + 35, 126], 10, (20, 15, 15))


KNOWN = {
    "blur and grain": lambda photo: _grainy(photo.filter(ImageFilter.GaussianBlur(4)), 10),
    "faded scan": lambda photo: _grainy(
        photo.convert("L").filter(ImageFilter.BLUR).point(lambda v: 70 + v / 2), 7
    ),
    "dark": lambda photo: _grainy(photo.point(lambda v: v / 6), 4),
    "pixelated": lambda photo: photo.reduce(8).resize(photo.size, Image.Resampling.NEAREST),
    "mask": _drawn(_mask),
    "sunglasses": _drawn(_sunglasses),
    "mask and sunglasses": lambda photo: _drawn(_mask)(_drawn(_sunglasses)(photo)),
    "double exposure": lambda photo: Image.blend(photo, photo.rotate(4, translate=(9, 4)), 0.5),
    "oil painting": lambda photo: photo.filter(ImageFilter.MinFilter(5)),
}
UNSEEN = {
    "hand over the mouth": _drawn(_fingers),
    "lens flare": _drawn(_flare),
    "false moustache": _drawn(_moustache),
    "interlaced video": _interlaced,
    "colour fringes": _fringed,
    "stretched": lambda photo: photo.resize((250, 250), box=(40, 0, 210, 250)),
    "dithered print": lambda photo: photo.convert("1").convert("RGB"),
    "eight colours": lambda photo: photo.quantize(8).convert("RGB"),
    "embossed": lambda photo: photo.filter(ImageFilter.EMBOSS),
}
