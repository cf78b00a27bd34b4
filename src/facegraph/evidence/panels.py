"""The pictures of an explanation, each drawn into axes that the poster or the page provides."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap

from facegraph.base.arrays import Bytes, Floats
from facegraph.detection.face import CROP_MARGIN, CROP_SIZE
from facegraph.evidence.findings import Findings, smooth_flow
from facegraph.matching.pyramid import pixel_grid, sample

INK, GREY, ALIKE, UNLIKE = "#1d2733", "#66717e", "#0a8f85", "#d9601f"
DECISION_COLOURS = {"same": ALIKE, "different": UNLIKE, "inconclusive": GREY}
_AGREEMENT = LinearSegmentedColormap.from_list("agreement", [UNLIKE, "#f4f1ea", ALIKE])
_GAP = 6
_POINTS_SHOWN, _POINTS_APART = 16, 13


class Panel(NamedTuple):
    title: str
    caption: str
    draw: Callable[[Axes, Findings], None]
    aspect: float  # Width over height.


def draw_matches(axes: Axes, findings: Findings) -> None:
    shift = np.array([0, CROP_SIZE + _GAP])
    for left, name, face in zip((0, shift[1]), "AB", findings.faces, strict=True):
        _show(axes, face.colour_crop, name, left)
    matches = findings.matches
    for index in _telling_points(findings):
        rows, columns = np.transpose([matches.points_a[index], matches.points_b[index] + shift])
        colour = _AGREEMENT(0.5 + matches.agreement[index])
        axes.plot(columns, rows, color="white", linewidth=0.7, alpha=0.55)
        axes.scatter(columns, rows, s=42, color=colour, edgecolors="white", linewidths=1, zorder=3)
    axes.set_xlim(-0.5, shift[1] + CROP_SIZE - 0.5)


def draw_warp(axes: Axes, findings: Findings) -> None:
    base, points, matched = _on_the_turned_face(findings)
    origins = pixel_grid((CROP_SIZE, CROP_SIZE)) + smooth_flow(points, matched) + CROP_MARGIN
    _show(
        axes,
        sample(findings.faces[1 - base].portrait, origins),
        "{} in {}'s shape".format(*"AB"[:: 2 * base - 1]),
    )


def draw_agreement(axes: Axes, findings: Findings) -> None:
    base, points, _ = _on_the_turned_face(findings)
    nearness = np.exp(
        -((pixel_grid((CROP_SIZE, CROP_SIZE))[:, :, None] - points) ** 2).sum(-1) / (2 * 4.0**2)
    )
    weights = findings.matches.weights
    weight = nearness @ weights
    agreement = nearness @ (weights * findings.matches.agreement) / (weight + 1e-9)
    # Strong colour only where a part is both decisive and heavily weighted.
    strength = np.clip(np.abs(agreement) * 2.5, 0, 1) * np.clip(2 * weight / weight.max(), 0, 1)
    tint = np.where(agreement[..., None] > 0, _AGREEMENT(1.0)[:3], _AGREEMENT(0.0)[:3])
    grey = 0.35 + 0.65 * findings.faces[base].crop[..., None] / 255
    _show(axes, grey * (1 + 0.6 * strength[..., None] * (tint - 1)), "AB"[base])


def draw_scores(axes: Axes, findings: Findings) -> None:
    score, decision = findings.verification.score, findings.verification.decision
    everything = np.concatenate([findings.stranger_scores, findings.true_scores, [score, findings.threshold]])
    grid = np.linspace(everything.min() - 1, everything.max() + 1, 400)
    for scores, colour, name in (
        (findings.stranger_scores, UNLIKE, "two strangers"),
        (findings.true_scores, ALIKE, "one person twice"),
    ):
        density = np.exp(-0.5 * ((grid[:, None] - scores) / (0.3 * scores.std() + 0.05)) ** 2).sum(1)
        axes.fill_between(grid, density / density.max(), color=colour, alpha=0.4, linewidth=0, label=name)
    axes.vlines(findings.threshold, 0, 1.08, GREY, "dashed", label='needed for "same"', linewidth=1.2)
    axes.vlines(score, 0, 1.16, INK, linewidth=2)
    pill = {"boxstyle": "round,pad=0.35", "facecolor": DECISION_COLOURS[decision], "linewidth": 0}
    axes.text(score, 1.2, "A and B", color="white", weight="bold", ha="center", va="center", bbox=pill)
    axes.legend(loc="upper center", bbox_to_anchor=(0.5, 0.13), ncols=3, frameon=False, labelcolor=INK)
    axes.set(xlim=(grid[0], grid[-1]), ylim=(-0.42, 1.32), yticks=[])
    axes.spines[["left", "right", "top"]].set_visible(False)
    axes.spines["bottom"].set(position="zero", color=GREY)
    axes.tick_params(colors=GREY)


MATCHES = Panel(
    "Matching points",
    "The parts that count most in a close comparison, and where each was found in the other face.",
    draw_matches,
    (2 * CROP_SIZE + _GAP) / CROP_SIZE,
)
WARP = Panel("One laid on the other", "The more frontal face, moved along those matches.", draw_warp, 1)
AGREEMENT = Panel("Where they agree", "Green: more alike than strangers. Orange: less.", draw_agreement, 1)
SCORES = Panel("What the score means", "Scores that this model gives at these two poses.", draw_scores, 2.7)
NEAREST_TITLE = "Most similar reference people"
NEAREST_CAPTION = "Photos of one person tend to resemble the same few. Shared ones are green."


def shared_labels(findings: Findings) -> set[str]:
    for_a, for_b = ({label for label, _ in nearest} for nearest in findings.nearest)
    return for_a & for_b


def _show(axes: Axes, picture: Bytes | Floats, name: str, left: float = 0) -> None:
    axes.imshow(
        picture, extent=(left - 0.5, left + CROP_SIZE - 0.5, CROP_SIZE - 0.5, -0.5), interpolation="lanczos"
    )
    tag = {"boxstyle": "round,pad=0.3", "facecolor": INK, "linewidth": 0, "alpha": 0.8}
    axes.text(left + 4, 4, name, color="white", weight="bold", va="top", bbox=tag)
    axes.set_ylim(CROP_SIZE - 0.5, -0.5)
    axes.set_axis_off()


def _on_the_turned_face(findings: Findings) -> tuple[int, Floats, Floats]:
    """The more turned face's number, its points and their matches. The other face shows all of it."""
    base = int(abs(findings.faces[1].yaw) >= abs(findings.faces[0].yaw))
    points = findings.matches.points_a, findings.matches.points_b
    return base, points[base], points[1 - base]


def _telling_points(findings: Findings) -> list[int]:
    """The heaviest matches that lie well inside both crops and apart from each other, agreeing or not."""
    matches = findings.matches
    both = np.stack([matches.points_a, matches.points_b], axis=1)
    inside = np.abs(both - CROP_SIZE / 2).max(axis=(1, 2)) < 0.42 * CROP_SIZE
    chosen: list[int] = []
    for index in np.argsort(-matches.weights):
        if inside[index] and (np.linalg.norm(both[chosen] - both[index], axis=-1) > _POINTS_APART).all():
            chosen.append(int(index))
    return chosen[:_POINTS_SHOWN]
