"""Label the framing of London's reference half, for `train_framer.py`.

The labels are model-labelled: YuNet's points, averaged over many shifted, scaled and mirrored copies of each photo.
Only the 51 people at even positions are used, so that the other 51 stay fit for testing.

    python tools/label_london.py FACES/london YUNET.onnx labels.npz
"""

import sys
from pathlib import Path

import cv2
import numpy as np

COPIES = 24
INPUT_SIZE = 192
VIEW_YAWS = np.radians([-90, -45, 0, 45, 90] * 2)


def average_points(detector, photo, random):
    """Return YuNet's five points and box height, robustly averaged over jittered copies of a photo."""
    found = []
    for copy in range(COPIES):
        scale = INPUT_SIZE / len(photo) * random.uniform(0.9, 1.7)
        warp = cv2.getRotationMatrix2D((len(photo) / 2,) * 2, random.uniform(-8, 8), scale)
        warp[:, 2] += (INPUT_SIZE - len(photo)) / 2 + random.uniform(-8, 8, 2)
        mirrored = copy % 2 == 1
        if mirrored:
            warp[0] = -warp[0] + [0, 0, INPUT_SIZE - 1]
        faces = detector.detect(
            cv2.warpAffine(cv2.GaussianBlur(photo, (0, 0), 0.6), warp, (INPUT_SIZE,) * 2)
        )[1]
        if faces is not None:
            points = cv2.transform(faces[0, 4:14].reshape(1, 5, 2), cv2.invertAffineTransform(warp))[0]
            found.append([*points[[1, 0, 2, 4, 3] if mirrored else slice(None)].ravel(), faces[0, 3] / scale])
    trimmed = np.sort(found, axis=0)[len(found) // 6 : -(len(found) // 6)].mean(axis=0)
    return trimmed[:10].reshape(5, 2), trimmed[10]


def frames_from_points(points, heights):
    """Turn (people, views, 5, 2) points into frames: centre x, centre y, size and roll."""
    points = points[..., 0] + 1j * points[..., 1]
    eyes, mouth = points[..., :2].mean(-1), points[..., 3:].mean(-1)
    # One sitting has one camera distance, so a person's ten views share a size.
    eye_to_mouth = np.abs(mouth - eyes).mean(1, keepdims=True)
    height = heights.mean(1, keepdims=True)
    size = np.sqrt(eye_to_mouth * height * eye_to_mouth.mean() / height.mean()) / 0.36
    eye_line_weight = 0.7 * np.cos(VIEW_YAWS)
    roll = eye_line_weight * np.angle(points[..., 1] - points[..., 0])
    roll += (1 - eye_line_weight) * np.angle((mouth - eyes) / 1j)
    roll -= roll.mean(0)
    centre = (eyes + mouth) / 2 - size * np.exp(1j * roll) * (0.25 * np.sin(VIEW_YAWS) + 0.06j)
    return np.stack(np.broadcast_arrays(centre.real, centre.imag, size, roll), axis=-1)


def main(london, yunet, output):
    paths = sorted(Path(london).rglob("*.jpg"), key=lambda path: path.name)
    paths = np.array(paths).reshape(-1, len(VIEW_YAWS))[::2]
    detector = cv2.FaceDetectorYN.create(yunet, "", (INPUT_SIZE,) * 2, 0.5)
    random = np.random.default_rng(0)
    points, heights = zip(
        *(average_points(detector, cv2.imread(str(p)), random) for p in paths.flat), strict=True
    )
    points = np.reshape(points, (*paths.shape, 5, 2))
    frames = frames_from_points(points, np.reshape(heights, paths.shape))
    names = [[path.relative_to(london).as_posix() for path in person] for person in paths]
    np.savez(output, paths=names, frames=frames, points=points)


if __name__ == "__main__":
    main(*sys.argv[1:])
