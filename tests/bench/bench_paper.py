"""The three tables of Dedecius, "A Brief Comparison of Selected Forgetting Methods"."""

import math
import statistics
from collections.abc import Callable
from typing import NamedTuple

from harness import geometric_mean, replay, table

SAMPLES = 300
UNSCORED = 4  # the first sample, and the first three predictions


class Series(NamedTuple):
    name: str
    step: Callable[[float, int], float]
    alternative_weight: float
    offset_weight: float
    slope_weight: float
    published: tuple[float, float, float]  # exponential, alternative, partial


SERIES = (
    Series(
        "dynamics",
        lambda y, t: (0.9 - 1 / t) * y + 2,
        *(0.4078, 0.1435, 0.6122),
        (3.36e-3, 8.5e-4, 6.1e-4),
    ),
    Series(
        "absolute term",
        lambda y, t: y + 0.9 * t,
        *(0.001, 0.0086, 0.6973),
        (19.564e-5, 7.0712e-5, 6.436e-5),
    ),
    Series(
        "both",
        lambda y, t: (1 + 1e-4 * t) * y + 1e-3 * t,
        *(0.001, 0.002, 0.249),
        (33.478e-5, 9.789e-5, 9.216e-5),
    ),
)


def relative_error(series: Series, method: str, *settings: str) -> float:
    y = [1.0]
    for t in range(1, SAMPLES):
        y.append(series.step(y[-1], t))
    flags = [word for setting in settings for word in ("--set", f"estimator.{setting}")]
    _, replies = replay(["y"], zip(y), "--output", "y", "--na", 1, "--method", method, *flags)
    errors = [float(reply["pred"]) - v for reply, v in list(zip(replies, y))[UNSCORED:]]
    return math.hypot(*errors) / math.sqrt(len(errors)) / statistics.stdev(y)


def measure_tables() -> None:
    rows: list[list[object]] = []
    ratios = []
    for each in SERIES:
        hypotheses = (
            f"hypotheses=[{{vary: [offset], weight: {each.offset_weight}}},"
            f" {{vary: [y_1], weight: {each.slope_weight}}}]"
        )
        found = {
            "exponential": relative_error(each, "exponential", "lambda=0.95"),
            "alternative": relative_error(each, "alternative", f"lambda={each.alternative_weight}"),
            "partial": relative_error(each, "partial", hypotheses),
            "auto": relative_error(each, "auto"),
        }
        for (method, ours), paper in zip(found.items(), [*each.published, min(each.published)]):
            rows.append([each.name, method, f"{paper:.3e}", f"{ours:.3e}", ours / paper])
        ratios.append(found["auto"] / min(each.published))
    rows.append(["geometric mean", "auto", "", "", geometric_mean(ratios)])
    table(
        "Relative prediction error; auto stands beside the paper's best",
        ["what varies", "method", "paper", "adaptd", "ratio"],
        rows,
    )
