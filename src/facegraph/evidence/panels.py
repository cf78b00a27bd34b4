"""The pictures of an explanation, each drawn into axes that the poster or the page provides."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.ticker import MaxNLocator

from facegraph.base.arrays import Bytes, Floats
from facegraph.base.wording import shortened
from facegraph.detection.face import CROP_MARGIN, CROP_SIZE
from facegraph.evidence.covering import CENTRES
from facegraph.evidence.findings import Findings, name_experts, smooth_flow
from facegraph.matching.pyramid import pixel_grid, sample

INK, GREY, ALIKE, UNLIKE = "#1d2733", "#66717e", "#0a8f85", "#d9601f"
DECISION_COLOURS = {"same": ALIKE, "different": UNLIKE, "inconclusive": GREY}
_AGREEMENT = LinearSegmentedColormap.from_list("agreement", [UNLIKE, "#f4f1ea", ALIKE])
_GAP = 6
WIDE = (2 * CROP_SIZE + _GAP) / CROP_SIZE
_LONGEST_LABEL = 14
_LEAST_FULL_COLOUR = 1.0  # of the score, so that small changes stay pale
_POINTS_SHOWN, _POINTS_APART = 16, 13


class Panel(NamedTuple):
    title: str
    caption: str
    draw: Callable[[Axes, Findings], None]
    aspect: float  # Width over height.


def panels(findings: Findings) -> list[Panel]:
    """What there is to show. Whatever decided comes first."""
    counted = "dense" in findings.deciders
    role = "They count in the score." if counted else "They are for your eye, and did not count in the score."
    dense = [
        Panel(
            "Matching points", f"Where parts of one face were found in the other. {role}", draw_matches, WIDE
        ),
        Panel("One laid on the other", "The more frontal face, moved along those matches.", draw_warp, 1),
    ]
    if findings.matches.agreement.any():
        caption = "Green: more alike than in strangers. Orange: less."
        dense.append(Panel("Texture at the matches", caption, draw_agreement, 1))
    scale = "The scores that this model gives to photos like these, by the calibration behind the decision."
    scores = [Panel("What the score means", scale, draw_scores, WIDE)] if findings.is_judged else []
    if not findings.reliance:
        return [*dense, *scores]
    experts = name_experts(name for name in findings.deciders if name != "dense")
    caption = (
        f"Each part was covered in turn for {experts}. Green parts speak for one person, orange ones against. "
        f"At full colour, a part moves the score by {_full_colour(findings):.1f}."
    )
    shown = [Panel("What the score rests on", caption, draw_reliance, WIDE), *scores, *dense]
    if findings.nearest:
        caption = "Photos of one person tend to resemble the same few. Shared ones are green."
        shown.append(Panel("Most similar reference people", caption, draw_nearest, WIDE))
    return shown


def draw_reliance(axes: Axes, findings: Findings) -> None:
    nearness = np.exp(-((np.arange(CROP_SIZE)[:, None] - CENTRES) ** 2) / (2 * 6.0**2))
    nearness /= nearness.sum(axis=1, keepdims=True)
    for left, name, face, falls in zip(
        (0, CROP_SIZE + _GAP), "AB", findings.faces, findings.reliance, strict=True
    ):
        _show(axes, _tinted(face.crop, nearness @ falls @ nearness.T / _full_colour(findings)), name, left)
    axes.set_xlim(-0.5, 2 * CROP_SIZE + _GAP - 0.5)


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
    strength = np.clip(agreement * 2, -0.7, 0.7) * np.clip(2 * weight / weight.max(), 0, 1)
    _show(axes, _tinted(findings.faces[base].crop, strength), "AB"[base])


def draw_scores(axes: Axes, findings: Findings) -> None:
    score, decision = findings.verification.score, findings.verification.decision
    everything = np.concatenate([findings.stranger_scores, findings.true_scores, [score, findings.threshold]])
    room = 1 + 0.08 * np.ptp(everything)
    grid = np.linspace(everything.min() - room, everything.max() + room, 400)
    for scores, colour, name in (
        (findings.stranger_scores, UNLIKE, "strangers"),
        (findings.true_scores, ALIKE, "one person"),
    ):
        density = np.exp(-0.5 * ((grid[:, None] - scores) / (0.3 * scores.std() + 0.05)) ** 2).sum(1)
        axes.fill_between(grid, density / density.max(), color=colour, alpha=0.4, linewidth=0, label=name)
    axes.vlines(findings.threshold, 0, 1.08, GREY, "dashed", label='needed for "same"', linewidth=1.2)
    axes.vlines(score, 0, 1.16, INK, linewidth=2)
    pill = {"boxstyle": "round,pad=0.35", "facecolor": DECISION_COLOURS[decision], "linewidth": 0}
    axes.text(
        score,
        1.22,
        f"A and B: {score:.1f}",
        color="white",
        weight="bold",
        ha="center",
        va="center",
        bbox=pill,
    )
    legend = {"frameon": False, "labelcolor": INK, "fontsize": 9.5, "columnspacing": 1, "handlelength": 1.4}
    axes.legend(loc="lower center", ncols=3, borderaxespad=0, handletextpad=0.4, **legend)
    axes.set(xlim=(grid[0], grid[-1]), ylim=(-0.42, 1.36), yticks=[])
    axes.xaxis.set_major_locator(MaxNLocator(integer=True, prune="both"))
    axes.spines[["left", "right", "top"]].set_visible(False)
    axes.spines["bottom"].set(position="zero", color=GREY)
    axes.tick_params(colors=GREY)


def draw_nearest(axes: Axes, findings: Findings) -> None:
    shared = set.intersection(*({label for label, _ in nearest} for nearest in findings.nearest))
    best = max(1e-9, *(nearest[0][1] for nearest in findings.nearest))
    for left, name, nearest in zip((0, 1.1), "AB", findings.nearest, strict=True):
        axes.text(left, -1, f"Most like {name}", color=INK, va="center")
        for row, (label, similarity) in enumerate(nearest):
            colour = ALIKE if label in shared else GREY
            axes.barh(row, max(similarity / best, 0.02), 0.78, left, color=colour, alpha=0.3)
            axes.text(
                left + 0.03, row, shortened(label, _LONGEST_LABEL), color=INK, va="center", parse_math=False
            )
            axes.text(left + 0.97, row, f"{similarity:.2f}", color=GREY, va="center", ha="right")
    axes.set(xlim=(0, 2.1), ylim=(4.6, -1.6))
    axes.set_axis_off()


def _full_colour(findings: Findings) -> float:
    return max(float(np.abs(findings.reliance).max()), _LEAST_FULL_COLOUR)


def _tinted(crop: Bytes, strength: Floats) -> Floats:
    """The crop in grey, turning green towards a `strength` of 1 and orange towards -1."""
    tint = np.where(strength[..., None] > 0, _AGREEMENT(1.0)[:3], _AGREEMENT(0.0)[:3])
    grey = 0.35 + 0.65 * crop[..., None] / 255
    return np.asarray(grey * (1 + 0.75 * np.abs(strength)[..., None] * (tint - 1)))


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
