"""Measure how far each of SFace's channels ranges on faces, and write data/sface_ranges.npy.

    python tools/sface_ranges.py FACES WEIGHTS

FACES holds fairface/ and london/, WEIGHTS the published YuNet and SFace. Raise PREPARED_VERSION afterwards.
"""

import argparse
from pathlib import Path

import cv2
import numpy as np

from facegraph.base.runtime import Network
from facegraph.networks.alignment import similarity_transform
from facegraph.networks.onnx_graph import OnnxGraph
from facegraph.networks.sface_layers import MID_GREY, unpack

YUNET, SFACE = "face_detection_yunet_2023mar.onnx", "face_recognition_sface_2021dec_int8bq.onnx"
POINTS = np.array([[38.3, 51.7], [73.5, 51.5], [56.0, 71.7], [41.5, 92.4], [70.7, 92.2]])
# A range ends this many standard deviations beyond the mean of the faces' own extremes.
REACH = 3.5
TARGET = Path(__file__).parents[1] / "src" / "facegraph" / "data" / "sface_ranges.npy"


def chips(paths, weights):
    detector = cv2.FaceDetectorYN.create(str(weights / YUNET), "", (320, 320), 0.5)
    for path in paths:
        photo = cv2.imread(str(path))
        padded = cv2.copyMakeBorder(photo, *[len(photo) // 5] * 4, cv2.BORDER_REPLICATE)
        scale = 224 / max(padded.shape)
        small = cv2.resize(padded, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
        detector.setInputSize(small.shape[1::-1])
        if (found := detector.detect(small)[1]) is not None:
            points = found[found[:, 2].argmax(), 4:14].reshape(5, 2) / scale
            warp = similarity_transform(points, POINTS)
            yield cv2.warpAffine(padded, warp, (112, 112), borderMode=cv2.BORDER_REPLICATE)[..., ::-1]


def spoil(chip, chance):
    """One of the ways in which real photos are worse, or harsher, than those of the sets."""
    pixels = chip.astype(np.float32)
    match chance.integers(6):
        case 0:
            pixels = cv2.GaussianBlur(pixels, (0, 0), chance.uniform(1, 4))
        case 1:
            pixels *= chance.uniform(0.15, 0.5)
        case 2:
            pixels = np.repeat(pixels.mean(axis=2, keepdims=True), 3, axis=2) * 2 - 100
        case 3:
            pixels = pixels * chance.uniform(1, 2, 3) - 40
        case 4:
            pixels[chance.choice([np.s_[40:62], np.s_[70:]]), 20:92] = chance.uniform(0, 255, 3)
        case 5:
            pixels = pixels[::4, ::4].repeat(4, axis=0).repeat(4, axis=1)
    grain = chance.normal(0, chance.uniform(0, 8), (112, 112, 1))
    return (pixels + grain).clip(0, 255).astype(np.uint8)


def extremes(layers, faces):
    """(3, faces, channels of all layers): the least and the greatest value before PRelu, and the mean after."""
    graph = OnnxGraph(exact=True)
    maps, summaries = graph.add("Sub", "data", np.array(MID_GREY)), []
    for layer in layers:
        summed = graph.add("Conv", maps, layer.filters, layer.bias, **layer.geometry)
        maps = graph.add("PRelu", summed, layer.slopes[:, None, None])
        parts = (("ReduceMin", summed), ("ReduceMax", summed), ("ReduceMean", maps))
        summaries.append(graph.add("Concat", *(graph.add(*part, axes=[2, 3]) for part in parts), axis=0))
    output = graph.add("Concat", *summaries, axis=1)
    network = Network(graph.serialise("extremes", {"data": (1, 3, 112, 112), output: (3, "channels", 1, 1)}))
    rows = [network(face.transpose(2, 0, 1).astype(np.float32)).reshape(3, -1) for face in faces]
    return np.stack(rows, axis=1)


def ranges(layers, faces):
    """(3, channels of all layers): the lowest and highest value that a channel's bytes must hold, and its mean."""
    least, greatest, means = extremes(layers, faces)
    slopes = np.concatenate([layer.slopes for layer in layers])
    depthwise = np.concatenate([np.full(len(layer.bias), layer.is_depthwise) for layer in layers])
    # Other layers hold x itself, and cutting off its negative tail costs little where the slope is small.
    reach_below = REACH * np.where(depthwise, 1, np.minimum(2 * abs(slopes), 1))
    low = np.minimum(least.mean(axis=0) - reach_below * least.std(axis=0), 0)
    high = np.maximum(greatest.mean(axis=0) + REACH * greatest.std(axis=0), slopes * low).clip(1e-3)
    return np.array([np.where(depthwise, np.minimum(slopes * low, 0), low), high, means.mean(axis=0)])


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("faces", type=Path)
    parser.add_argument("weights", type=Path)
    options = parser.parse_args()
    paths = [options.faces / "fairface" / "val" / f"{number}.jpg" for number in range(1, 601)]
    paths += sorted(options.faces.glob("london/*/*.jpg"))[::5]
    chance = np.random.default_rng(0)
    faces = [
        chip if number % 3 else spoil(chip, chance)
        for number, chip in enumerate(chips(paths, options.weights))
    ]
    layers = unpack((options.weights / SFACE).read_bytes()).layers
    np.save(TARGET, ranges(layers, faces).astype(np.float16))
    print(f"{TARGET}: from {len(faces)} faces")


if __name__ == "__main__":
    main()
