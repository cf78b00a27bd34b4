"""Large photos for peers.py: LFW faces of known place and name, blended into real backgrounds."""

import cv2
import numpy as np

PHONE = (4032, 3024)
# The widths of the faces in each kind of photo, as shares of its width. The kinds take turns.
KINDS = ((), (0.2,), (0.09, 0.08, 0.07), (), (0.16, 0.03, 0.02), (0.04, 0.035, 0.03, 0.025, 0.02, 0.015))
# The middle of an LFW photo, which holds the head and little of any bystander; the face is 100 pixels wide.
HEAD, FACE_WIDTH = np.s_[30:220, 50:200], 100


def scene(background, portraits, widths, size, chance):
    """BGR pixels, and for each face its person and its centre. Each face has a column to itself."""
    photo = cv2.imread(str(background))
    zoom = max(size[0] / photo.shape[1], size[1] / photo.shape[0])
    photo = cv2.resize(photo, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_CUBIC)[: size[1], : size[0]]
    planted = []
    for column, share in enumerate(chance.permutation(widths)):
        portrait = next(portraits)
        scale = share * size[0] / FACE_WIDTH
        method = cv2.INTER_CUBIC if scale > 1 else cv2.INTER_AREA
        head = cv2.resize(cv2.imread(str(portrait))[HEAD], None, fx=scale, fy=scale, interpolation=method)
        height, width = head.shape[:2]
        room = size[0] // len(widths)
        left, top = column * room + chance.integers(room - width), chance.integers(size[1] - height)
        radii = np.hypot(np.linspace(-1, 1, height)[:, None], np.linspace(-1, 1, width))
        cover = np.clip((1 - radii) * 8, 0, 1)[..., None]
        place = photo[top : top + height, left : left + width]
        place[:] = head * cover + place * (1 - cover)
        planted.append(
            {"person": portrait.parent.name, "x": int(left + width / 2), "y": int(top + height / 2)}
        )
    return photo, planted


def write_phone_photos(backgrounds, portraits, count, folder):
    """Yields each photo's path and faces. Sensor noise is added, since it sets the cost of a JPEG."""
    chance = np.random.default_rng(0)
    noise = chance.normal(0, 2, PHONE[::-1]).round().astype(np.int8)
    noise = cv2.merge([noise] * 3)
    folder.mkdir()
    for number in range(count):
        background = backgrounds[(number + number // len(KINDS)) % len(backgrounds)]
        photo, planted = scene(background, portraits, KINDS[number % len(KINDS)], PHONE, chance)
        path = folder / f"{number:03}.jpg"
        cv2.imwrite(str(path), cv2.add(photo, noise, dtype=cv2.CV_8U), [cv2.IMWRITE_JPEG_QUALITY, 92])
        yield {"path": str(path), "planted": planted, "bytes": path.stat().st_size}
