"""Scores a channel on the reference plant records and drift scenarios."""

import csv
import functools
import json
import math
import statistics
from collections.abc import Sequence
from typing import Any, NamedTuple

from harness import reference, reference_tool, replay

SEEDS = 5

Replies = Sequence[dict[str, str]]


class Score(NamedTuple):
    ratio: float  # of the error to the catalog's hindsight baseline
    coverage: tuple[float, float]
    coefficients: int


def catalog() -> Any:
    return json.loads(reference("data/plants/catalog.json").read_text())


def predictions(replies: Replies) -> list[float]:
    return [float(reply["pred"] or "nan") for reply in replies]


def coverage(y: Sequence[float], replies: Replies) -> tuple[float, float]:
    """The share of the last three quarters within `spread`, and within `lo` to `hi`."""
    scored = range(len(y) // 4, len(y))
    return (
        statistics.mean(
            abs(y[t] - float(replies[t]["pred"])) <= float(replies[t]["spread"]) for t in scored
        ),
        statistics.mean(
            float(replies[t - 1]["lo"]) <= y[t] <= float(replies[t - 1]["hi"]) for t in scored
        ),
    )


def record_score(plant: Any, inputs: Sequence[str], *flags: str) -> Score:
    with reference(f"data/plants/{plant['name']}.csv").open(newline="") as file:
        header, *rows = csv.reader(file)
    signals = [f"--output={plant['output']}", *(f"--input={name}" for name in inputs)]
    summary, replies = replay(header, rows, *signals, *flags)
    y = [float(row[header.index(plant["output"])]) for row in rows]
    errors = [value - found for value, found in zip(y, predictions(replies))][len(y) // 4:]
    nrmse = math.hypot(*errors) / math.sqrt(len(errors)) / statistics.pstdev(y)
    ratio = nrmse / plant["hindsight"]["nrmse"]
    return Score(ratio, coverage(y, replies), len(summary["coefficients"]))


@functools.cache
def drift_scenario(name: str, seed: int) -> tuple[list[tuple[float, float, float]], float]:
    """Its rows, and the excess error of the best fixed factor on them."""
    drift = reference_tool("drift")
    rows = drift.scenario(name, seed)
    return rows, drift.hindsight(rows)[0]
